"""The timeline, under a calendar of the year."""

from collections import Counter
from datetime import date, timedelta
from typing import Any

from starlette.responses import Response

from wellworn.base.dates import parse_span
from wellworn.journal.timeline import days
from wellworn.recall.scope import Scope
from wellworn.transcripts.model import COMMITS
from wellworn.web import charts
from wellworn.web.pages.visit import Visit

CONVERSATIONS = f"parent ISNULL AND title NOT NULL AND host != '{COMMITS}'"
_PAGE = 30


def timeline(visit: Visit) -> Response:
    def read(scope: Scope) -> dict[str, Any]:
        until, today = visit.text("until") or None, date.today()
        listed = days(scope, until=until, limit=_PAGE + 1, **visit.given("project"))
        earlier = None
        if len(listed) > _PAGE:
            # A page ends with a whole day.
            last = listed[-1]["day"]
            listed = [each for each in listed if each["day"] > last]
            listed = listed or days(scope, since=last, until=last, limit=1000, **visit.given("project"))
            earlier = date.fromisoformat(listed[-1]["day"]) - timedelta(1)
        picked = min(date.fromtimestamp(parse_span(until, scope.home.now())[1] - 1), today) if until else today
        year = timedelta(weeks=charts.WEEKS_IN_CALENDAR - 1)
        end = today - (today - picked) // year * year
        return {"days": listed, "earlier": earlier, "calendar": charts.calendar(busy_days(scope), end)}

    return visit.page("timeline", **visit.memory.reading(read))


def busy_days(scope: Scope) -> Counter[str]:
    """For each local day, how many conversations began or ended on it."""
    query = f"""
        WITH spans AS (
            SELECT date(started, 'unixepoch', 'localtime') AS first, date(ended, 'unixepoch', 'localtime') AS last
            FROM sessions WHERE {CONVERSATIONS} AND {scope.sessions}
        ) SELECT first FROM spans UNION ALL SELECT last FROM spans WHERE last != first"""
    return Counter(day for (day,) in scope.db.execute(query, scope.parameters))
