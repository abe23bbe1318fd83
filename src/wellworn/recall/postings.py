"""Writing passages and their terms to the index."""

from __future__ import annotations

from wellworn.base.database import column, get_value, rows, set_value
from wellworn.base.terms import spaced_terms
from wellworn.recall.index import INJECTED, NOTED, SAID, ids_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from apsw import Connection

COMMON = 200


class Postings:
    """Collects passages, because FTS5 is quick only when it is given ids in rising order."""

    def __init__(self, db: Connection) -> None:
        self._db = db
        self._terms: dict[str, list[tuple[int, str]]] = {SAID: [], INJECTED: [], NOTED: []}
        self._passages: list[tuple[int, int | None, int, int, int, bool]] = []
        self._unembedded: list[tuple[int, float]] = []

    def add(self, shelf: str, passage: int, message: int | None, text: str, start: int, stop: int) -> None:
        part = text[start:stop]
        terms = spaced_terms(part)
        self._terms[shelf].append((passage, terms))
        self._passages.append((passage, message, start, stop, terms.count(" ") + 1, part.endswith(("?", "？"))))

    def embed_later(self, passage: int, time: float) -> None:
        self._unembedded.append((passage, time))

    def write(self) -> None:
        self._db.executemany("INSERT OR REPLACE INTO passages VALUES (?, ?, ?, ?, ?, ?, NULL)", self._passages)
        self._db.executemany("INSERT OR REPLACE INTO unembedded VALUES (?, ?)", self._unembedded)
        for shelf, terms in self._terms.items():
            self._db.executemany(f"INSERT INTO {shelf} (rowid, terms) VALUES (?, ?)", sorted(terms))
        count_passages(self._db, len(self._terms[SAID]) + len(self._terms[NOTED]))


def drop_threads(db: Connection, threads: Iterable[int]) -> None:
    for thread in threads:
        for shelf in (SAID, INJECTED, NOTED):
            db.execute(f"DELETE FROM {shelf} WHERE rowid BETWEEN ? AND ?", ids_of(thread))
            count_passages(db, -db.changes() * (shelf != INJECTED))
        db.execute("DELETE FROM passages WHERE id BETWEEN ? AND ?", ids_of(thread))
        db.execute("DELETE FROM unembedded WHERE passage BETWEEN ? AND ?", ids_of(thread))
        db.execute("DELETE FROM centroids WHERE thread = ?", (thread,))
        db.execute("DELETE FROM threads WHERE no = ?", (thread,))


def drop_sketches(db: Connection) -> None:
    """They are made again from the stored vectors, without the model having to run."""
    db.execute(
        """
        DELETE FROM sketches;
        DELETE FROM centroids;
        INSERT OR IGNORE INTO unembedded SELECT id, id FROM passages WHERE digest NOT NULL"""
    )


def prune_sketches(db: Connection) -> None:
    """Take out those of passages that are gone."""
    alive = set(column(db, "SELECT id FROM passages WHERE digest NOT NULL"))
    for no, ids, bits in rows(db, "SELECT * FROM sketches"):
        count = len(ids) // 8
        kept = [at for at in range(count) if int.from_bytes(ids[at * 8 : at * 8 + 8], "little") in alive]
        if len(kept) < count:
            db.execute("DELETE FROM sketches WHERE no = ?", (no,))
            width = len(bits) // count
            own = [b"".join([blob[at * n : at * n + n] for at in kept]) for blob, n in ((ids, 8), (bits, width))]
            db.execute("INSERT INTO sketches VALUES (NULL, ?, ?)", own)


def count_passages(db: Connection, more: int) -> None:
    set_value(db, "index_facts", "passages", get_value(db, "index_facts", "passages", 0) + more)


def is_due_for_tidying(db: Connection) -> bool:
    now, then = get_value(db, "index_facts", "passages", 0), get_value(db, "index_facts", "tidied", 0)
    return bool(abs(now - then) > max(then // 10, COMMON))


def tidy(db: Connection) -> None:
    """Merge each shelf's segments, which also drops deleted postings, and count the common terms."""
    for shelf in (SAID, INJECTED, NOTED):
        db.execute(f"INSERT INTO {shelf} ({shelf}) VALUES ('optimize')")
    db.execute(
        f"""
        CREATE VIRTUAL TABLE IF NOT EXISTS temp.said_terms USING fts5vocab(main, said, row);
        CREATE VIRTUAL TABLE IF NOT EXISTS temp.noted_terms USING fts5vocab(main, noted, row);
        DELETE FROM common_terms;
        INSERT INTO common_terms SELECT term, sum(doc) FROM (
            SELECT term, doc FROM said_terms WHERE doc > 9 UNION ALL SELECT term, doc FROM noted_terms WHERE doc > 9
        ) GROUP BY term HAVING sum(doc) >= {COMMON}"""
    )
    set_value(db, "index_facts", "tidied", get_value(db, "index_facts", "passages", 0))
