"""What was injected, opened, checkpointed and spent. Separate, so that hooks can write while an indexer runs."""

from __future__ import annotations

import os

import apsw

from wellworn.base import jsontext
from wellworn.base.database import (
    PATIENT_MS,
    UNWRITABLE,
    Store,
    Transaction,
    column,
    get_value,
    listed,
    records,
    scrub,
    set_value,
)
from wellworn.base.dates import iso

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from wellworn.base.home import Home

ACTIVITY = Store(
    "activity.db",
    [
        """
        CREATE TABLE injections (
            no INTEGER PRIMARY KEY AUTOINCREMENT, time REAL NOT NULL, event TEXT NOT NULL,
            session TEXT NOT NULL, subagent TEXT NOT NULL, host TEXT NOT NULL, transcript TEXT,
            agent TEXT, text TEXT NOT NULL, hits TEXT NOT NULL,
            in_context INTEGER NOT NULL DEFAULT 1
        );
        CREATE INDEX injections_by_session ON injections (session);
        CREATE TABLE showings (item TEXT PRIMARY KEY, times INTEGER NOT NULL, last REAL NOT NULL) WITHOUT ROWID;
        CREATE TABLE openings (item TEXT NOT NULL, time REAL NOT NULL);
        CREATE INDEX openings_by_item ON openings (item);
        CREATE TABLE uses_elsewhere (key TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;
        CREATE TABLE pauses (session TEXT PRIMARY KEY) WITHOUT ROWID;
        CREATE TABLE model_calls (
            no INTEGER PRIMARY KEY, time REAL NOT NULL, job TEXT NOT NULL, model TEXT NOT NULL, failed INTEGER,
            seconds REAL, tokens_in INTEGER NOT NULL DEFAULT 0, tokens_out INTEGER NOT NULL DEFAULT 0
        );
        CREATE INDEX model_calls_by_time ON model_calls (time);
        CREATE TABLE tallies (
            session TEXT PRIMARY KEY, transcript TEXT NOT NULL, offset INTEGER NOT NULL, calls INTEGER NOT NULL
        ) WITHOUT ROWID;
        CREATE TABLE checkpoints (
            no INTEGER PRIMARY KEY, session TEXT NOT NULL, asked REAL NOT NULL, answered REAL,
            added INTEGER NOT NULL DEFAULT 0, revised INTEGER NOT NULL DEFAULT 0, reason TEXT
        );
        CREATE INDEX checkpoints_by_session ON checkpoints (session);
        CREATE TABLE problems (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID;
        CREATE TABLE marks (key TEXT PRIMARY KEY, value) WITHOUT ROWID
        """
    ],
)

# Work that is owed. It is noted before what calls for it, so that a kill in between leaves it to the next run.
VAULT_EDITED, SESSIONS_ERASED, ENTRY_ERASED = "vault edited", "sessions erased", "entry erased "
# Stands while the vault is being changed, and names the file that is being forgotten, if any.
VAULT_CHANGING = "vault changing"


def read_mark(agent: str | None, item: str) -> str:
    """The mark that holds the version of an entry which an asker last read."""
    return f"read {item} by {agent or ''}"


class Listener:
    """The conversation, or a subagent in it, that a hook speaks to."""

    def __init__(self, host: str, session: str, subagent: str = "", transcript: str | None = None) -> None:
        self.host, self.session, self.subagent, self.transcript = host, session, subagent, transcript


