"""Purging the index of what was forgotten, and setting damaged stores aside."""

from __future__ import annotations

import os

from wellworn.archive.store import ARCHIVE
from wellworn.base.activity import ACTIVITY
from wellworn.base.database import Lock, Store, Transaction, scrub
from wellworn.recall import postings
from wellworn.recall.index import INDEX, damaged_archive

TYPE_CHECKING = False
if TYPE_CHECKING:
    from apsw import Connection

    from wellworn.base.home import Home


def purge(index: Connection) -> None:
    """Leave nothing in the index of threads that have been dropped: no term, vector or freed byte."""
    with Transaction(index):
        postings.tidy(index)
        index.execute(
            """
            DELETE FROM vectors WHERE digest NOT IN (SELECT digest FROM passages WHERE digest NOT NULL);
            DELETE FROM word_vectors WHERE NOT EXISTS (SELECT 1 FROM said('"' || term || '"'))
                AND NOT EXISTS (SELECT 1 FROM noted('"' || term || '"'))"""
        )
        postings.prune_sketches(index)
    scrub(index)


def repair(home: Home) -> None:
    """Set aside a damaged index or activity log. A damaged archive is never replaced."""
    if not ARCHIVE.is_sound(home):
        raise damaged_archive(home)
    with Lock(home, "repair"):  # or a second process might discard what the first has made anew
        for store in (INDEX, ACTIVITY):
            if not store.is_sound(home):
                _discard(home, store)


def _discard(home: Home, store: Store) -> None:
    path = home.path(store.name)
    for ending in ("-wal", "-shm"):
        if os.path.exists(path + ending):
            os.remove(path + ending)
    if store is INDEX:
        os.remove(path)
    else:
        os.replace(path, f"{path}.backup-damaged")
