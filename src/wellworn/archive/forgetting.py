"""Erasing sessions for good. A tombstone comes first, so that an interrupted erasure is finished later."""

from __future__ import annotations

from wellworn.archive.store import with_subagents
from wellworn.base.database import Transaction, column, listed, set_value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from apsw import Connection

# Before a folder or a remote, it makes the tombstone that keeps out a project's earlier conversations.
PROJECT = "project:"
_REDATED = "redated "


def condemn(db: Connection, names: Iterable[str], now: float) -> None:
    """A clock that was set back never shortens what a project's tombstone covers."""
    query = "INSERT INTO forgotten VALUES (?1, ?2) ON CONFLICT DO UPDATE SET time = max(time, ?2)"
    with Transaction(db):
        for name in names:
            db.execute(query, (name, now))
            db.execute("DELETE FROM archive_facts WHERE key = ?", (_REDATED + name,))


def tombstones(db: Connection) -> dict[str, float]:
    """The time that each counts from, by name."""
    query = "SELECT name, ifnull(value, time) FROM forgotten LEFT JOIN archive_facts ON key = ? || name"
    return dict(db.execute(query, (_REDATED,)))


def redate(db: Connection, name: str, time: float) -> None:
    """The tombstone itself keeps its date, or the next sync would take the old one for a new forgetting."""
    set_value(db, "archive_facts", _REDATED + name, time)


def names_of_project(db: Connection, project: str) -> list[str]:
    """Its sessions, and the tombstones that keep out any more from before now."""
    keys = column(db, "SELECT key FROM projects WHERE name = ?", (project,))
    return column(db, "SELECT id FROM sessions WHERE project = ?", (project,)) + [PROJECT + key for key in keys]


def unrecorded(db: Connection, names: list[str]) -> list[str]:
    query = "SELECT value FROM json_each(?) WHERE value NOT IN (SELECT name FROM forgotten)"
    return column(db, query, (listed(names),))


def condemned_sessions(db: Connection) -> dict[int, str]:
    """The sessions that have a tombstone, or whose parent has, and are still stored."""
    names = with_subagents(db, column(db, "SELECT name FROM forgotten"))
    return dict(
        db.execute("SELECT no, id FROM sessions WHERE id IN (SELECT value FROM json_each(?))", (listed(names),))
    )


def erase(db: Connection, sessions: dict[int, str], now: float) -> None:
    with Transaction(db):
        for no, session in sessions.items():
            db.execute(
                """
                INSERT OR IGNORE INTO forgotten VALUES (:id, :now);
                INSERT OR IGNORE INTO erased SELECT key FROM messages WHERE session = :no;
                DELETE FROM messages WHERE session = :no;
                DELETE FROM sightings WHERE session = :no;
                DELETE FROM sessions WHERE no = :no""",
                {"no": no, "id": session, "now": now},
            )
        db.execute(
            """
            DELETE FROM projects WHERE name NOT IN (SELECT project FROM sessions WHERE project NOT NULL);
            INSERT OR REPLACE INTO archive_facts VALUES ('unscrubbed', 1)"""
        )
