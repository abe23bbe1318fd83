"""Embedding the passages that are worth it: newest first, resumably, and each text only once.

A vector is stored as bytes under the digest of its text. A sketch is its signs: an eighth of the size,
and enough to find the few hundred passages whose vectors are worth reading.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from hashlib import blake2b
from typing import TYPE_CHECKING

import numpy as np
from apsw import Connection
from numpy.typing import NDArray

from wellworn.base.database import Transaction, column, listed, set_value
from wellworn.base.terms import terms, words
from wellworn.recall.index import POSITION, POSITION_BITS, ids_of
from wellworn.recall.passages import passage_texts

if TYPE_CHECKING:
    from wellworn.models.embedder import Embedder

Vectors = NDArray[np.float32]
BATCH = 256


def pending(db: Connection, limit: int = -1) -> list[int]:
    return column(db, "SELECT passage FROM unembedded ORDER BY time DESC LIMIT ?", (limit,))


def embed_passages(db: Connection, embedder: Embedder, passages: list[int], threads: int = 1) -> None:
    from concurrent.futures import ThreadPoolExecutor

    texts = _texts(db, passages)
    digests = {passage: _digest(text) for passage, text in texts.items()}
    vectors = stored_vectors(db, list(digests.values()))
    new = {digests[passage]: text for passage, text in texts.items() if digests[passage] not in vectors}
    with ThreadPoolExecutor(min(threads, os.cpu_count() or 1)) as pool:
        vectors |= zip(new, map(quantised, pool.map(embedder.embed, new.values())), strict=True)
    vocabulary = _new_words(db, texts.values())
    word_vectors = dict(zip(vocabulary, map(quantised, embedder.embed_words(list(vocabulary.values()))), strict=True))
    with Transaction(db):
        # A passage may have been forgotten, or its place taken by another, while the model ran.
        current = [passage for passage, text in _texts(db, list(texts)).items() if text == texts[passage]]
        kept = {digests[passage] for passage in current}
        db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", [(key, vectors[key]) for key in kept])
        db.executemany("UPDATE passages SET digest = ? WHERE id = ?", [(digests[p], p) for p in current])
        db.execute("DELETE FROM unembedded WHERE passage IN (SELECT value FROM json_each(?))", (listed(passages),))
        if len(current) == len(texts):
            db.executemany("INSERT OR IGNORE INTO word_vectors VALUES (?, ?)", word_vectors.items())
        if current:
            _update_centroids(db, {passage >> POSITION_BITS for passage in current})
            bits = np.packbits(matrix([vectors[digests[passage]] for passage in current]) > 0, axis=1)
            db.execute("INSERT INTO sketches VALUES (NULL, ?, ?)", (np.array(current, "<i8").tobytes(), bits.tobytes()))


def update_mean(db: Connection) -> None:
    """What all passages have in common says nothing about any, so search takes it off. Few passages say little."""
    sample = column(db, "SELECT vector FROM vectors ORDER BY digest LIMIT 4000")
    mean = matrix(sample).sum(axis=0) / np.float32(len(sample) + 50) if sample else None
    set_value(db, "index_facts", "mean", None if mean is None else mean.astype("<f4").tobytes())


def plain_words(text: str) -> dict[str, str]:
    """For each term that is an ordinary word, how the text spells it."""
    spellings = (word.strip(".-_/").lower() for word in words(text))
    return {
        own[0]: word for word in spellings if 2 < len(word) < 20 and word.isalpha() and len(own := terms(word)) == 1
    }


def _new_words(db: Connection, texts: Iterable[str]) -> dict[str, str]:
    found = plain_words(
        " ".join(sorted({word for text in texts for word in words(text)}, key=lambda word: (-len(word), word)))
    )
    query = "SELECT value FROM json_each(?) WHERE value NOT IN (SELECT term FROM word_vectors) ORDER BY 1"
    return {term: found[term] for term in column(db, query, (listed(found),))}


def _update_centroids(db: Connection, threads: set[int]) -> None:
    query = "SELECT vector FROM passages JOIN vectors USING (digest) WHERE id BETWEEN ? AND ?"
    for thread in threads:
        centroid = quantised(matrix(column(db, query, ids_of(thread))).mean(axis=0))
        db.execute("INSERT OR REPLACE INTO centroids VALUES (?, ?)", (thread, centroid))


def stored_vectors(db: Connection, digests: list[int]) -> dict[int, bytes]:
    query = "SELECT digest, vector FROM vectors WHERE digest IN (SELECT value FROM json_each(?))"
    return dict(db.execute(query, (listed(digests),)))


def quantised(vector: Vectors) -> bytes:
    return bytes(np.round(vector * (127 / np.abs(vector).max())).astype(np.int8).tobytes())


def matrix(stored: list[bytes]) -> Vectors:
    """Unit vectors, a row each."""
    vectors = np.frombuffer(b"".join(stored), np.int8).reshape(len(stored), -1).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors


def _texts(db: Connection, passages: list[int]) -> dict[int, str]:
    """A note's passages are embedded under its title."""
    query = f"""
        SELECT value, title || '. ' FROM json_each(?) JOIN notes ON no = value >> {POSITION_BITS}
        WHERE value & {POSITION}"""
    titles = dict(db.execute(query, (listed(passages),)))
    return {passage: titles.get(passage, "") + text for passage, text in passage_texts(db, passages).items()}


def _digest(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)
