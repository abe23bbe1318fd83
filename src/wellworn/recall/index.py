"""The index's tables. All of it is derived, and can be deleted.

A thread is a session, an entry or a document. A passage's id is its thread's number followed by its
position, so one term's postings already say which passages are neighbours and which share a thread.
Position 0 is the thread's heading; actions are numbered apart from prose, so as not to come between turns.
"""

from __future__ import annotations

from wellworn.archive.store import ARCHIVE
from wellworn.base.database import PATIENT_MS, Store, get_value
from wellworn.base.errors import WellwornError
from wellworn.base.files import stamp
from wellworn.base.terms import JOINERS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from apsw import Connection

    from wellworn.base.home import Home

POSITION_BITS = 24
POSITION = (1 << POSITION_BITS) - 1
ACTION = 1 << (POSITION_BITS - 1)
HARNESS = ACTION >> 1
FIRST_NOTE = 1 << 30

# A table of postings each, so that harness text costs other searches nothing and notes are never crowded out.
SAID, INJECTED, NOTED = "said", "injected", "noted"

# What is searched of a note, besides its heading.
NOTE_TEXT = """
    concat_ws(char(10), text, properties ->> 'why', properties ->> 'lesson', properties ->> 'annotations')"""

_POSTINGS = f"""
    USING fts5(terms, content='', contentless_delete=1, detail=none, tokenize="ascii tokenchars '{JOINERS}'")"""

INDEX = Store(
    "index.db",
    [
        f"""
        CREATE VIRTUAL TABLE said {_POSTINGS};
        CREATE VIRTUAL TABLE injected {_POSTINGS};
        CREATE VIRTUAL TABLE noted {_POSTINGS};
        INSERT INTO noted (noted, rank) VALUES ('automerge', 2);
        CREATE TABLE passages (
            id INTEGER PRIMARY KEY, message INTEGER, start INTEGER NOT NULL, stop INTEGER NOT NULL,
            length INTEGER NOT NULL, asks INTEGER NOT NULL, digest INTEGER
        );
        CREATE TABLE threads (
            no INTEGER PRIMARY KEY, prose INTEGER NOT NULL, actions INTEGER NOT NULL, harness INTEGER NOT NULL,
            heading TEXT
        );
        -- Counting a common term's postings at every prompt would take too long.
        CREATE TABLE common_terms (term TEXT PRIMARY KEY, passages INTEGER NOT NULL) WITHOUT ROWID;
        CREATE TABLE notes (
            no INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL, source TEXT NOT NULL,
            path TEXT NOT NULL UNIQUE, stamp TEXT NOT NULL, type TEXT NOT NULL, substrate TEXT NOT NULL,
            state TEXT NOT NULL, owner TEXT, time REAL NOT NULL, expires REAL, successor INTEGER,
            watches INTEGER NOT NULL,  -- whether it has a guard or paths for tool hooks to match
            title TEXT NOT NULL,
            projects TEXT NOT NULL, properties TEXT NOT NULL, text TEXT NOT NULL
        );
        INSERT INTO sqlite_sequence VALUES ('notes', {FIRST_NOTE});
        CREATE INDEX notes_by_id ON notes (id);
        CREATE INDEX notes_by_type ON notes (type, state, time, owner, projects);
        CREATE INDEX notes_that_watch ON notes (watches) WHERE watches;
        CREATE INDEX notes_by_time ON notes (source, time, no, type, state, expires, id, owner, projects, substrate);
        CREATE INDEX notes_by_source ON notes (source, path, stamp);
        CREATE TABLE unreadable (
            path TEXT PRIMARY KEY, source TEXT NOT NULL, stamp TEXT NOT NULL, problem TEXT NOT NULL
        );
        CREATE TABLE unembedded (passage INTEGER PRIMARY KEY, time REAL NOT NULL);
        CREATE TABLE vectors (digest INTEGER PRIMARY KEY, vector BLOB NOT NULL);
        CREATE TABLE sketches (no INTEGER PRIMARY KEY AUTOINCREMENT, passages BLOB NOT NULL, bits BLOB NOT NULL);
        CREATE TABLE centroids (thread INTEGER PRIMARY KEY, vector BLOB NOT NULL);
        CREATE TABLE word_vectors (term TEXT PRIMARY KEY, vector BLOB NOT NULL);
        CREATE TABLE index_facts (key TEXT PRIMARY KEY, value) WITHOUT ROWID
        """
    ],
    derived=True,
)


def read_index(home: Home, patience_ms: int = PATIENT_MS) -> Connection:
    """The index, with the archive's tables beside its own."""
    db = INDEX.read(home, patience_ms)
    _refuse_emptied_archive(home, db)
    ARCHIVE.attach(home, db, patience_ms)
    return db


def write_index(home: Home, patience_ms: int = PATIENT_MS) -> Connection:
    db = INDEX.write(home, patience_ms)
    _refuse_emptied_archive(home, db)
    ARCHIVE.write(home, patience_ms).close()
    ARCHIVE.attach(home, db, patience_ms)
    return db


def damaged_archive(home: Home) -> WellwornError:
    return WellwornError(
        f"{home.path(ARCHIVE.name)} is damaged, and was left untouched. Restore it from a backup, or move it "
        "away and run `wellworn index` to start again from the transcripts that still exist."
    )


def _refuse_emptied_archive(home: Home, index: Connection) -> None:
    """SQLite would take a file cut to nothing for a new store."""
    if stamp(home.path(ARCHIVE.name)).startswith("0:") and get_value(index, "index_facts", "indexed"):
        raise damaged_archive(home)


def matches_archive(db: Connection) -> bool:
    """Not so once the archive has been sorted anew, or swapped for another."""
    same_edition = get_value(db, "index_facts", "edition") == get_value(db, "archive_facts", "edition")
    return bool(same_edition and get_value(db, "index_facts", "indexed", 0) <= last_message(db))


def last_message(db: Connection) -> int:
    return int(db.execute("SELECT seq FROM archive_store.sqlite_sequence WHERE name = 'messages'").get or 0)


def ids_of(thread: int) -> tuple[int, int]:
    """The first and the last id that a thread's passages can have."""
    return thread << POSITION_BITS, thread << POSITION_BITS | POSITION
