"""The one way into the archive: nothing forgotten, excluded or unredacted gets past it."""

from apsw import Connection

from wellworn.archive.admission import Admission
from wellworn.archive.registers import Registers
from wellworn.archive.stand_ins import StandIns, stands_in
from wellworn.base.database import listed, set_value
from wellworn.base.home import Home
from wellworn.base.repository import portable
from wellworn.base.secrets import Review
from wellworn.base.text import clip, one_line
from wellworn.transcripts.model import Conversation, Message

_LONGEST_TITLE = 120
# Stands for a message's key where a secret was seen in the title.
_IN_TITLE = 0


def review_of(conversations: list[Conversation]) -> Review:
    return Review([text for each in conversations for text in (each.title or "", *(m.text for m in each.messages))])


class Writer:
    """Its caller holds the archive's lock and a transaction, and regroups projects afterwards."""

    def __init__(self, home: Home, db: Connection) -> None:
        self._home, self._db = home, db
        self._registers = Registers(home.config)
        self._stand_ins = StandIns(db)
        self._admission = Admission(home, db)
        self.added = 0
        self.needs_regrouping = False

    def write(self, conversations: list[tuple[Conversation, str | None]], review: Review | None = None) -> None:
        """Store each conversation, given with its transcript. `review` is theirs, if it was begun elsewhere."""
        review = review or review_of([conversation for conversation, _ in conversations])
        redacted = iter(review.finish(self._home))
        for conversation, path in conversations:
            conversation.title, kinds = next(redacted)
            sightings = [(_IN_TITLE, kind) for kind in kinds]
            for message in conversation.messages:
                message.text, kinds = next(redacted)
                if kinds:
                    sightings += [(message.key, kind) for kind in kinds]
            if stands_in(conversation):
                self._write_history(conversation, sightings)
            else:
                self._write_transcript(conversation, path, sightings)

    def _write_history(self, history: Conversation, sightings: list[tuple[int, str]]) -> None:
        history.messages = self._stand_ins.needed(history)
        if history.paused:
            self._admission.condemn_if_due(history)
        elif self._admission.admit(history) and history.messages:
            self._store(history, None, sightings)
            self._stand_ins.add(history)

    def _write_transcript(self, conversation: Conversation, path: str | None, sightings: list[tuple[int, str]]) -> None:
        had_stand_in = conversation.id in self._stand_ins
        for rest in self._stand_ins.make_way(conversation):
            self._write_history(rest, [])
        if admitted := self._admission.admit(conversation):
            self._store(conversation, path, sightings)
        else:
            self._stand_ins.bar(conversation.id)
        if had_stand_in and (not admitted or self._admission.is_forgotten(conversation.id)):
            set_value(self._db, "archive_facts", "unscrubbed", 1)

    def _store(self, conversation: Conversation, path: str | None, sightings: list[tuple[int, str]]) -> None:
        db, messages = self._db, self._unclaimed(conversation)
        self._admission.condemn_if_due(conversation)
        if self._admission.is_forgotten(conversation.id):
            # Its keys are claimed all the same, so that a fork cannot bring its history back.
            db.executemany("INSERT INTO erased VALUES (?)", [(message.key,) for message in messages])
            return
        session = self._session(conversation, messages, path)
        sort = self._registers.sort
        db.executemany(
            "INSERT INTO messages (key, session, time, role, kind, structure, agent, outcome, cause, text)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [
                (m.key, session, m.time, m.role, *sort(m.role, m.kind, m.text), m.agent, m.outcome, m.cause, m.text)
                for m in messages
            ],
        )
        self.added += len(messages)
        new = {_IN_TITLE, *(message.key for message in messages)}
        seen = [(session, key, kind) for key, kind in sightings if key in new]
        db.executemany("INSERT OR IGNORE INTO sightings VALUES (?, ?, ?)", seen)
        db.executemany("UPDATE messages SET outcome = ?2 WHERE key = ?1", conversation.outcomes.items())
        db.executemany(
            "UPDATE messages SET kind = iif(structure ISNULL, 'procedural', kind),"
            " structure = iif(structure ISNULL, NULL, 'procedural') WHERE key = ?",
            [(key,) for key in conversation.narration],
        )

    def _unclaimed(self, conversation: Conversation) -> list[Message]:
        """Its messages that are new. Whoever holds the others is what it was forked from."""
        query = """
            SELECT value, sessions.id FROM json_each(?1) JOIN messages ON messages.key = value
                JOIN sessions ON sessions.no = session
            UNION ALL SELECT value, NULL FROM json_each(?1) JOIN erased ON erased.key = value"""
        claimed = dict(self._db.execute(query, (listed(message.key for message in conversation.messages),)))
        for owner in claimed.values():
            if owner != conversation.id:
                conversation.forked_from = owner or conversation.forked_from or ""  # empty if it is forgotten
        return [message for message in conversation.messages if message.key not in claimed]

    def _session(self, conversation: Conversation, messages: list[Message], path: str | None) -> int:
        folder, remote = conversation.folder, conversation.remote
        # A conversation that strays into a confined project is confined with it.
        confine = self._home.config.confine
        strayed = next((m.folder for m in messages if confine and self._admission.is_listed(confine, m.folder)), None)
        if strayed:
            folder, remote = portable(strayed), remote if portable(strayed) == folder else None
        repository = self._admission.repository_of(folder, remote)
        query = "SELECT repository, forked_from FROM sessions WHERE id = ?"
        before = self._db.execute(query, (conversation.id,)).get
        # A fork copies its original's title, which has to go when the original is forgotten.
        is_fork = conversation.forked_from is not None or bool(before and before[1] is not None)
        self.needs_regrouping |= not before or bool(strayed or (repository and not before[0]))
        opening = next((m.text for m in messages if (m.role, m.kind) == ("user", "thought")), "")
        times = [message.time for message in messages if message.time] or [0] * bool(messages)
        no: int = self._db.execute(
            """
            INSERT INTO sessions (id, host, folder, repository, in_repository, parent, forked_from, title,
                headless, transcript, started, ended)
            VALUES (:id, :host, :folder, :repository, :in_repository, :parent, :forked_from,
                coalesce(:title, :opening), :headless, :path, :started, :ended)
            ON CONFLICT DO UPDATE SET
                folder = iif(:strayed OR folder = '', :folder, folder),
                repository = iif(:strayed OR folder = :folder AND repository ISNULL, :repository, repository),
                forked_from = coalesce(forked_from, :forked_from), title = coalesce(:title, title, :opening),
                transcript = coalesce(:path, transcript),
                started = coalesce(min(started, :started), started, :started),
                ended = coalesce(max(ended, :ended), ended, :ended)
            RETURNING no""",
            {
                "id": conversation.id,
                "host": conversation.host,
                "folder": folder,
                "strayed": bool(strayed),
                "repository": repository,
                "in_repository": conversation.in_repository,
                "parent": conversation.parent,
                "forked_from": conversation.forked_from,
                "title": None if is_fork else _title(conversation.title or ""),
                "opening": _title(opening),
                "headless": conversation.headless,
                "path": path if any(message.agent is None for message in messages) else None,
                "started": min(times, default=None),
                "ended": max(times, default=None),
            },
        ).get
        return no


def _title(text: str) -> str | None:
    """A document's heading, if one comes in the first lines; otherwise the opening words."""
    heading = next((line for line in text[:400].splitlines()[:4] if line.startswith("# ")), None)
    return clip(one_line(heading[2:] if heading else text[:400]), _LONGEST_TITLE) or None
