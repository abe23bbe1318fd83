"""What background work may show a model.

That is nothing excluded, paused, forgotten or private to an agent, and one circle at a time. Each confined
project is a circle of its own, named after it; all the other projects make up the open one.
"""

from collections.abc import Collection, Iterable

from wellworn.archive.forgetting import condemned_sessions
from wellworn.base.activity import Activity
from wellworn.base.database import listed
from wellworn.base.home import Home
from wellworn.recall.index import read_index
from wellworn.recall.scope import Scope, Viewer

OPEN = ""


def everything_shared(home: Home, folder: str | None = None) -> Scope:
    """Every circle as of now, or only those seen from `folder`. Whoever reads through it keeps them apart."""
    scope = Scope(home, read_index(home), Activity(home), Viewer(folder=folder, keeper=folder is None))
    scope.leave_out(list(condemned_sessions(scope.db).values()))
    return scope.narrow(notes="source = 'entry' AND owner ISNULL")


def entries_in(home: Home, circle: str) -> Scope:
    scope = everything_shared(home)
    if circle != OPEN:
        return scope.narrow("0", notes="json_array_length(projects) = 1 AND projects ->> 0 = :circle", circle=circle)
    is_open = "NOT EXISTS (SELECT 1 FROM json_each(projects) WHERE value IN (SELECT value FROM json_each(:confined)))"
    return scope.narrow("0", notes=is_open, confined=listed(scope.confined))


def circle_of(scope: Scope, projects: Iterable[str | None]) -> str | None:
    """None if these projects must not meet."""
    circles = {project if project and project in scope.confined else OPEN for project in projects} or {OPEN}
    return circles.pop() if len(circles) == 1 else None


def projects_of(scope: Scope, sessions: Collection[str]) -> dict[str, str | None]:
    """The project of each of these sessions that may be shown."""
    query = f"SELECT id, project FROM sessions WHERE id IN (SELECT value FROM json_each(:ids)) AND {scope.sessions}"
    return dict(scope.db.execute(query, scope.parameters | {"ids": listed(sessions)}))


def circle_of_sessions(scope: Scope, sessions: Collection[str]) -> str | None:
    """None unless all of them may be shown, and together. Asked again after a call, since one takes a while."""
    projects = projects_of(scope, sessions)
    return circle_of(scope, projects.values()) if projects.keys() == set(sessions) else None
