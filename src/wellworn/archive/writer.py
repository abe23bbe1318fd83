"""The one way into the archive: nothing forgotten, excluded or unredacted gets past it."""

from apsw import Connection

from wellworn.archive.projects import is_listed, project_at
from wellworn.archive.registers import Registers
from wellworn.archive.stand_ins import StandIns, stands_in
from wellworn.base.database import listed, set_value
from wellworn.base.home import Home
from wellworn.base.repository import find_root, identify, portable
from wellworn.base.secrets import Review
from wellworn.base.text import clip, one_line
from wellworn.transcripts.model import Conversation, Message

_LONGEST_TITLE = 120


def review_of(conversations: list[Conversation]) -> Review:
    return Review([text for each in conversations for text in (each.title or "", *(m.text for m in each.messages))])


class Writer:
    """Its caller holds the archive's lock and a transaction, and regroups projects afterwards."""

    def __init__(self, home: Home, db: Connection) -> None:
        self._home, self._db = home, db
        self._registers = Registers(home.config)
        self._stand_ins = StandIns(db)
        self._forgotten = dict(db.execute("SELECT name, time FROM forgotten"))
        self._known_as: dict[tuple[str, str | None], tuple[str | None, list[str]]] = {}
        self.added = 0
        self.needs_regrouping = False

    def write(self, conversations: list[tuple[Conversation, str | None]], review: Review | None = None) -> None:
        """Store each conversation, given with its transcript. `review` is theirs, if it was begun elsewhere."""
        review = review or review_of([conversation for conversation, _ in conversations])
        redacted = iter(review.finish(self._home))
        for conversation, path in conversations:
            conversation.title, kinds = next(redacted)
            sightings = [(0, kind) for kind in kinds]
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
            self._is_forgotten(history)
        elif self._admit(history) and history.messages:
            self._store(history, None, sightings)
            self._stand_ins.add(history)

    def _write_transcript(self, conversation: Conversation, path: str | None, sightings: list[tuple[int, str]]) -> None:
        had_stand_in = conversation.id in self._stand_ins
        for rest in self._stand_ins.make_way(conversation):
            self._write_history(rest, [])
        if admitted := self._admit(conversation):
            self._store(conversation, path, sightings)
        else:
            self._stand_ins.bar(conversation.id)
        if had_stand_in and (not admitted or conversation.id in self._forgotten):
            set_value(self._db, "archive_facts", "unscrubbed", 1)

    def _may_be_fenced(self, conversation: Conversation) -> bool:
        """Whether it took place in a folder that is not known, while some folders are fenced off or forgotten."""
        if conversation.folder or not (stands_in(conversation) or conversation.host == "gemini-cli"):
            return False
        began = min((message.time for message in conversation.messages), default=0)
        forgotten = (name.startswith("project:") and began < time for name, time in self._forgotten.items())
        return bool(self._home.config.exclude or self._home.config.confine or any(forgotten))

    def _admit(self, conversation: Conversation) -> bool:
        config = self._home.config
        if self._may_be_fenced(conversation):
            return False
        if config.exclude:
            if self._is_listed(config.exclude, conversation.folder, conversation.remote):
                return False
            messages = conversation.messages
            conversation.messages = [m for m in messages if not self._is_listed(config.exclude, m.folder)]
        return True

    def _store(self, conversation: Conversation, path: str | None, sightings: list[tuple[int, str]]) -> None:
        db, messages = self._db, self._unclaimed(conversation)
        if self._is_forgotten(conversation):
            # Its keys are claimed all the same, so that a fork cannot bring its history back.
            db.executemany("INSERT INTO erased VALUES (?)", [(message.key,) for message in messages])
            return
        session = self._session(conversation, messages, path)
        sort = self._registers.sort
        db.executemany(
            "INSERT INTO messages (key, session, time, role, kind, structure, agent, outcome, cause, text)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [
                (
                    m.key,
                    session,
                    m.time,
                    m.role,
                    *sort(m.role, m.kind, m.text),
                    m.agent,
                    m.outcome,
                    m.cause,
                    m.text,
                )
                for m in messages
            ],
        )
        self.added += len(messages)
        new = {0, *(message.key for message in messages)}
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

    def _is_forgotten(self, conversation: Conversation) -> bool:
        if not self._forgotten and not conversation.paused:
            return False
        began = min((message.time for message in conversation.messages), default=self._home.now())
        names = self._names(conversation.folder, conversation.remote)[1]
        if (
            conversation.paused
            or conversation.parent in self._forgotten
            or any(began < self._forgotten.get(f"project:{name}", 0) for name in names)
        ):
            time = self._forgotten.setdefault(conversation.id, self._home.now())
            self._db.execute("INSERT OR IGNORE INTO forgotten VALUES (?, ?)", (conversation.id, time))
        return conversation.id in self._forgotten

    def _session(self, conversation: Conversation, messages: list[Message], path: str | None) -> int:
        folder, remote = conversation.folder, conversation.remote
        # A conversation that strays into a confined project is confined with it.
        confine = self._home.config.confine
        strayed = next((m.folder for m in messages if confine and self._is_listed(confine, m.folder)), None)
        if strayed:
            folder, remote = portable(strayed), remote if portable(strayed) == folder else None
        repository = self._names(folder, remote)[0]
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

    def _names(self, folder: str, remote: str | None = None) -> tuple[str | None, list[str]]:
        """The folder's repository, and all that the config or a tombstone might call it."""
        if (folder, remote) not in self._known_as:
            repository = remote or identify(folder)
            names = [portable(folder), find_root(folder), repository]
            if self._forgotten or self._home.config.exclude or self._home.config.confine:
                names.append(project_at(self._db, folder))
            self._known_as[folder, remote] = repository, [name for name in names if name]
        return self._known_as[folder, remote]

    def _is_listed(self, patterns: tuple[str, ...], folder: str, remote: str | None = None) -> bool:
        return is_listed(patterns, self._names(folder, remote)[1])


def _title(text: str) -> str | None:
    """A document's heading, if one comes in the first lines; otherwise the opening words."""
    heading = next((line for line in text[:400].splitlines()[:4] if line.startswith("# ")), None)
    return clip(one_line(heading[2:] if heading else text[:400]), _LONGEST_TITLE) or None
