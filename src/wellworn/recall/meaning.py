"""The signals of meaning: the passages nearest to a query, and how near each candidate is."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from wellworn.base.database import column, get_value, listed, rows
from wellworn.recall.index import FIRST_NOTE, NOTED, POSITION_BITS
from wellworn.recall.vectors import matrix, plain_words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from apsw import Connection

    from wellworn.models.embedder import Embedder
    from wellworn.recall.query import Query
    from wellworn.recall.ranker import Candidate
    from wellworn.recall.scope import Scope

_RESCORED = 500
_NEAREST = 200
_ANY_TWO_WORDS = 0.3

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
    def __init__(self, db: Connection, model: Embedder, query: Query) -> None:
        self._db, self._model, self._query = db, model, query
        self._vector = model.embed(query.text)
        mean = get_value(db, "index_facts", "mean")
        self._mean = np.frombuffer(mean, "<f4") if mean else np.zeros_like(self._vector)
        self._cosines: dict[int, float] = {}
        self._likeness: dict[int, float] = {}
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
        differing = bits ^ np.packbits(self._vector > self._mean)
        words = differing.view(np.uint64) if differing.shape[1] % 8 == 0 else differing
        distances = np.bitwise_count(words).sum(axis=1, dtype=np.uint16)[eligible]
        closest = np.argpartition(distances, min(_RESCORED, len(distances) - 1))[:_RESCORED]
        measured = self._measure(passages[eligible][closest].tolist())
        nearest: dict[int, list[int]] = {}
        for place, passage in enumerate(sorted(measured, key=self._likeness.__getitem__, reverse=True)):
            self._best_in_thread.setdefault(passage >> POSITION_BITS, []).append(self._likeness[passage])
            if place < _NEAREST:
                nearest.setdefault(passage >> POSITION_BITS, []).append(passage)
        return nearest

    def add_signals(self, candidates: list[Candidate]) -> None:
        around = {candidate.id + step for candidate in candidates for step in (-1, 0, 1)}
        self._measure(list(around - self._likeness.keys()))
        query = "SELECT * FROM centroids WHERE thread IN (SELECT value FROM json_each(?))"
        stored = dict(self._db.execute(query, (listed({candidate.thread for candidate in candidates}),)))
        centroids = (
            dict(zip(stored, (matrix(list(stored.values())) @ self._vector).tolist(), strict=True)) if stored else {}
        )
        likeness = self._likeness.get
        for candidate in candidates:
            # What has no vector is taken to mean what its words say.
            guess = candidate.signals["own"] / 2
            own = likeness(candidate.id, guess)
            best = [*self._best_in_thread.get(candidate.thread, [guess]), 0, 0][:3]
            candidate.cosine = self._cosines.get(candidate.id, 0)
            candidate.signals |= {
                "meaning": own,
                "meaning before": max(own, likeness(candidate.id - 1, 0)),
                "meaning after": max(own, likeness(candidate.id + 1, 0)),
                "best meanings": sum(best) / 3,
                "thread meaning": centroids.get(candidate.thread, guess),
            }

    def compare_words(self, candidates: list[Candidate], terms: dict[int, list[str]]) -> None:
        """Late interaction on word vectors: each word of the query is met by the passage's nearest word."""
        weights = {term.text: term.weight for term in self._query.terms + self._query.unknown}
        asked = {term: word for term, word in plain_words(self._query.text).items() if term in weights}
        query = "SELECT * FROM word_vectors WHERE term IN (SELECT value FROM json_each(?))"
        stored = dict(self._db.execute(query, (listed(set().union(*terms.values())),)))
        places = {term: place for place, term in enumerate(stored)}
        similar = np.zeros((len(stored), len(weights)), np.float32)
        if asked and stored:
            cosines = matrix(list(stored.values())) @ self._model.embed_words(list(asked.values())).T
            similar[:, [list(weights).index(term) for term in asked]] = (cosines - _ANY_TWO_WORDS) / (
                1 - _ANY_TWO_WORDS
            )
        shares = np.array(list(weights.values())) / self._query.mass
        met = {
            passage: np.maximum(
                similar[[places[term] for term in own if term in places]].max(axis=0, initial=0),
                [term in own for term in weights],
            )
            for passage, own in zip(terms, map(set, terms.values()), strict=True)
        }
        for candidate in candidates:
            around = np.max([met[at] for at in range(candidate.id - 1, candidate.id + 2) if at in met], axis=0)
            candidate.signals |= {
                "like words": float(met[candidate.id] @ shares),
                "like words near": float(around @ shares),
            }

    def _measure(self, passages: list[int]) -> list[int]:
        """Returns those that have a vector."""
        query = (
            "SELECT id, vector FROM passages JOIN vectors USING (digest) WHERE id IN (SELECT value FROM json_each(?))"
        )
        if stored := dict(self._db.execute(query, (listed(passages),))):
            vectors, asked = matrix(list(stored.values())), self._vector - self._mean
            self._cosines.update(zip(stored, (vectors @ self._vector).tolist(), strict=True))
            vectors -= self._mean
            likeness = vectors @ asked / (np.linalg.norm(vectors, axis=1) * np.linalg.norm(asked) + 1e-9)
            self._likeness.update(zip(stored, likeness.tolist(), strict=True))
        return list(stored)
