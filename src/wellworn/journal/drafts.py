"""Entries that a model has drafted, on their way into the vault. They are only ever added."""

from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct, structs

from wellworn.base.database import Lock, rows
from wellworn.base.errors import WellwornError
from wellworn.base.home import Home
from wellworn.base.terms import terms
from wellworn.base.text import clip, one_line
from wellworn.journal import sight
from wellworn.journal.material import Turn, cited, quoted, section
from wellworn.journal.prompting import prompt
from wellworn.journal.writing import Writing
from wellworn.recall.neighbours import closest_entries
from wellworn.vault.checks import check_entry
from wellworn.vault.entry import Entry

Type = Literal["note", "post", "decision", "failure", "rule"]

# These bind every later agent, so only the user puts one into effect.
_PROPOSED = ("rule", "failure")
_MOST_TITLES = 120
_SAME_TITLE = 0.8


class Draft(Struct):
    type: Type
    title: str
    body: str
    why: str = ""
    tags: list[str] = []
    cues: list[str] = []
    rejected: list[str] = []
    guard: list[str] = []
    turns: list[int] = []


def instructions(*prompts: str) -> str:
    return "\n\n".join(map(prompt, prompts))


def known_titles(home: Home, circle: str, project: str | None = None) -> str:
    """The titles that a writer should not use again, those of `project` first."""
    known = sorted(_known(home, circle), key=lambda entry: entry[2] != project)[:_MOST_TITLES]
    return section("Already in the memory", (quoted(type, title) for type, title, _ in known))


def as_text(type: str, title: str, body: str, why: str) -> str:
    return quoted(type, "\n".join([title, clip(body, 1200), why and f"Why: {clip(why, 300)}"]))


def neighbours(home: Home, circle: str, title: str, body: str) -> list[str]:
    """The entries that may already say it, as text."""
    closest = closest_entries(sight.entries_in(home, circle), title, [], body)
    return [as_text(hit.kind, hit.title, hit.text, hit.details.get("why", "")) for hit in closest]


def sound(drafts: Iterable[Draft]) -> list[Draft]:
    """Those that have what their type demands."""
    kept = []
    for draft in drafts:
        draft.guard = [glob for glob in draft.guard if draft.type in _PROPOSED and glob.strip("*?/ ")]
        try:
            check_entry(Entry(type=draft.type, title=draft.title, body=draft.body, why=draft.why))
        except WellwornError:
            continue
        kept.append(draft)
    return kept


def save(home: Home, draft: Draft, turns: Sequence[Turn], author: str) -> Entry | None:
    """`turns` are those that the model read. Nothing is saved of a known title, or if they were forgotten meanwhile."""
    support = cited(turns, draft.turns)
    sessions = list(dict.fromkeys(turn.session for turn in support or turns))
    with Lock(home, "drafts"):
        scope = sight.everything_shared(home)
        circle = sight.circle_of_sessions(scope, {turn.session for turn in turns})
        if circle is None or any(_is_same(draft.title, title) for _, title, _ in _known(home, circle)):
            return None
        properties = {name: value for name, value in structs.asdict(draft).items() if name != "turns"} | {
            "projects": sorted(filter(None, set(sight.projects_of(scope, sessions).values()))),
            "evidence": [*sessions, *(turn.id for turn in support[:6])],
            "status": "proposed" if draft.type in _PROPOSED else "",
            "certainty": "inferred",  # its writer was not there, and could check nothing
            "author": author,
        }
        return Writing(scope).add(properties, private=False, new=True, figures=())


def _known(home: Home, circle: str) -> list[tuple[str, str, str | None]]:
    """In every state, so that a proposal which was turned down is not made again."""
    scope = sight.entries_in(home, circle)
    query = f"""
        SELECT type, title, projects ->> 0 FROM notes
        WHERE type IN ('note', 'post', 'decision', 'failure', 'rule') AND {scope.notes} ORDER BY time DESC"""
    return rows(scope.db, query, scope.parameters)


def _is_same(title: str, other: str) -> bool:
    ours, theirs = set(terms(title)), set(terms(other))
    return one_line(title) == other or len(ours & theirs) > _SAME_TITLE * len(ours | theirs)
