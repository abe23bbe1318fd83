"""Erasing the text that a model drew from conversations which have since been forgotten or paused."""

from wellworn.base.activity import ENTRY_ERASED, Activity
from wellworn.base.database import column, listed, rows
from wellworn.base.home import Home
from wellworn.journal.backfill.erasure import forget_topics
from wellworn.journal.timeline import source_mark
from wellworn.journal.traces import wipe_erased_entries
from wellworn.recall.index import read_index
from wellworn.recall.upkeep import Upkeep
from wellworn.vault.store import Vault


def forget_derived(home: Home) -> int:
    """Timeline days go, to be written again from what is left; so do backfill's topics. Returns how many days."""
    db, activity = read_index(home), Activity(home)
    gone = {*column(db, "SELECT name FROM forgotten"), *activity.paused()}
    if not gone:
        return 0
    forget_topics(home, gone)
    query = """
        SELECT id, path FROM notes WHERE type = 'timeline' AND EXISTS (
            SELECT 1 FROM json_each(properties, '$.evidence') WHERE value IN (SELECT value FROM json_each(?))
        )"""
    days = rows(db, query, (listed(gone),))
    if days:
        with (vault := Vault(home)).changing("Forget days of the timeline"):
            for id, path in days:
                activity.owe(ENTRY_ERASED + id)
                vault.remove(path)
        Upkeep(home).written([path for _, path in days])
        for id, _ in days:
            activity.mark(source_mark(id), None)
        wipe_erased_entries(home)
    return len(days)
