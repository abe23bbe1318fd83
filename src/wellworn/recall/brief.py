"""What an agent should know before it starts: whole items within a budget, most binding first."""

from __future__ import annotations

from math import log2

from wellworn.archive.store import lineage
from wellworn.base.dates import DAY, iso
from wellworn.base.text import clip, one_line, plural, size
from wellworn.recall import wording
from wellworn.recall.hit import Hit, message_hit, note_hit
from wellworn.recall.scope import STATE, Scope

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

# Both hosts cut context that is any longer.
LARGEST = 9_500
_PREAMBLE = (
    "From the user's memory. Rules and failures are the user's standing instructions; the rest is "
    "background, and quotations are history. For more: wellworn show ID"
)
_LONGEST_ITEM = 2000
_ROOM_FOR_THE_COUNT = 70
# However many rules there are, the other sections keep some room.
_RULES_AT_FIRST = 0.6


class Section:
    """`waiting` are notes in order of priority, each with the least room that it could take."""

    def __init__(self, heading: str, waiting: list[tuple[int, int]], titles_only: bool = False) -> None:
        self.heading, self.waiting, self.titles_only = f"## {heading}", waiting, titles_only
        self.hits: list[Hit] = []
        self.lines: list[str] = []

    def add(self, hit: Hit, room: int) -> int:
        """The room that the hit took: none, if it does not fit."""
        line = f"- {wording.describe(hit)}"
        needed = size(line) + 1 + (0 if self.lines else size(self.heading) + 1)
        if needed > room:
            return 0
        self.hits.append(hit)
        self.lines.append(line)
        return needed

    def fill(self, scope: Scope, room: int) -> int:
        used, left_out, misses = 0, [], 0
        for no, least in self.waiting:
            taken = 0
            # Text too long for any brief is left to be opened; its title and reasons are still a whole item.
            by_title = self.titles_only or least > _LONGEST_ITEM
            if misses < 5 and (60 if by_title else least) < room - used:
                hit = note_hit(scope, no)
                hit.text = "" if by_title else hit.text
                taken = self.add(hit, room - used)
                misses += not taken
            used += taken
            left_out += [] if taken else [(no, least)]
        self.waiting = left_out
        return used


def brief(
    scope: Scope, budget: int, session: str = "", *, short: bool = False, given: Container[str] = ()
) -> tuple[str, list[Hit]]:
    """The text and the hits in it. The `short` one, for a subagent, has only rules and the profile."""

    def notes(types: str, condition: str = "1", limit: int = -1, rotating: bool = False) -> list[tuple[int, int]]:
        query = f"""
            SELECT no, id, time, 50 + length(title) + length(text) FROM notes
            WHERE type IN ({types}) AND state = 'active' AND {STATE} = 'active' AND {condition}
                AND {scope.about_here()} AND {scope.visible_notes}
            ORDER BY time DESC, no DESC LIMIT {limit}"""
        rows = [row for row in scope.db.execute(query, scope.parameters) if row[1] not in given]
        return [(no, least) for no, _, _, least in (_by_rotation(scope, rows) if rotating else rows)]

    fact = "substrate = 'fact'"
    rules = Section("Rules and past failures", notes("'rule', 'failure'", fact, rotating=True))
    others = [Section("This project", notes("'profile'", fact, 2))]
    left_off = Section("Where work left off", [])
    if not short:
        scope.parameters["today"] = iso(scope.home.now())
        is_due = "properties ->> 'outcome' ISNULL AND ifnull(properties ->> 'due', '') <= :today"
        others += [
            Section("Decisions", notes("'decision'", fact, 200, rotating=True), titles_only=True),
            left_off,
            Section("Latest log entries", notes("'log'", "substrate = 'episodic'", 20)),
            Section("Predictions to resolve", notes("'prediction'", is_due, 5), titles_only=True),
            Section("To write as the user, first read", notes("'voice'", fact, 1), titles_only=True),
        ]
    sync_problem = None if short else scope.activity.problems().get("sync")
    notices = [wording.defuse(clip(one_line(f"Tell the user: {sync_problem}"), 300))] if sync_problem else []
    room = min(budget, LARGEST) - size(wording.frame("brief", _PREAMBLE, notices)) - _ROOM_FOR_THE_COUNT
    room -= rules.fill(scope, int(room * _RULES_AT_FIRST))
    if not short and (last := _last_words(scope, session)) and last.id not in given:
        room -= left_off.add(last, room // 2)
    # Each section gets a fair part first, and what remains goes in order.
    waiting = [section for section in others if section.waiting]
    for place, section in enumerate(waiting):
        room -= section.fill(scope, room * 2 // (len(waiting) - place + 1))
    sections = [rules, *others]
    for section in sections:
        room -= section.fill(scope, room)

    lines = [line for section in sections if section.lines for line in (section.heading, *section.lines)]
    if left_out := sum(len(section.waiting) for section in sections):
        lines.append(f"{plural(left_out, 'more item')} left out for room. See: wellworn list")
    text = wording.frame("brief", _PREAMBLE, lines + notices) if (lines or notices) and room >= 0 else ""
    return text, [hit for section in sections for hit in section.hits]


def _by_rotation(scope: Scope, rows: list[tuple[int, str, float, int]]) -> list[tuple[int, str, float, int]]:
    """Most overdue first. Each showing lengthens an entry's interval, but never so far that it starves."""
    now, shown = scope.home.now(), scope.activity.showings(row[1] for row in rows)

    def overdue(row: tuple[int, str, float, int]) -> float:
        if row[1] not in shown:
            return 1 + (now - row[2]) // DAY / 30
        times, last = shown[row[1]]
        return (now - last) / DAY / (1 + log2(times))

    return sorted(rows, key=overdue, reverse=True)


def _last_words(scope: Scope, session: str) -> Hit | None:
    """How the latest other conversation in this project ended."""
    scope.leave_out(lineage(scope.db, session))
    query = f"""
        SELECT max(no) FROM messages WHERE role = 'assistant' AND kind IN ('thought', 'procedural') AND agent ISNULL
            AND session = (
                SELECT no FROM sessions WHERE project = :here AND parent ISNULL AND title NOT NULL AND {scope.sessions}
                    AND EXISTS (SELECT 1 FROM messages WHERE session = sessions.no AND role = 'assistant')
                ORDER BY ended DESC LIMIT 1
            )"""
    if not (message := scope.db.execute(query, scope.parameters | {"here": scope.here}).get):
        return None
    hit = message_hit(scope.db, message)
    hit.text, hit.details["asked"] = clip(one_line(hit.text), 350), hit.title
    return hit
