"""The slow work: one detached process at a time, at low priority, which ends when it is done."""

from __future__ import annotations

import os
from contextlib import suppress

from wellworn.base.activity import VAULT_CHANGING, VAULT_EDITED, Activity
from wellworn.base.background import claim_sweep_request, is_sweep_wanted
from wellworn.base.database import DAMAGE, UNWRITABLE, Lock
from wellworn.base.errors import BusyError, WellwornError
from wellworn.journal.traces import wipe_erased_entries, wipe_erased_sessions
from wellworn.models.request import ModelError
from wellworn.recall.embedding import embed_all
from wellworn.recall.health import HOOK_FAILURE
from wellworn.recall.index import last_message, read_index
from wellworn.recall.mending import repair
from wellworn.recall.upkeep import Upkeep, no_progress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from wellworn.base.home import Home
    from wellworn.recall.upkeep import Progress

TIME_LIMIT = 30 * 60


def index_everything(
    home: Home, paths: Sequence[str], rebuild: bool, embed: bool, parallel: bool, progress: Progress
) -> dict[str, Any]:
    _ = home.config  # a mistake in it might let in what the user meant to exclude
    upkeep = Upkeep(home, progress=progress)
    if os.path.exists(home.path(HOOK_FAILURE)):
        repair(home)
        os.remove(home.path(HOOK_FAILURE))
    if rebuild:
        upkeep.start_over()
    upkeep.conversations(paths, parallel=parallel)
    upkeep.entries()
    upkeep.documents()
    wipe_erased_sessions(home)
    activity = Activity(home)
    profiled, latest = activity.marked("profiled", 0), last_message(read_index(home))
    if profiled != latest or upkeep.notes_read:
        from wellworn.journal.profiles import refresh_profiles

        everywhere = bool(upkeep.notes_read)
        refresh_profiles(home, everywhere, after_message=0 if everywhere or profiled > latest else profiled)
        activity.mark("profiled", latest)
    if activity.marked(VAULT_EDITED) or activity.marked(VAULT_CHANGING) is not None:
        from wellworn.vault.store import Vault

        ticket = activity.owe(VAULT_EDITED)
        Vault(home).commit_hand_edits()
        activity.settle(VAULT_EDITED, ticket)
    wipe_erased_entries(home)
    return {
        "files_read": upkeep.files_read,
        "bytes_read": upkeep.bytes_read,
        "messages_added": upkeep.messages_added,
        "notes_read": upkeep.notes_read,
        "passages_embedded": embed_all(home, progress) if embed else 0,
    }


def jobs() -> dict[str, Callable[[Home], object]]:
    """In order. Each decides for itself whether it is due."""
    from wellworn.journal import annotations, chronicle, derived, folding, links, reviewer, sync

    return {
        "index": lambda home: index_everything(
            home, (), rebuild=False, embed=False, parallel=False, progress=no_progress
        ),
        "commits": lambda home: Upkeep(home).commits(),
        "forgetting": derived.forget_derived,
        "timeline": chronicle.write_timeline,
        "reviewer": reviewer.review_conversations,
        "annotations": annotations.fold_annotations,
        "folding": folding.fold_logs,
        "links": links.link_entries,
        "sync": sync.sync_if_due,
        "embedding": lambda home: embed_all(home, no_progress, in_background=True),
    }


def sweep(home: Home) -> dict[str, str] | None:
    """Run every job, again if asked meanwhile. Returns the failures by job, or None if a sweep is running."""
    failures: dict[str, str] | None = None
    # The request is looked for once more after the lock is gone, or one made just then would be missed.
    while failures is None or is_sweep_wanted(home):
        try:
            with Lock(home, "sweep", patience_ms=100):
                claim_sweep_request(home)
                failures = {name: failure for name, job in jobs().items() if (failure := _run(home, name, job))}
        except BusyError:
            break
    return failures


def _run(home: Home, name: str, job: Callable[[Home], object]) -> str | None:
    """One job's failure is reported, and never stops the others."""
    failure = None
    try:
        try:
            job(home)
        except DAMAGE:
            repair(home)
            job(home)
    except (BusyError, ModelError):  # a model reports its own failures
        return None
    except Exception as error:
        cause = error if isinstance(error, (WellwornError, *UNWRITABLE)) else type(error).__name__
        failure = f"The sweep's {name} job failed: {cause}"
    with suppress(*UNWRITABLE):
        Activity(home).report(f"sweep {name}", failure)
    return failure
