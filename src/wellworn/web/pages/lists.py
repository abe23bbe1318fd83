"""The front page, projects, and the lists of everything."""

from collections import Counter, defaultdict
from datetime import date, timedelta
from typing import Any

from starlette.responses import Response

from wellworn.base.database import records
from wellworn.base.errors import NotFoundError
from wellworn.recall import lookup
from wellworn.recall.scope import STATE, Scope
from wellworn.recall.search import apply_filters
from wellworn.vault.layout import TYPES
from wellworn.web import charts, markup
from wellworn.web.links import Names
from wellworn.web.pages.timeline import CONVERSATIONS, busy_days
from wellworn.web.pages.visit import Visit

PAGE = 40
_LATEST = 8
_LONGEST_PICTURED = timedelta(weeks=104)


def front(visit: Visit) -> Response:
    def read(scope: Scope) -> dict[str, Any]:
        scope.narrow(notes=f"{STATE} != 'archived'")
        totals = f"""
            SELECT count(*) AS conversations, count(DISTINCT project) AS projects,
                (SELECT count(*) FROM notes WHERE source = 'entry' AND {scope.notes}) AS entries
            FROM sessions WHERE {CONVERSATIONS} AND {scope.sessions}"""
        return {
            "totals": records(scope.db, totals, scope.parameters)[0],
            "conversations": lookup.sessions(scope, _LATEST + 2),
            # Profiles and the timeline are rewritten every day, and would crowd the rest out.
            "entries": lookup.entries(scope.narrow(notes="type NOT IN ('profile', 'timeline')"), _LATEST, bodies=True),
        }

    return visit.page("front", **visit.memory.reading(read))


def entries(visit: Visit) -> Response:
    def read(scope: Scope) -> dict[str, Any]:
        apply_filters(scope, listing=True, archived=bool(visit.text("archived")), **visit.given("project"))
        if tag := visit.text("tag"):
            scope.narrow(notes="EXISTS (SELECT 1 FROM json_each(properties, '$.tags') WHERE value = :tag)", tag=tag)
        query = f"SELECT type, count(*) FROM notes WHERE source = 'entry' AND {scope.notes} GROUP BY type"
        counts = dict(scope.db.execute(query, scope.parameters))
        if type := visit.text("type"):
            scope.narrow(notes="type = :type", type=type)
        page = f"""no IN (
            SELECT no FROM notes WHERE source = 'entry' AND {scope.notes}
            ORDER BY time DESC, no DESC LIMIT {PAGE + 1} OFFSET :skipped)"""
        return {
            "types": {type: counts[type] for type in TYPES if type in counts},
            "entries": lookup.entries(scope.narrow(notes=page, skipped=visit.number("from")), bodies=True),
        }

    return visit.page("entries", size=PAGE, **visit.memory.reading(read))


def conversations(visit: Visit) -> Response:
    def read(scope: Scope) -> list[dict[str, Any]]:
        apply_filters(scope, **visit.given("project", "since", "until"))
        page = f"""no IN (
            SELECT no FROM sessions WHERE {CONVERSATIONS} AND {scope.sessions}
            ORDER BY ended DESC LIMIT {PAGE + 1} OFFSET :skipped)"""
        return lookup.sessions(scope.narrow(page, skipped=visit.number("from")), -1)

    return visit.page("conversations", size=PAGE, conversations=visit.memory.reading(read))


def projects(visit: Visit) -> Response:
    def read(scope: Scope) -> dict[str, Any]:
        query = f"""
            SELECT project, date(ended, 'unixepoch', 'localtime', '-6 days', 'weekday 1'), count(*) FROM sessions
            WHERE project NOT NULL AND {CONVERSATIONS} AND {scope.sessions} GROUP BY 1, 2"""
        weekly: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for name, week, count in scope.db.execute(query, scope.parameters):
            weekly[name][week] = count
        first = min((date.fromisoformat(min(weeks)) for weeks in weekly.values()), default=date.today())
        return {
            "projects": [project | {"weeks": weekly[project["name"]]} for project in known_projects(scope)],
            "weeks": charts.weeks_until(
                date.today(), max(first - timedelta(weeks=1), date.today() - _LONGEST_PICTURED)
            ),
        }

    return visit.page("projects", **visit.memory.reading(read))


def project(visit: Visit) -> Response:
    def read(scope: Scope) -> dict[str, Any]:
        if not (about := next((each for each in known_projects(scope) if each["name"] == visit.name), None)):
            raise NotFoundError(f"There is no project {visit.name!r}.")
        apply_filters(scope, project=visit.name, listing=True)

        def latest(types: str, limit: int) -> list[dict[str, Any]]:
            apart = apply_filters(
                Scope(scope.home, scope.db, scope.activity, scope.viewer), project=visit.name, listing=True
            )
            return lookup.entries(apart.narrow(notes=f"type {types}"), limit, bodies=True)

        profile = next((entry for entry in latest("= 'profile'", 3) if entry["state"] == "active"), None)
        return {
            "project": about,
            "profile": profile and profile | {"html": markup.entry_html(profile["body"], Names(scope).id_of)},
            "rules": latest("IN ('rule', 'failure')", _LATEST),
            "entries": latest("NOT IN ('rule', 'failure', 'profile', 'timeline')", _LATEST),
            "conversations": lookup.sessions(scope, _LATEST + 2),
            "calendar": charts.calendar(busy_days(scope), date.today()),
        }

    return visit.page("project", **visit.memory.reading(read))


def known_projects(scope: Scope) -> list[dict[str, Any]]:
    """The one last worked in first."""
    query = f"""
        SELECT name, sum(talk) AS conversations, sum(1 - talk) AS entries,
            coalesce(max(iif(talk, time, NULL)), max(time)) AS latest
        FROM (
            SELECT project AS name, 1 AS talk, ended AS time FROM sessions
            WHERE project NOT NULL AND {CONVERSATIONS} AND {scope.sessions}
            UNION ALL SELECT value, 0, time FROM notes, json_each(projects)
            WHERE source = 'entry' AND {scope.visible_notes}
        ) GROUP BY name ORDER BY latest DESC"""
    return records(scope.db, query, scope.parameters)
