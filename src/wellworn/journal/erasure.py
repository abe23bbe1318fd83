"""Forgetting and pausing, across every store."""

from typing import Any

from wellworn.archive import forgetting, store
from wellworn.archive.projects import project_named
from wellworn.base.activity import SESSIONS_ERASED, Activity
from wellworn.base.database import PATIENT_MS, column, listed
from wellworn.base.errors import NotFoundError, WellwornError
from wellworn.base.home import Home
from wellworn.journal.traces import wipe_erased_sessions
from wellworn.journal.writing import Writing
from wellworn.recall import lookup
from wellworn.recall.scope import Scope
from wellworn.recall.upkeep import Upkeep

_WHOLE_ID = 32


def erase(scope: Scope, given: str | None, project: str | None, dry_run: bool) -> dict[str, Any]:
    kind, id = _subject(scope, given, project)
    if kind == "note":
        hit = lookup.note_with_id(scope, id)
        if hit.source != "entry":
            raise WellwornError(f"{hit.title!r} is one of your own documents, which Wellworn only reads.")
        if not dry_run:
            Writing(scope).forget(id)
        return {"forgotten": "entry", "id": id, "title": hit.title, "sessions": [], "cited_by": []}
    _check_not_a_guest(scope)
    names = forgetting.names_of_project(scope.db, id) if kind == "project" else [id]
    query = "SELECT id, title FROM sessions WHERE id IN (SELECT value FROM json_each(?))"
    sessions = dict(scope.db.execute(query, (listed(store.with_subagents(scope.db, names)),)))
    report = {"forgotten": kind, "id": id, "title": sessions.get(id) or id, "sessions": list(sessions)}
    report["cited_by"] = _citing(scope, list(sessions))
    if not dry_run:
        forget_sessions(scope.home, names)
    return report


def session_to_pause(scope: Scope, given: str) -> str:
    """A whole id is taken on trust, since a conversation can be paused before any of it is stored."""
    _check_not_a_guest(scope)
    scope.show_fenced_sessions()
    try:
        kind, id = lookup.identify(scope, given)
    except NotFoundError:
        if len(given) < _WHOLE_ID:
            raise
        return given
    if kind != "session":
        raise WellwornError(f"{given} is not a conversation. See their ids with: wellworn sessions")
    return id


def pause(home: Home, session: str) -> None:
    """From the first line on, the conversation is hidden; whoever next holds the archive finishes the rest."""
    Activity(home).pause(session)
    forget_sessions(home, [])


def forget_sessions(home: Home, names: list[str], patience_ms: int = PATIENT_MS) -> None:
    Activity(home).owe(SESSIONS_ERASED)  # the timeline may tell of one that only another machine has stored
    Upkeep(home, patience_ms).forget(names)
    wipe_erased_sessions(home)


def _check_not_a_guest(scope: Scope) -> None:
    if scope.viewer.guest:
        raise WellwornError("A guest cannot forget or pause conversations.")


def _subject(scope: Scope, given: str | None, project: str | None) -> tuple[str, str]:
    if bool(given) == bool(project):
        raise WellwornError("Name one thing to forget: an id, or a project with --project.")
    name = project_named(scope.db, project or given or "")
    is_project = bool(column(scope.db, "SELECT 1 FROM projects WHERE name = ?", (name,)))
    if project and not is_project:
        raise NotFoundError(f"There is no project {project!r}. See the names with: wellworn sessions")
    # A name such as `cafe` is also the start of an id, and the whole name is the likelier meaning.
    if is_project:
        return "project", name
    scope.show_fenced_sessions()
    kind, id = lookup.identify(scope, given or "")
    if kind == "message":
        ((_, session),) = store.messages_starting(scope.db, id)
        raise WellwornError(f"{given} is one message. To forget its conversation: wellworn forget {session}")
    return kind, id


def _citing(scope: Scope, sessions: list[str]) -> list[dict[str, str]]:
    """Entries whose evidence names one of these sessions, or a message in one. Timeline days are erased instead."""
    citing = []
    for entry in lookup.entries(scope):
        for item in entry["evidence"] if entry["type"] != "timeline" else ():
            name = item.rpartition(":")[2]
            cited = [session for _, session in store.messages_starting(scope.db, name)]
            if len(name) >= 8 and any(session.startswith(name) or session in cited for session in sessions):
                citing.append({key: entry[key] for key in ("id", "title", "path")})
                break
    return citing
