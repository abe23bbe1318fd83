"""The last steps of forgetting, which whoever comes next finishes if they were cut short. Light until there is work."""

from __future__ import annotations

from wellworn.base.activity import ENTRY_ERASED, SESSIONS_ERASED, Activity
from wellworn.base.database import column
from wellworn.recall.index import read_index, write_index
from wellworn.recall.mending import purge

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wellworn.base.home import Home

_BEGUN = "begun"


def wipe_erased_entries(home: Home) -> None:
    """From the index and the log of injections. The index must be in step with the vault."""
    activity, query = Activity(home), "SELECT 1 FROM notes WHERE id = ?"
    owed = {work.removeprefix(ENTRY_ERASED): ticket for work, ticket in activity.owed(ENTRY_ERASED).items()}
    if gone := [id for id in owed if not column(read_index(home), query, (id,))]:
        purge(write_index(home))
        activity.erase(gone)
    for id in gone:
        activity.settle(ENTRY_ERASED + id, owed[id])


def wipe_erased_sessions(home: Home) -> None:
    """From what was written about them: the timeline, backfill's topics and the projects' profiles."""
    activity = Activity(home)
    if not (ticket := activity.marked(SESSIONS_ERASED)):
        return
    from wellworn.journal.derived import forget_derived
    from wellworn.journal.profiles import refresh_profiles

    activity.mark(SESSIONS_ERASED, _BEGUN)
    forget_derived(home)
    if refresh_profiles(home, everywhere=True) or ticket == _BEGUN:
        purge(write_index(home))
    activity.settle(SESSIONS_ERASED, _BEGUN)
