"""Keeping the index in step with the archive's messages."""

from __future__ import annotations

from wellworn.archive.store import ACTIONS
from wellworn.base.database import Transaction, column, get_value, listed, rows, set_value
from wellworn.recall.index import (
    ACTION,
    FIRST_NOTE,
    HARNESS,
    INJECTED,
    POSITION_BITS,
    SAID,
    last_message,
    matches_archive,
)
from wellworn.recall.passages import PASSAGE, passages
from wellworn.recall.postings import Postings, count_passages, drop_sketches, drop_threads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from apsw import Connection

BATCH = 4_000
# Anything shorter means nothing apart from its conversation.
_SHORTEST_EMBEDDED = 20
_LANES = (0, ACTION, HARNESS)


def is_behind(db: Connection) -> bool:
    last = last_message(db)
    return bool(last and not (matches_archive(db) and get_value(db, "index_facts", "indexed", 0) == last))


def unindexed(db: Connection) -> int:
    return int(last_message(db) - get_value(db, "index_facts", "indexed", 0))


def index_batch(db: Connection) -> None:
    with Transaction(db):
        if not matches_archive(db):
            clear(db)
        first = get_value(db, "index_facts", "indexed", 0) + 1
        last = min(first + BATCH, last_message(db))
        found = rows(db, "SELECT no, session, time, kind, text FROM messages WHERE no BETWEEN ? AND ?", (first, last))
        sessions = listed({row[1] for row in found})
        counts = {
            no: list(lanes)
            for no, *lanes in db.execute(
                """
                SELECT value, ifnull(prose, 0), ifnull(actions, 0), ifnull(harness, 0)
                FROM json_each(?) LEFT JOIN threads ON no = value""",
                (sessions,),
            )
        }
        postings = Postings(db)
        for no, session, time, kind, text in found:
            lane = 1 if kind in ACTIONS else 2 if kind == "harness" else 0
            # A command is found by its start; the rest is usually a file that it writes.
            for start, stop in passages(text[:PASSAGE] if lane == 1 else text):
                counts[session][lane] += 1
                passage = session << POSITION_BITS | _LANES[lane] | counts[session][lane]
                postings.add(INJECTED if lane == 2 else SAID, passage, no, text, start, stop)
                if kind == "thought" and stop - start >= _SHORTEST_EMBEDDED:
                    postings.embed_later(passage, time)
        db.executemany(
            "INSERT INTO threads VALUES (?1, ?2, ?3, ?4, NULL)"
            " ON CONFLICT DO UPDATE SET prose = ?2, actions = ?3, harness = ?4",
            [(no, *lanes) for no, lanes in counts.items()],
        )
        _add_headings(db, postings, sessions)
        postings.write()
        set_value(db, "index_facts", "indexed", last)


def _add_headings(db: Connection, postings: Postings, sessions: bytes) -> None:
    query = """
        SELECT no, title, heading FROM threads JOIN sessions USING (no)
        WHERE no IN (SELECT value FROM json_each(?)) AND title IS NOT heading AND title NOT NULL"""
    for no, title, before in rows(db, query, (sessions,)):
        if before is not None:
            db.execute("DELETE FROM said WHERE rowid = ?", (no << POSITION_BITS,))
            count_passages(db, -1)
        db.execute("UPDATE threads SET heading = ? WHERE no = ?", (title, no))
        postings.add(SAID, no << POSITION_BITS, None, title, 0, len(title))


def clear(db: Connection) -> None:
    """Drop all that came from messages, except vectors: those are keyed by content and will serve again."""
    db.execute(
        f"""
        INSERT INTO said (said) VALUES ('delete-all');
        INSERT INTO injected (injected) VALUES ('delete-all');
        DELETE FROM passages WHERE id < {FIRST_NOTE << POSITION_BITS};
        DELETE FROM threads WHERE no < {FIRST_NOTE};
        DELETE FROM common_terms;
        DELETE FROM unembedded WHERE passage < {FIRST_NOTE << POSITION_BITS};
        DELETE FROM index_facts WHERE key IN ('indexed', 'tidied');
        INSERT OR REPLACE INTO index_facts SELECT 'passages', count(*) FROM passages;
        INSERT OR REPLACE INTO index_facts SELECT key, value FROM archive_facts WHERE key = 'edition'"""
    )
    drop_sketches(db)


def drop_forgotten(db: Connection) -> None:
    """Drop all that came from sessions which the archive no longer has."""
    gone = column(db, f"SELECT no FROM threads WHERE no < {FIRST_NOTE} AND no NOT IN (SELECT no FROM sessions)")
    drop_threads(db, gone)
