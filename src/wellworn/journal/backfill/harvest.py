"""Harvesting candidate topics from the outlines of conversations."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from msgspec import Struct

from wellworn.base.database import Transaction, rows
from wellworn.base.home import Home
from wellworn.base.text import clip, one_line
from wellworn.journal import drafts, material, sight
from wellworn.journal.backfill import state
from wellworn.journal.drafts import Type
from wellworn.models.asking import Model
from wellworn.recall.scope import Scope
from wellworn.transcripts.model import COMMITS

# An outline grows with its conversation, between these sizes.
_SHORTEST, _LONGEST, _PER_TURN = 1500, 8000, 25
_LEAST_TEXT = 200


class Candidate(Struct):
    type: Type
    title: str
    about: str
    sources: list[int]


class Candidates(Struct):
    topics: list[Candidate]


class Outline(NamedTuple):
    sessions: list[str]  # the conversation's, and then those of its commits
    latest: int
    heading: str
    text: str


def unharvested(scope: Scope) -> list[list[Outline]]:
    """What each call is to read. `scope` may be narrowed to a project or a period."""
    harvested = dict(state.STATE.read(scope.home).execute("SELECT session, message FROM harvested"))
    query = f"""
        SELECT id, project, {material.LATEST_MESSAGE} FROM sessions
        WHERE parent ISNULL AND title NOT NULL AND host != :commits AND {scope.sessions} AND {material.IS_WORK}
        ORDER BY project, started"""
    circles: dict[str | None, list[Outline]] = {}
    shared = sight.everything_shared(scope.home)
    for id, project, latest in rows(scope.db, query, scope.parameters | {"commits": COMMITS}):
        if harvested.get(id) != latest:
            whole = material.with_commits(shared, material.conversation(shared, id))
            text = material.outline(whole.turns, min(_SHORTEST + _PER_TURN * len(whole.turns), _LONGEST))
            if len(text) >= _LEAST_TEXT or len(whole.sessions) > 1:
                outline = Outline(whole.sessions, latest, whole.heading, text)
                circles.setdefault(sight.circle_of(scope, [project]), []).append(outline)
    return [run for own in circles.values() for run in material.packed(own, lambda each: len(each.text) + 200)]


def start_from(home: Home, clusters: Iterable[Mapping[str, Any]]) -> None:
    """Take the clusters that `topics` gives for candidates. They cost no call."""
    topics = [
        state.new_topic(
            "note",
            one_line(cluster["label"]),
            f"Came up in {cluster['sessions']} conversations, as in: "
            + " / ".join(clip(one_line(sample["text"]), 160) for sample in cluster["samples"][:3]),
            (sample["session"] for sample in cluster["samples"]),
        )
        for cluster in clusters
        if cluster["samples"]
    ]
    state.add_topics(state.STATE.write(home), topics, state.FOUND)


def harvest(home: Home, model: Model, outlines: list[Outline]) -> None:
    if not _may_meet(home, outlines):
        return
    sections = (material.section(f"[{no}] {each.heading}", [each.text]) for no, each in enumerate(outlines, 1))
    found = model.ask(drafts.instructions("harvest", "entries"), "\n\n".join(sections), Candidates).topics
    topics = [
        as_topic(candidate, [session for outline in sources for session in outline.sessions])
        for candidate in found
        if candidate.title.strip() and (sources := material.cited(outlines, candidate.sources))
    ]
    with Transaction(db := state.STATE.write(home)):
        if _may_meet(home, outlines):
            state.add_topics(db, topics, state.FOUND)
            done = [(outline.sessions[0], outline.latest) for outline in outlines]
            db.executemany("INSERT OR REPLACE INTO harvested VALUES (?, ?)", done)


def as_topic(candidate: Candidate, sessions: list[str]) -> state.Topic:
    title, about = clip(one_line(candidate.title), 200), clip(one_line(candidate.about), 500)
    return state.new_topic(candidate.type, title, about, sessions)


def _may_meet(home: Home, outlines: list[Outline]) -> bool:
    sessions = {session for outline in outlines for session in outline.sessions}
    return sight.circle_of_sessions(sight.everything_shared(home), sessions) is not None
