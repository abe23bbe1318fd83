"""Clustering by density, where only neighbours from other conversations count."""

import numpy as np
from numpy.typing import NDArray

from wellworn.recall.vectors import Vectors

_SEEDS = 2_500
_MOST_CLUSTERS = 160
_SETTING = 1.2
_NEIGHBOUR, _MEMBER, _SAME_SUBJECT = 0.45, 0.55, 0.7


def clusters(vectors: Vectors, conversations: NDArray[np.intp], smallest: int) -> list[list[int]]:
    """Each is rows of `vectors`, nearest its centre first, from at least `smallest` conversations."""
    # What all thoughts share, such as an agent's manner, is no subject.
    centred = _unit(vectors - vectors.sum(axis=0) / np.float32(len(vectors) + 50))
    # Talk about the work, such as "commit that", reads the same everywhere; its conversation tells it apart.
    order = np.argsort(conversations, kind="stable")
    starts = np.flatnonzero(np.diff(conversations[order], prepend=-1))
    settings = np.add.reduceat(centred[order], starts) / np.bincount(conversations)[:, None].astype(np.float32)
    centred += _SETTING * settings[conversations]
    centred = _unit(centred)
    seeds = np.unique(np.linspace(0, len(vectors) - 1, _SEEDS).astype(int))
    centres = _centres(centred[seeds], conversations[seeds])
    if not len(centres):
        return []
    likeness = centred @ centres.T
    nearest, closeness = likeness.argmax(axis=1), likeness.max(axis=1)
    found = []
    for centre in range(len(centres)):
        members = np.flatnonzero((nearest == centre) & (closeness > _MEMBER))
        members = members[np.argsort(-closeness[members])]
        if len(set(conversations[members])) >= smallest:
            found.append(members.tolist())
    return found


def _centres(vectors: Vectors, conversations: NDArray[np.intp]) -> Vectors:
    likeness = vectors @ vectors.T
    are_neighbours = (likeness > _NEIGHBOUR) & (conversations[:, None] != conversations)
    density = np.einsum("ij,ij->i", likeness, are_neighbours, dtype=np.float32, casting="unsafe")
    is_free, centres = density > 0, np.empty((0, vectors.shape[1]), np.float32)
    for seed in np.argsort(-density):
        if len(centres) == _MOST_CLUSTERS:
            break
        if not (is_free[seed] and (around := are_neighbours[seed] & is_free).any()):
            continue
        # Each conversation has one vote on where the centre is.
        around[seed] = True
        _, inverse, counts = np.unique(conversations[around], return_inverse=True, return_counts=True)
        centre = _unit((1 / counts[inverse]).astype(np.float32) @ vectors[around])
        is_free &= vectors @ centre < _MEMBER
        if (centres @ centre).max(initial=0) < _SAME_SUBJECT:
            centres = np.vstack([centres, centre])
    return centres


def _unit(vectors: Vectors) -> Vectors:
    unit: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return unit
