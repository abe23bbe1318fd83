"""The signals of meaning: the passages nearest to a query, and how near each candidate is."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from wellworn.base.database import column, listed, rows
from wellworn.recall.index import FIRST_NOTE, NOTED, POSITION_BITS
from wellworn.recall.vectors import matrix

TYPE_CHECKING = False
if TYPE_CHECKING:
    from apsw import Connection

    from wellworn.models.embedder import Vectors
    from wellworn.recall.ranker import Candidate
    from wellworn.recall.scope import Scope

_RESCORED = 500
_NEAREST = 120

Sketches = tuple[NDArray[np.int64], NDArray[np.uint8]]
# A server keeps the sketches between questions: the version that they are of, and they.
_loaded: dict[str, tuple[object, Sketches]] = {}


def sketches(db: Connection) -> Sketches:
    """The passages that have a vector, and the signs of each."""
    version = rows(db, "SELECT min(no), max(no), (SELECT value FROM index_facts WHERE key = 'space') FROM sketches")
    if (known := _loaded.get(db.filename)) and known[0] == version:
        return known[1]
    blocks = rows(db, "SELECT passages, bits FROM sketches")
    passages = np.frombuffer(b"".join(block[0] for block in blocks), "<i8")
    bits = np.frombuffer(b"".join(block[1] for block in blocks), np.uint8)
    found = passages, bits.reshape(len(passages), len(bits) // max(len(passages), 1))
    _loaded.clear()
    _loaded[db.filename] = version, found
    return found


class Meaning:
    def __init__(self, db: Connection, vector: Vectors) -> None:
        self._db, self._vector = db, vector
        self._cosines: dict[int, float] = {}
        self._best_in_thread: dict[int, list[float]] = {}

    def nearest(self, shelf: str, scope: Scope) -> dict[int, list[int]]:
        """The nearest passages by thread, nearest first."""
        passages, bits = sketches(self._db)
        threads = passages >> POSITION_BITS
        eligible = (threads > FIRST_NOTE) == (shelf == NOTED)
        if scope.is_narrow:
            table, condition = scope.threads_on(shelf)
            eligible &= np.isin(
                threads, column(self._db, f"SELECT no FROM {table} WHERE {condition}", scope.parameters)
            )
        if not eligible.any():
            return {}
        differing = bits ^ np.packbits(self._vector > 0)
        words = differing.view(np.uint64) if differing.shape[1] % 8 == 0 else differing
        distances = np.bitwise_count(words).sum(axis=1, dtype=np.uint16)[eligible]
        closest = np.argpartition(distances, min(_RESCORED, len(distances) - 1))[:_RESCORED]
        cosines = self._measure(passages[eligible][closest].tolist())
        nearest: dict[int, list[int]] = {}
        for place, passage in enumerate(sorted(cosines, key=cosines.__getitem__, reverse=True)):
            self._best_in_thread.setdefault(passage >> POSITION_BITS, []).append(cosines[passage])
            if place < _NEAREST:
                nearest.setdefault(passage >> POSITION_BITS, []).append(passage)
        return nearest

    def add_signals(self, candidates: list[Candidate]) -> None:
        around = {candidate.id + step for candidate in candidates for step in (-1, 0, 1)}
        self._measure(list(around - self._cosines.keys()))
        cosine = self._cosines.get
        floor = float(np.median(list(self._cosines.values()))) * 0.7 if self._cosines else 0.0
        # Where the query's words are all found together they are trusted, and meaning counts for less.
        doubt = 1 - max((candidate.signals["near"] for candidate in candidates), default=0)
        for candidate in candidates:
            own = cosine(candidate.id, floor)
            best = [*self._best_in_thread.get(candidate.thread, []), floor, floor, floor][:3]
            candidate.signals |= {
                "meaning": own,
                "meaning before": max(own, cosine(candidate.id - 1, floor)),
                "meaning after": max(own, cosine(candidate.id + 1, floor)),
                "thread meaning": sum(best) / 3,
                "doubted meaning": own * doubt,
                "doubted thread meaning": sum(best) / 3 * doubt,
            }

    def _measure(self, passages: list[int]) -> dict[int, float]:
        query = (
            "SELECT id, vector FROM passages JOIN vectors USING (digest) WHERE id IN (SELECT value FROM json_each(?))"
        )
        stored = dict(self._db.execute(query, (listed(passages),)))
        cosines = (matrix(list(stored.values())) @ self._vector).tolist() if stored else []
        measured = dict(zip(stored, cosines, strict=True))
        self._cosines |= measured
        return measured
