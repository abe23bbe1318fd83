"""Writing the timeline. A day is written whole from its conversations and commits, and anew when they change."""

from contextlib import suppress
from functools import partial
from typing import NamedTuple

from msgspec import Struct, structs

from wellworn.base.database import column, listed, rows
from wellworn.base.dates import Span, day_around, local_day, parse_span
from wellworn.base.errors import WellwornError
from wellworn.base.home import Home
from wellworn.base.text import clip, one_line
from wellworn.journal import material, sight
from wellworn.journal.pacing import IDLE, in_turn, model_on_duty
from wellworn.journal.prompting import prompt
from wellworn.journal.timeline import entry_id, lines_of, routine_mark, source_mark
from wellworn.models.asking import Model
from wellworn.recall.scope import Scope
from wellworn.recall.upkeep import Upkeep
from wellworn.vault.entry import Entry, digest, with_defaults
from wellworn.vault.layout import LINES_A_DAY
from wellworn.vault.store import Vault

_MOST_DAYS = 20
_ROOM_FOR_A_PROMPT = 600
_ROOM_FOR_A_DAY = 16_000


class DayLines(Struct):
    day: str
    lines: list[str]


class Chronicle(Struct):
    days: list[DayLines]


class Day(NamedTuple):
    """One project's work on one local day."""

    day: str
    project: str
    sessions: list[str]
    latest: float
    messages: int
    prompts: int  # and commits

    @property
    def id(self) -> str:
        return entry_id(self.day, self.project)

    @property
    def signature(self) -> str:
        return digest(f"{self.messages} {sorted(self.sessions)}")

    @property
    def room(self) -> int:
        """At most how much of a call it takes, known without reading any text."""
        return min(_ROOM_FOR_A_PROMPT * (self.prompts + len(self.sessions)), _ROOM_FOR_A_DAY)


def write_timeline(home: Home) -> int:
    """The days since the model was picked on which work has come to rest. Returns the number of calls."""
    if not (duty := model_on_duty(home, "timeline")):
        return 0
    model, since = duty
    span = day_around(since)[0], float("inf")
    due = [day for day in unwritten_days(sight.everything_shared(home), span) if day.latest <= home.now() - IDLE]
    return in_turn(home, {f"timeline {days[0].id}": partial(write_days, home, model, days) for days in batches(due)})


def unwritten_days(scope: Scope, span: Span) -> list[Day]:
    """Those that were never written, or have changed since. `span` must hold whole days."""
    # Every time zone's day begins on a quarter of an hour.
    query = f"""
        SELECT project, id, max(time), count(*), sum(role = 'user') FROM sessions JOIN messages ON session = sessions.no
        WHERE parent ISNULL AND project NOT NULL AND title NOT NULL AND ended >= :start AND started < :end
            AND {scope.sessions} AND {material.IS_WORK}
            AND time >= :start AND time < :end AND time > 0 AND kind != 'harness' AND agent ISNULL
        GROUP BY session, CAST(time / 900 AS INTEGER) ORDER BY 3"""
    days: dict[tuple[str, str], Day] = {}
    parameters = scope.parameters | {"start": span[0], "end": span[1]}
    for project, session, time, messages, prompts in rows(scope.db, query, parameters):
        place = local_day(time), project
        day = days.get(place) or Day(*place, [], 0, 0, 0)
        sessions = day.sessions if session in day.sessions else [*day.sessions, session]
        days[place] = Day(*place, sessions, time, day.messages + messages, day.prompts + prompts)
    return [day for day in days.values() if scope.activity.marked(source_mark(day.id)) != day.signature]


def batches(days: list[Day]) -> list[list[Day]]:
    """What each call writes: some days of one project."""
    by_project: dict[str, list[Day]] = {}
    for day in days:
        by_project.setdefault(day.project, []).append(day)
    least = material.ROOM // _MOST_DAYS
    return [run for own in by_project.values() for run in material.packed(own, lambda day: max(day.room, least))]


