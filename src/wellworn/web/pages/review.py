"""Looking over the memory as a whole: topics, the audit, and what agents were told."""

from datetime import date
from typing import Any

from starlette.responses import Response

from wellworn.base import jsontext
from wellworn.web import charts
from wellworn.web.pages.visit import Visit

_LOG_PAGE = 25


def topics(visit: Visit) -> Response:
    found, is_coming = visit.request.app.state.topics.latest()
    mondays = [date.fromisoformat(week) for topic in found or () for week in topic["weeks"]]
    weeks = charts.weeks_until(max(mondays, default=date.today()), min(mondays, default=None))
    return _again_if(is_coming, visit.page("topics", topics=found, weeks=weeks))


def audit(visit: Visit) -> Response:
    report, is_coming = visit.request.app.state.audit.latest()
    # An entry may have been forgotten since the report was made.
    listed = visit.memory.reading(lambda scope: scope.db.execute("SELECT json_group_array(id) FROM notes").get)
    ids = set(jsontext.loads(listed))
    report = report and {name: _still_there(part, ids) for name, part in report.items()}
    return _again_if(is_coming, visit.page("audit", report=report))


def log(visit: Visit) -> Response:
    skipped = visit.number("from")
    told = visit.memory.log(skipped + _LOG_PAGE + 1, visit.text("session"))[skipped:]
    return visit.page("log", size=_LOG_PAGE, injections=told)


def _still_there(part: Any, ids: set[str]) -> Any:
    return [each for each in part if "id" not in each or each["id"] in ids] if isinstance(part, list) else part


def _again_if(is_coming: bool, response: Response) -> Response:
    if is_coming:
        response.headers["refresh"] = "2"
    return response
