"""Embedding the passages that are worth it: newest first, resumably, and each text only once.

A vector is stored as bytes under the digest of its text. A sketch is its signs: an eighth of the size,
and enough to find the few hundred passages whose vectors are worth reading.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from hashlib import blake2b

import numpy as np
from apsw import Connection

from wellworn.base.database import Transaction, column, listed
from wellworn.models.embedder import Embedder, Vectors
from wellworn.recall.index import NOTE_TEXT, POSITION, POSITION_BITS

BATCH = 256


def pending(db: Connection, limit: int = -1) -> list[int]:
    return column(db, "SELECT passage FROM unembedded ORDER BY time DESC LIMIT ?", (limit,))


def embed_passages(db: Connection, embedder: Embedder, passages: list[int], threads: int = 1) -> None:
    texts = _texts(db, passages)
    digests = {passage: _digest(text) for passage, text in texts.items()}
    vectors = stored_vectors(db, list(digests.values()))
    new = {digests[passage]: text for passage, text in texts.items() if digests[passage] not in vectors}
    with ThreadPoolExecutor(min(threads, os.cpu_count() or 1)) as pool:
        vectors |= zip(new, map(quantised, pool.map(embedder.embed, new.values())), strict=True)
    with Transaction(db):
        # A passage may have been forgotten, or its place taken by another, while the model ran.
        current = [passage for passage, text in _texts(db, list(texts)).items() if text == texts[passage]]
        kept = {digests[passage] for passage in current}
        db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", [(key, vectors[key]) for key in kept])
        db.executemany("UPDATE passages SET digest = ? WHERE id = ?", [(digests[p], p) for p in current])
        db.execute("DELETE FROM unembedded WHERE passage IN (SELECT value FROM json_each(?))", (listed(passages),))
        if current:
            bits = np.packbits(matrix([vectors[digests[passage]] for passage in current]) > 0, axis=1)
            db.execute("INSERT INTO sketches VALUES (NULL, ?, ?)", (np.array(current, "<i8").tobytes(), bits.tobytes()))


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
    query = f"""
        WITH chosen AS (SELECT * FROM passages WHERE id IN (SELECT value FROM json_each(?)))
        SELECT chosen.id, '', text, start, stop FROM chosen JOIN messages ON no = message
        UNION ALL
        SELECT chosen.id, title || '. ', iif(chosen.id & {POSITION}, {NOTE_TEXT}, heading), start, stop
        FROM chosen JOIN notes ON notes.no = chosen.id >> {POSITION_BITS} JOIN threads ON threads.no = notes.no"""
    return {
        id: title * bool(id & POSITION) + text[start:stop]
        for id, title, text, start, stop in db.execute(query, (listed(passages),))
    }


def _digest(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)