def write_days(home: Home, model: Model, days: list[Day]) -> None:
    scope, vault = sight.everything_shared(home), Vault(home)
    sections, due = [], []
    for day in days:
        before = _entry(scope, vault, day)
        elsewhere = _sessions_elsewhere(scope, before)
        if before and not elsewhere and digest(before.body) != scope.activity.marked(f"body of {day.id}"):
            scope.activity.mark(source_mark(day.id), day.signature)  # someone has edited it, and it is theirs now
        elif _is_in_sight(scope, [day]):
            sections.append(_section(scope, day, before.body if before and elsewhere else ""))
            due.append((day, before, elsewhere))
    if not due:
        return
    reply = model.ask(prompt("timeline"), "\n\n".join(sections), Chronicle)
    written = {each.day.strip()[:10]: each.lines for each in reply.days}
    paths = []
    with vault.changing("Write the timeline"):
        if not _is_in_sight(sight.everything_shared(home), [day for day, _, _ in due]):
            return
        for day, before, elsewhere in due:
            lines = [clip(line, 300) for line in lines_of("\n".join(map(one_line, written.get(day.day, []))))]
            body = "\n".join(f"- {line}" for line in lines[:LINES_A_DAY])
            with suppress(WellwornError, FileNotFoundError):  # it was edited or removed just now
                if after := _store(vault, day, before, body, elsewhere):
                    paths.append(after.path)
                    scope.activity.mark(f"body of {day.id}", digest(after.body))
                scope.activity.mark(routine_mark(day.day, day.project), None if body else day.latest)
                scope.activity.mark(source_mark(day.id), day.signature)
    Upkeep(home).written(paths)


def _is_in_sight(scope: Scope, days: list[Day]) -> bool:
    sessions = {session for day in days for session in day.sessions}
    return sight.projects_of(scope, sessions) == dict.fromkeys(sessions, days[0].project)


def _entry(scope: Scope, vault: Vault, day: Day) -> Entry | None:
    for path in column(scope.db, "SELECT path FROM notes WHERE id = ?", (day.id,)):
        with suppress(FileNotFoundError):
            return vault.read(path)
    return None


def _sessions_elsewhere(scope: Scope, entry: Entry | None) -> list[str]:
    """Another machine's share of the day, of which only the entry's lines can tell."""
    query = """
        SELECT value FROM json_each(?)
        WHERE value NOT IN (SELECT id FROM sessions) AND value NOT IN (SELECT name FROM forgotten)"""
    cited = entry.evidence if entry and not entry.owner else []
    elsewhere = column(scope.db, query, (listed(cited),))
    is_tainted = column(scope.db, "SELECT 1 FROM json_each(?) JOIN forgotten ON name = value", (listed(cited),))
    return [] if is_tainted else elsewhere


def _section(scope: Scope, day: Day, from_elsewhere: str) -> str:
    span = parse_span(day.day, day.latest)
    outlines = [material.quoted("Lines from another machine", from_elsewhere)] * bool(from_elsewhere)
    for session in day.sessions[-_ROOM_FOR_A_DAY // 200 :]:
        turns = material.conversation(scope, session, span).turns
        share = (1 + sum(turn.speaker in ("user", "commit") for turn in turns)) / (day.prompts + len(day.sessions))
        outlines.append(f"## Session\n{material.outline(turns, int(day.room * share))}")
    return material.section(one_line(f"{day.day} in {day.project}"), outlines)


def _store(vault: Vault, day: Day, before: Entry | None, body: str, elsewhere: list[str]) -> Entry | None:
    if before and body:
        return vault.update(before, structs.replace(before, body=body, evidence=elsewhere + day.sessions))
    if body:
        entry = Entry(
            id=day.id, type="timeline", title=f"{day.day} {day.project}", projects=[day.project], body=body,
            evidence=day.sessions, author="timeline", created=int(day.latest),
        )  # fmt: skip
        return vault.create(with_defaults(entry))
    if before and not elsewhere and vault.read(before.path).version == before.version:
        vault.remove(before.path)
        return before
    return None
