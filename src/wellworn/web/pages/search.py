"""Search."""

from typing import Any

from starlette.responses import Response

from wellworn.archive.store import KINDS
from wellworn.base.database import column
from wellworn.base.errors import WellwornError
from wellworn.base.terms import terms
from wellworn.recall import wording
from wellworn.recall.passages import best_part
from wellworn.recall.scope import Scope
from wellworn.vault.layout import TYPES
from wellworn.web import markup
from wellworn.web.completion import completed
from wellworn.web.pages.visit import Visit

_PAGE, _MOST = 10, 80
_QUOTED = 280


def search(visit: Visit) -> Response:
    def read(scope: Scope) -> tuple[str, dict[str, Any]]:
        hosts = column(scope.db, f"SELECT DISTINCT host FROM sessions WHERE {scope.sessions}", scope.parameters)
        choices = {"projects": _projects(scope), "hosts": sorted(hosts), "kinds": KINDS, "types": (*TYPES, "document")}
        return completed(scope.db, visit.text("q"), scope.home.now()), choices

    query, choices = visit.memory.reading(read)
    limit, hits, problem = min(visit.number("limit") or _PAGE, _MOST), [], None
    filters = visit.given("project", "kind", "type", "substrate", "host", "since", "until", "file")
    # Between keystrokes, words alone answer sooner. The browser asks again when the typing stops.
    is_typing = bool(visit.text("typing"))
    try:
        hits = visit.memory.search(query, limit, keyword=is_typing, **filters) if query.strip() else []
    except WellwornError as error:
        problem = str(error)
    wanted = dict.fromkeys(terms(query), 1.0)
    for hit in hits:
        hit.text = best_part(
            markup.bare(hit.text) if hit.kind not in ("command", "error") else hit.text, wanted, _QUOTED
        )
    more = 2 * limit if len(hits) == limit < _MOST else None
    found = {"hits": hits, "wanted": wanted, "more": more, "problem": problem}
    return visit.page("search", 400 if problem else 200, wording=wording, **found, **choices)


def _projects(scope: Scope) -> list[str]:
    query = """
        SELECT DISTINCT project FROM sessions WHERE project NOT NULL
        UNION SELECT value FROM (SELECT DISTINCT projects FROM notes), json_each(projects)"""
    return sorted(set(column(scope.db, query)) - scope.hidden, key=str.casefold)
