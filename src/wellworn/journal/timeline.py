"""Reading the timeline: a day's entry where there is one, and otherwise its conversation titles and commits."""

from collections.abc import Iterator
from typing import Any

from wellworn.archive.projects import project_named
from wellworn.base.database import column, rows
from wellworn.base.dates import DAY, Span, day_around, find_span, local_day, parse_span
from wellworn.base.terms import terms
from wellworn.base.text import clip, one_line
from wellworn.recall.index import POSITION_BITS, SAID
from wellworn.recall.query import phrase
from wellworn.recall.scope import Scope
from wellworn.recall.search import apply_filters
from wellworn.transcripts.model import COMMITS
from wellworn.vault.entry import digest

_MOST_TITLES = 5

Place = tuple[str, str]  # a local day and a project


def entry_id(day: str, project: str) -> str:
    return digest(f"timeline {day} {project}")


def source_mark(id: str) -> str:
    """The mark that holds the signature of what a day was last written from."""
    return f"source of {id}"


def routine_mark(day: str, project: str) -> str:
    """The mark that holds the time up to which a model found the day not worth a line."""
    return f"routine {entry_id(day, project)}"


def lines_of(body: str) -> list[str]:
    return [line.strip().removeprefix("- ").removeprefix("* ") for line in body.splitlines() if line.strip()]


def days(
    scope: Scope,
    query: str = "",
    project: str | None = None,
    since: str | None = None,
    until: str | None = None,
    limit: int = 30,
) -> list[dict[str, Any]]:
    """Latest first, one for each day and project. `query` holds words, a date or both.

    Each has `day`, `project`, `lines`, the `id` of its entry if it has one, and how many `more` lines were left out.
    """
    now = scope.home.now()
    named, words = find_span(query, now)
    start, end = named or (0, now + 366 * DAY)
    start = max(start, parse_span(since, now)[0]) if since else start
    end = min(end, parse_span(until, now)[1]) if until else end
    wanted = set(terms(words))
    if start >= end or (words.strip() and not wanted):
        return []
    # Whole days, whatever the hour at which `30d` begins.
    start = day_around(max(start, 366 * DAY))[0]
    apply_filters(scope, project=project and project_named(scope.db, project))

    written: dict[Place, tuple[str, list[str]]] = {}
    for place, first, said in _entries(scope, (start, end), wanted):
        written.setdefault(place, (first, []))[1].extend(said)
    titled = _titles(scope, (start, end), wanted, limit)
    found = []
    for day, name in sorted(sorted(written.keys() | titled.keys()), key=lambda place: place[0], reverse=True)[:limit]:
        id, lines = written.get((day, name)) or (None, titled[day, name])
        shown = lines if id else lines[:_MOST_TITLES]
        found.append({"day": day, "project": name or None, "lines": shown, "id": id, "more": len(lines) - len(shown)})
    return found


def _entries(scope: Scope, span: Span, wanted: set[str]) -> Iterator[tuple[Place, str, list[str]]]:
    query = f"""
        SELECT id, title, unixepoch(properties ->> 'created'), ifnull(projects ->> 0, ''), text FROM notes
        WHERE type = 'timeline' AND {scope.notes} ORDER BY time"""
    first, last = local_day(span[0]), local_day(span[1] - 1)
    for id, title, created, project, body in rows(scope.db, query, scope.parameters):
        # The title keeps its day in another time zone; an entry written by hand may only have its time.
        day = title[:10] if id == entry_id(title[:10], project) else local_day(created)
        if first <= day <= last and (not wanted or wanted <= set(terms(f"{project} {body or title}"))):
            yield (day, project), id, lines_of(body or title)


def _titles(scope: Scope, span: Span, wanted: set[str], limit: int) -> dict[Place, list[str]]:
    """Of at least the `limit` latest days. Only a search looks into days that a model found routine."""
    query = f"""
        SELECT no, host, ifnull(project, ''), title, started, ended FROM sessions
        WHERE parent ISNULL AND title NOT NULL AND ended >= :start AND started < :end AND {scope.sessions}
            {f"AND no IN (SELECT rowid >> {POSITION_BITS} FROM {SAID}(:wanted))" if wanted else ""}
        ORDER BY ended DESC"""
    parameters = scope.parameters | {"start": span[0], "end": span[1], "wanted": " ".join(map(phrase, wanted))}
    found: dict[Place, dict[str, float]] = {}
    reached = ""
    for no, host, project, title, started, ended in rows(scope.db, query, parameters):
        if local_day(ended) != reached:
            reached = local_day(ended)
            if len(found) >= limit and sum(day > reached for day, _ in found) >= limit:
                break
        if host == COMMITS:
            commits = scope.db.execute("SELECT time, text FROM messages WHERE session = ?", (no,))
            happenings = [(time, clip(one_line(text.partition("\n")[0]), 160)) for time, text in commits]
        elif not wanted <= set(terms(title)):
            continue
        elif local_day(started) == reached:
            happenings = [(started, title)]
        else:
            # Every time zone's day begins on a quarter of an hour.
            quarters = "SELECT min(time) FROM messages WHERE session = ? GROUP BY CAST(time / 900 AS INTEGER)"
            happenings = [(time, title) for time in column(scope.db, quarters, (no,))]
        for time, line in happenings:
            day = local_day(time)
            is_wanted = (
                wanted <= set(terms(line)) if wanted else time > scope.activity.marked(routine_mark(day, project), 0)
            )
            if is_wanted and span[0] <= time < span[1]:
                found.setdefault((day, project), {}).setdefault(line, time)
    return {place: sorted(lines, key=lines.__getitem__) for place, lines in found.items()}
