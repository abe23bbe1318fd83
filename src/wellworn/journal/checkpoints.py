"""The record of checkpoints: when an agent was asked to look back, and what came of it. Light enough for hooks."""

from __future__ import annotations

import os

from wellworn.base.activity import Activity
from wellworn.base.database import HOOK_PATIENCE_MS, records
from wellworn.base.dates import iso
from wellworn.base.text import clip, one_line
from wellworn.transcripts.tally import count_calls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from wellworn.base.home import Home

# How prompts/checkpoint.md has the agent begin a skip.
_SKIP = "nothing to keep"
_LONGEST_REASON = 200
_IS_SKIP = "answered AND NOT added AND NOT revised"


def claimed_until(home: Home, session: str) -> float:
    """The time up to which the session's own agent has looked back over it, or 0."""
    query = "SELECT max(asked) FROM checkpoints WHERE session = ? AND answered"
    return float(Activity(home).reader.execute(query, (session,)).get or 0)


def counts(home: Home) -> dict[str, int]:
    query = f"""
        SELECT count(*) FILTER (WHERE {_IS_SKIP}) AS skips, ifnull(sum(added), 0) AS new_entries,
            ifnull(sum(revised), 0) AS revisions
        FROM checkpoints"""
    return records(Activity(home).reader, query)[0]


def skips(home: Home, limit: int = 5) -> list[dict[str, Any]]:
    """The latest, each with its `time`, `session` and `reason`."""
    query = f"SELECT answered AS time, session, reason FROM checkpoints WHERE {_IS_SKIP} ORDER BY no DESC LIMIT ?"
    return [skip | {"time": iso(skip["time"])} for skip in records(Activity(home).reader, query, (limit,))]


class Checkpoints:
    """Those of one conversation."""

    def __init__(self, home: Home, activity: Activity, session: str, transcript: str) -> None:
        self._home, self._activity, self._session, self._transcript = home, activity, session, transcript
        self._size = os.path.getsize(transcript)

    def is_due(self, every: int) -> bool:
        """Counts the tool calls since the last look, and starts again from nought when it says yes."""
        db = self._activity.writer
        # A request that is still open was interrupted, and the next answer belongs to another hook.
        db.execute("DELETE FROM checkpoints WHERE session = ? AND answered ISNULL", (self._session,))
        query = "SELECT offset, calls FROM tallies WHERE session = ? AND transcript = ? AND offset <= ?"
        offset, calls = db.execute(query, (self._session, self._transcript, self._size)).fetchone() or (0, 0)
        more, offset = count_calls(self._transcript, offset, max(every - calls, 0))
        is_due: bool = calls + more >= every
        self._tally(offset, 0 if is_due else calls + more)
        return is_due

    def note_request(self) -> None:
        query = "INSERT INTO checkpoints (session, asked) VALUES (?, ?)"
        self._activity.writer.execute(query, (self._session, self._home.now()))

    def take_answer(self, reply: str, agent: str | None) -> None:
        query = "SELECT no, asked FROM checkpoints WHERE session = ? AND answered ISNULL"
        if not (request := self._activity.reader.execute(query, (self._session,)).fetchone()):
            return
        number, asked = request
        added, revised = (0, 0) if _SKIP in reply[:40].lower() else self._written_since(asked, agent)
        self._tally(self._size, 0)  # the calls that saved entries are not work to look back on
        self._activity.writer.execute(
            "UPDATE checkpoints SET answered = ?, added = ?, revised = ?, reason = ? WHERE no = ?",
            (self._home.now(), added, revised, None if added or revised else self._reason(reply), number),
        )

    def _tally(self, offset: int, calls: int) -> None:
        query = "INSERT OR REPLACE INTO tallies VALUES (?, ?, ?, ?)"
        self._activity.writer.execute(query, (self._session, self._transcript, offset, calls))

    def _written_since(self, asked: float, agent: str | None) -> tuple[int, int]:
        """New entries and revisions. The sweep signs what it adds, and an entry's times are in whole seconds."""
        from wellworn.recall.index import read_index

        query = """
            SELECT count(*) FILTER (WHERE is_new AND ifnull(author = :agent, author ISNULL)),
                count(*) FILTER (WHERE NOT is_new)
            FROM (
                SELECT properties ->> 'created' >= :iso AS is_new, properties ->> 'author' AS author FROM notes
                WHERE source = 'entry' AND time >= :seconds AND type NOT IN ('timeline', 'profile', 'log')
            )"""
        since = {"seconds": int(asked), "iso": iso(int(asked)), "agent": agent}
        added, revised = read_index(self._home, HOOK_PATIENCE_MS).execute(query, since).get
        return added, revised

    def _reason(self, reply: str) -> str:
        """Redaction is slow for a hook, but comes only once a checkpoint, when the agent has already answered."""
        from wellworn.base.secrets import cleaned

        return clip(one_line(cleaned(reply, self._home)), _LONGEST_REASON)
