"""Prompts from a host's history stand in for a conversation, but only while no transcript has them."""

from apsw import Connection

from wellworn.base.database import rows, set_value
from wellworn.transcripts.model import UNRECORDED, Conversation, Message, message_key

# A prompt typed while the agent is busy reaches the transcript later than the history.
_DELAY = 120

_SESSIONS = f"""
    SELECT id, started, ended FROM sessions WHERE transcript ISNULL
        AND (SELECT outcome FROM messages WHERE session = sessions.no ORDER BY no LIMIT 1) = '{UNRECORDED}'"""
_PROMPTS = """
    SELECT time, text FROM sessions JOIN messages ON session = sessions.no
    WHERE host = ?1 AND ended >= ?2 AND started <= ?3 AND time BETWEEN ?2 AND ?3 AND role = 'user'
        AND outcome IS NOT ?4"""


def stands_in(conversation: Conversation) -> bool:
    outcomes = [message.outcome for message in conversation.messages[:1]] or conversation.outcomes.values()
    return UNRECORDED in outcomes


class StandIns:
    def __init__(self, db: Connection) -> None:
        self._db = db
        self._spans = {session: (started, ended) for session, started, ended in db.execute(_SESSIONS)}

    def __contains__(self, session: str) -> bool:
        return session in self._spans

    def needed(self, history: Conversation) -> list[Message]:
        """Its prompts that no transcript has: not its own, nor that of a fork, which copies them."""
        seen = "SELECT 1 FROM sessions WHERE id = ? UNION ALL SELECT 1 FROM erased WHERE key = ?"
        if not history.messages or (history.id not in self and rows(self._db, seen, (history.id, _mark(history.id)))):
            return []
        first, last = _span(history.messages)
        recorded = rows(self._db, _PROMPTS, (history.host, first, last, UNRECORDED))
        return _besides(history.messages, recorded)

    def add(self, history: Conversation) -> None:
        times = [*(message.time for message in history.messages), *self._spans.get(history.id, ())]
        self._spans[history.id] = min(times), max(times)

    def bar(self, session: str) -> None:
        """Its transcript was kept out, and its history may not say enough to be kept out by the same rule."""
        self._db.execute("INSERT OR IGNORE INTO erased VALUES (?)", (_mark(session),))

    def make_way(self, transcript: Conversation) -> list[Conversation]:
        """Remove what stood in for it. Returns what is left of any others that it copies, to be stored anew."""
        if transcript.id in self:
            self._remove(transcript.id)
        prompts = [message for message in transcript.messages if message.role == "user"] if self._spans else []
        if not prompts:
            return []
        (first, last), left = _span(prompts), []
        for session in [name for name, (start, end) in self._spans.items() if end >= first and start <= last]:
            history = self._stored(session)
            rest = _besides(history.messages, [(prompt.time, prompt.text) for prompt in prompts])
            if history.host == transcript.host and len(rest) < len(history.messages):
                self._remove(session)
                history.messages = rest
                left += [history] if rest else []
        return left

    def _stored(self, session: str) -> Conversation:
        query = "SELECT no, host, folder FROM sessions WHERE id = ?"
        no, host, folder = self._db.execute(query, (session,)).fetchone() or (0, "", "")
        query = """
            SELECT key, time, role, ifnull(structure, kind), text, '', agent, outcome FROM messages
            WHERE session = ? ORDER BY no"""
        messages = [Message(*row) for row in rows(self._db, query, (no,))]
        return Conversation(session, host, folder, messages=messages)

    def _remove(self, session: str) -> None:
        self._db.execute(
            """
            DELETE FROM messages WHERE session = (SELECT no FROM sessions WHERE id = :id);
            DELETE FROM sightings WHERE session = (SELECT no FROM sessions WHERE id = :id);
            DELETE FROM sessions WHERE id = :id""",
            {"id": session},
        )
        set_value(self._db, "archive_facts", "replaced", 1)
        del self._spans[session]


def _span(messages: list[Message]) -> tuple[float, float]:
    times = [message.time for message in messages]
    return min(times) - _DELAY, max(times) + _DELAY


def _besides(prompts: list[Message], recorded: list[tuple[float, str]]) -> list[Message]:
    times: dict[str, list[float]] = {}
    for time, text in recorded:
        times.setdefault(text, []).append(time)
    return [each for each in prompts if all(abs(time - each.time) > _DELAY for time in times.get(each.text, ()))]


def _mark(session: str) -> int:
    return message_key(f"the history of {session}")