class Activity:
    def __init__(self, home: Home, patience_ms: int = PATIENT_MS) -> None:
        self._home, self._patience_ms = home, patience_ms
        self._reader: apsw.Connection | None = None
        self._writer: apsw.Connection | None = None

    @property
    def reader(self) -> apsw.Connection:
        if self._writer is None and (self._reader is None or not self._reader.filename):
            self._reader = ACTIVITY.read(self._home, self._patience_ms)
        connection = self._writer or self._reader
        assert connection is not None
        return connection

    @property
    def writer(self) -> apsw.Connection:
        if self._writer is None:
            self._writer = ACTIVITY.write(self._home, self._patience_ms)
            # A checkpoint waits for the disk, so it comes now and then instead of as each hook ends.
            self._writer.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
            self._writer.execute("PRAGMA journal_size_limit = 0; PRAGMA wal_autocheckpoint = 64").fetchall()
        return self._writer

    def log_injection(
        self, listener: Listener, event: str, text: str, hits: list[dict[str, Any]], agent: str | None = None
    ) -> None:
        now, to = self._home.now(), (listener.session, listener.subagent, listener.host, listener.transcript)
        with Transaction(self.writer):
            self.writer.execute(
                "INSERT INTO injections (time, event, session, subagent, host, transcript, agent, text, hits)"
                " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (now, event, *to, agent, text, jsontext.dumps(hits)),
            )
            self.writer.executemany(
                "INSERT INTO showings VALUES (?1, 1, ?2) ON CONFLICT DO UPDATE SET times = times + 1, last = ?2",
                [(hit["id"], now) for hit in hits],
            )

    def injections(
        self, limit: int = -1, session: str = "", agent: str | None = None, every_agent: bool = False
    ) -> list[dict[str, Any]]:
        """Newest first. What one named agent was told may be private, so only that agent and the keeper see it."""
        rows = records(
            self.reader,
            "SELECT time, event, session, host, transcript, text, hits FROM injections"
            " WHERE substr(session, 1, length(?1)) = ?1 AND (?4 OR agent IS NULL OR agent = ?2)"
            " ORDER BY no DESC LIMIT ?3",
            (session, agent, limit, every_agent),
        )
        return [row | {"time": iso(row["time"]), "hits": jsontext.loads(row["hits"])} for row in rows]

    def in_context(self, listener: Listener, event: str | None = None) -> set[str]:
        """Ids that the listener has been given since its context was last cleared."""
        query = """
            SELECT hit.value ->> 'id' FROM injections, json_each(hits) hit
            WHERE session = ? AND subagent = ? AND in_context AND event = coalesce(?, event)"""
        return set(column(self.reader, query, (listener.session, listener.subagent, event)))

    def clear_context(self, listener: Listener) -> None:
        self.writer.execute(
            "UPDATE injections SET in_context = 0 WHERE session = ? AND subagent = ?",
            (listener.session, listener.subagent),
        )

    def showings(self, items: Iterable[str]) -> dict[str, tuple[int, float]]:
        """For those that have been injected, how often and when last."""
        rows = self.reader.execute(
            "SELECT * FROM showings WHERE item IN (SELECT value FROM json_each(?))", (listed(items),)
        )
        return {item: (times, last) for item, times, last in rows}

    def log_opening(self, item: str, agent: str | None, version: str | None) -> None:
        try:
            self.writer.execute("INSERT INTO openings VALUES (?, ?)", (item, self._home.now()))
            if version:
                self.mark(read_mark(agent, item), version)
        except UNWRITABLE:
            return  # reading must work where nothing can be written

    def openings(self) -> dict[str, int]:
        return dict(self.reader.execute("SELECT item, count(*) FROM openings GROUP BY item"))

    def uses(self, item: str) -> int:
        """How often it has been opened, on any machine."""
        here = self.reader.execute("SELECT count(*) FROM openings WHERE item = ?", (item,)).get
        return int(here + get_value(self.reader, "uses_elsewhere", item, 0))

    def pause(self, session: str) -> None:
        """The one write here that must outlast a power cut."""
        self.writer.pragma("synchronous", "FULL")
        self.writer.execute("INSERT OR IGNORE INTO pauses VALUES (?)", (session,))
        self.writer.pragma("synchronous", "NORMAL")

    def paused(self) -> list[str]:
        return column(self.reader, "SELECT session FROM pauses")

    def mark(self, key: str, value: str | float | None) -> None:
        """Keep a small fact about this machine, such as when something last ran."""
        set_value(self.writer, "marks", key, value)

    def marked(self, key: str, default: Any = None) -> Any:
        return get_value(self.reader, "marks", key, default)

    def owe(self, work: str) -> str:
        """Returns the ticket with which to `settle` it."""
        self.mark(work, ticket := os.urandom(6).hex())
        return ticket

    def owed(self, prefix: str) -> dict[str, str]:
        """The tickets of such work."""
        return dict(self.reader.execute("SELECT key, value FROM marks WHERE key GLOB ?", (f"{prefix}*",)))

    def settle(self, work: str, ticket: str) -> None:
        """If it was called for again meanwhile, it stays owed."""
        self.writer.execute("DELETE FROM marks WHERE key = ? AND value = ?", (work, ticket))

    def report(self, subject: str, problem: str | None) -> None:
        """Keep a sentence for `status` and `doctor`, or with None withdraw it."""
        if problem:
            self.writer.execute("INSERT OR REPLACE INTO problems VALUES (?, ?)", (subject, problem))
        elif subject in self.problems():
            self.writer.execute("DELETE FROM problems WHERE key = ?", (subject,))

    def problems(self) -> dict[str, str]:
        return dict(self.reader.execute("SELECT key, value FROM problems"))

    def erase(self, ids: Iterable[str]) -> None:
        """Drop the checkpoints of these sessions, and every injection that went to or quoted a session or entry."""
        gone = listed(ids)
        for table in ("checkpoints", "tallies"):
            self.writer.execute(f"DELETE FROM {table} WHERE session IN (SELECT value FROM json_each(?))", (gone,))
        self.writer.execute(
            """
            WITH gone AS (SELECT value FROM json_each(?))
            DELETE FROM injections WHERE session IN gone OR EXISTS (
                SELECT 1 FROM json_each(hits) hit
                WHERE hit.value ->> 'session' IN gone OR hit.value ->> 'id' IN gone
            )""",
            (gone,),
        )
        scrub(self.writer)
