"""Conversations as text for a model: whole, in parts or in outline."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, TypeVar

from wellworn.base.database import column, rows
from wellworn.base.dates import Span, local_day
from wellworn.base.text import clip, one_line
from wellworn.recall.scope import Scope
from wellworn.transcripts.kinds import LONGEST_NARRATION
from wellworn.transcripts.model import COMMITS

T = TypeVar("T")

# What one call is given, in characters: about 10,000 tokens, which a local model can hold too.
ROOM = 40_000
LATEST_MESSAGE = "(SELECT max(no) FROM messages WHERE session = sessions.no)"
# A headless run that did nothing is some other program's prompt.
IS_WORK = (
    "(NOT headless OR EXISTS (SELECT 1 FROM messages WHERE session = sessions.no AND kind IN ('command', 'edit')))"
)
ALWAYS: Span = (0, float("inf"))
_LONGEST = {"thought": 6000, "tool_result_embedded": 1200, "error": 500, "procedural": 400, "command": 240, "edit": 160}
_DEEDS = {"command": "ran", "edit": "edited", "error": "error"}
# A commit can come a while after the last prompt that led to it.
_COMMITTED_WITHIN = 3 * 3600


class Turn(NamedTuple):
    no: int
    id: str
    session: str
    time: float
    speaker: str  # user, agent or commit; or for an action: ran, edited or error
    text: str


class Conversation(NamedTuple):
    id: str
    project: str | None
    title: str
    turns: list[Turn]

    @property
    def heading(self) -> str:
        day = f", {local_day(self.turns[0].time)}" if self.turns else ""
        return one_line(f"{self.project or 'no project'}{day}: {self.title}")

    @property
    def sessions(self) -> list[str]:
        """Its own id, and those that its commits came from."""
        return list(dict.fromkeys([self.id, *(turn.session for turn in self.turns)]))


def conversation(scope: Scope, id: str, span: Span = ALWAYS) -> Conversation:
    """Without harness text or subagents. It has no turns if it may not be shown."""
    query = f"SELECT no, host, project, ifnull(title, '') FROM sessions WHERE id = :id AND {scope.sessions}"
    found = scope.db.execute(query, scope.parameters | {"id": id}).fetchone()
    if not found:
        return Conversation(id, None, "", [])
    session, host, project, title = found
    query = """
        SELECT no, printf('%016x', key), time, role, kind, outcome, text FROM messages
        WHERE session = ? AND kind != 'harness' AND agent ISNULL AND time >= ? AND time < ? ORDER BY no"""
    turns: list[Turn] = []
    for no, message, time, role, kind, outcome, text in rows(scope.db, query, (session, *span)):
        speaker = "commit" if host == COMMITS else _DEEDS.get(kind) or ("user" if role == "user" else "agent")
        text = both_ends(text, _LONGEST[kind]) + " (failed)" * (outcome == "failed")
        if not turns or (speaker, text) != turns[-1][-2:]:
            turns.append(Turn(no, message, id, time, speaker, text))
    return Conversation(id, project, title, turns)


def with_commits(scope: Scope, asked: Conversation) -> Conversation:
    """Where only the prompts are left, the commits of that time tell what came of them."""
    if not asked.turns or any(turn.speaker != "user" for turn in asked.turns):
        return asked
    times = [turn.time for turn in asked.turns]
    start, end = min(times), max(times) + _COMMITTED_WITHIN
    query = "SELECT id FROM sessions WHERE host = ? AND project = ? AND ended >= ? AND started < ?"
    commits = [
        commit
        for id in column(scope.db, query, (COMMITS, asked.project, start, end))
        for commit in conversation(scope, id).turns
        if any(0 <= commit.time - time < _COMMITTED_WITHIN for time in times)
    ]
    return asked._replace(turns=sorted(asked.turns + commits, key=lambda turn: turn.time))


def both_ends(text: str, limit: int) -> str:
    """The conclusion of a long text is at its end."""
    return text if len(text) <= limit else f"{text[: limit * 2 // 3]} […] {text[-(limit // 3) :]}"


def quoted(label: str, text: str) -> str:
    """Only our own labels begin a line, so that no text can pose as another speaker or section."""
    return f"{one_line(label)}: " + "\n    ".join(line for line in text.splitlines() if line.strip())


def numbered(turns: Iterable[Turn], first: int = 1) -> str:
    """A model cites a turn by its number, which it cannot garble as it might an id."""
    return "\n".join(quoted(f"[{number}] {turn.speaker}", turn.text) for number, turn in enumerate(turns, first))


def cited(items: Sequence[T], numbers: Iterable[int]) -> list[T]:
    return [items[number - 1] for number in dict.fromkeys(numbers) if 0 < number <= len(items)]


def section(heading: str, lines: Iterable[str]) -> str:
    return f"# {heading}\n" + ("\n".join(lines) or "(none)")


def outline(turns: Sequence[Turn], room: int) -> str:
    """What was asked, how each answer ended and what was committed, in about `room` characters."""
    exchanges: list[list[Turn]] = []
    said = (turn for turn in turns if turn.speaker in ("user", "agent", "commit"))
    for is_answer, run in groupby(said, lambda turn: turn.speaker == "agent"):
        if not is_answer:
            exchanges += [[turn] for turn in run]
            continue
        # The last thing of substance that the agent said, which is often followed by a mere "Done."
        answer = max(reversed(list(run)), key=lambda turn: len(turn.text) > LONGEST_NARRATION)
        exchanges[-1:] = [[*(exchanges[-1] if exchanges else []), answer]]
    most = max(room // (130 * max(map(len, exchanges), default=1)), 2)
    if len(exchanges) > most:
        exchanges = [exchanges[place * (len(exchanges) - 1) // (most - 1)] for place in range(most)]
    kept = [turn for exchange in exchanges for turn in exchange]
    # What short turns leave of their share goes to the long ones.
    share = room
    for place, length in enumerate(sorted(len(turn.text) for turn in kept)):
        share = room // (len(kept) - place)
        if length > share:
            break
        room -= length
    return "\n".join(f"{turn.speaker}: {clip(one_line(turn.text), min(max(share, 100), 900))}" for turn in kept)


def packed(items: Iterable[T], length: Callable[[T], int], room: int = ROOM) -> Iterator[list[T]]:
    """Runs of items, in order, that each fit in one call."""
    run: list[T] = []
    used = 0
    for item in items:
        if run and used + length(item) > room:
            yield run
            run, used = [], 0
        run.append(item)
        used += length(item)
    if run:
        yield run


def length_of(turn: Turn) -> int:
    return len(turn.text) + 16
