"""The archive's tables, and reading them."""

from __future__ import annotations

from wellworn.base.database import Store, column, listed, records
from wellworn.base.dates import iso

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from apsw import Connection

PROSE = ("thought", "procedural", "tool_result_embedded")
ACTIONS = ("command", "edit", "error")
KINDS = (*PROSE, "harness", *ACTIONS)

ARCHIVE = Store(
    "archive.db",
    [
        """
        CREATE TABLE sessions (
            no INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, host TEXT NOT NULL,
            project TEXT, folder TEXT NOT NULL,
            repository TEXT,  -- its identity, where the disk or the transcript showed it
            in_repository INTEGER NOT NULL, parent TEXT, forked_from TEXT, title TEXT,
            headless INTEGER NOT NULL, transcript TEXT, started REAL, ended REAL
        );
        CREATE INDEX sessions_by_parent ON sessions (parent) WHERE parent IS NOT NULL;
        CREATE INDEX sessions_by_project ON sessions (project, ended);
        CREATE TABLE messages (
            no INTEGER PRIMARY KEY AUTOINCREMENT, key INTEGER NOT NULL UNIQUE, session INTEGER NOT NULL,
            time REAL NOT NULL, role TEXT NOT NULL, kind TEXT NOT NULL,
            structure TEXT,  -- the kind that a register overruled
            agent TEXT, outcome TEXT, cause INTEGER, text TEXT NOT NULL
        );
        CREATE INDEX messages_by_session ON messages (session);
        -- Every folder and remote by which a project is known.
        CREATE TABLE projects (key TEXT PRIMARY KEY, name TEXT NOT NULL) WITHOUT ROWID;
        CREATE TABLE sources (
            path TEXT PRIMARY KEY, stamp TEXT NOT NULL, offset INTEGER NOT NULL, "check" INTEGER NOT NULL,
            skipped INTEGER NOT NULL, state BLOB NOT NULL
        );
        CREATE TABLE sightings (session INTEGER NOT NULL, message INTEGER NOT NULL, kind TEXT NOT NULL,
            PRIMARY KEY (session, message, kind)) WITHOUT ROWID;
        -- A session's id, or `project:` and a key; and the keys of messages, for their copies.
        CREATE TABLE forgotten (name TEXT PRIMARY KEY, time REAL NOT NULL) WITHOUT ROWID;
        CREATE TABLE erased (key INTEGER PRIMARY KEY);
        CREATE TABLE archive_facts (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
        INSERT INTO archive_facts VALUES ('edition', hex(randomblob(8)))
        """
    ],
    durable=True,
)

_SESSION = """
    SELECT id, host, project, folder, title, started, ended, parent, headless, transcript,
        (SELECT count(*) FROM messages WHERE session = sessions.no) AS length
    FROM sessions"""
_MESSAGE = "SELECT printf('%016x', key) AS id, time, role, kind, text, outcome, agent FROM messages"


def message_id(key: int) -> str:
    return f"{key:016x}"


def sessions_where(db: Connection, condition: str, parameters: dict[str, Any], limit: int = -1) -> list[dict[str, Any]]:
    """Latest first."""
    chosen = f"SELECT no FROM sessions WHERE started NOT NULL AND {condition} ORDER BY ended DESC LIMIT {limit:d}"
    rows = records(db, f"{_SESSION} WHERE no IN ({chosen}) ORDER BY ended DESC", parameters)
    return [
        row | {"started": iso(row["started"]), "ended": iso(row["ended"]), "headless": bool(row["headless"])}
        for row in rows
    ]


def messages_of(db: Connection, session: str, offset: int = 0, limit: int = -1) -> list[dict[str, Any]]:
    """In the order in which they were read, since timestamps go backwards."""
    query = f"{_MESSAGE} WHERE session = (SELECT no FROM sessions WHERE id = ?) ORDER BY no LIMIT ? OFFSET ?"
    return [row | {"time": iso(row["time"])} for row in records(db, query, (session, limit, offset))]


def messages_starting(db: Connection, prefix: str) -> list[tuple[str, str]]:
    """The id and the session of a few messages whose id starts so."""
    if not (0 < len(prefix) <= 16 and set(prefix) <= set("0123456789abcdef") and prefix[0] < "8"):
        return []
    query = """
        SELECT printf('%016x', key), id FROM messages JOIN sessions ON sessions.no = session
        WHERE key BETWEEN ? AND ? LIMIT 6"""
    return list(db.execute(query, (int(prefix.ljust(16, "0"), 16), int(prefix.ljust(16, "f"), 16))))


def position_of(db: Connection, message: str) -> int:
    """How many messages come before this one in its session."""
    query = """
        SELECT count(*) FROM messages this JOIN messages other ON other.session = this.session
        WHERE this.key = ? AND other.no < this.no"""
    return int(db.execute(query, (int(message, 16),)).get)


def with_subagents(db: Connection, sessions: Iterable[str]) -> list[str]:
    query = """
        WITH RECURSIVE family (id) AS (
            SELECT value FROM json_each(?) UNION SELECT sessions.id FROM sessions, family WHERE parent = family.id
        ) SELECT id FROM family"""
    return column(db, query, (listed(sessions),))


def lineage(db: Connection, session: str) -> list[str]:
    """The sessions that make up one conversation: itself, what it came from, and their subagents."""
    query = """
        WITH RECURSIVE line (id) AS (
            VALUES (?) UNION SELECT coalesce(parent, forked_from) FROM sessions JOIN line USING (id)
        ) SELECT id FROM line WHERE id NOT NULL"""
    return with_subagents(db, column(db, query, (session,)))


def secret_sightings(db: Connection) -> list[dict[str, Any]]:
    query = """
        SELECT sightings.kind, project, id AS session, iif(message, printf('%016x', message), NULL) AS message,
            coalesce(time, started, 0) AS time
        FROM sightings JOIN sessions ON sessions.no = sightings.session LEFT JOIN messages ON key = message
        ORDER BY time DESC"""
    return [row | {"time": iso(row["time"])} for row in records(db, query)]
