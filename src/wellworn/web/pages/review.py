"""Looking over the memory as a whole: topics, the audit, and what agents were told."""

from collections.abc import Hashable
from datetime import date
from typing import Any

from starlette.responses import Response

from wellworn.base.database import column
from wellworn.memory import Memory
from wellworn.recall.scope import Scope
from wellworn.web import charts
from wellworn.web.background import Kept
from wellworn.web.pages.visit import Visit

_LOG_PAGE = 25


class Review:
    """Topics and the audit take too long for a request, so each page shows the latest that was made."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._topics, self._audit = Kept(lambda: memory.topics()), Kept(memory.audit)

    def warm_up(self) -> None:
        for kept in (self._audit, self._topics):
            kept.prepare(self._memory.reading(_edition))

    def topics(self, visit: Visit) -> Response:
        topics = self._topics.get(self._memory.reading(_edition))
        mondays = [date.fromisoformat(str(week)) for topic in topics or () for week in topic["weeks"]]
        weeks = charts.weeks_until(max(mondays, default=date.today()), min(mondays, default=None))
        return _again_if(topics is None or self._topics.is_overdue, visit.page("topics", topics=topics, weeks=weeks))

    def audit(self, visit: Visit) -> Response:
        edition, ids = self._memory.reading(
            lambda scope: (_edition(scope), set(column(scope.db, "SELECT id FROM notes")))
        )
        report = self._audit.get(edition)
        report = report and {name: _still_there(part, ids) for name, part in report.items()}
        return _again_if(report is None or self._audit.is_overdue, visit.page("audit", report=report))


def log(visit: Visit) -> Response:
    skipped = visit.number("from")
    told = visit.memory.log(skipped + _LOG_PAGE + 1, visit.text("session"))[skipped:]
    return visit.page("log", size=_LOG_PAGE, injections=told)


def _edition(scope: Scope) -> Hashable:
    """Changes when something is forgotten, paused or excluded, and so must not be shown even once more."""
    return scope.parameters["hidden"], scope.parameters["absent"], *column(scope.db, "SELECT count(*) FROM forgotten")


def _still_there(part: Any, ids: set[str]) -> Any:
    return [each for each in part if "id" not in each or each["id"] in ids] if isinstance(part, list) else part


def _again_if(is_coming: bool, response: Response) -> Response:
    if is_coming:
        response.headers["refresh"] = "2"
    return response
