"""Subjects that keep coming up: clusters of thoughts, ranked by how many conversations and projects they span."""

from collections import Counter
from datetime import date, timedelta
from math import log, sqrt
from typing import Any, NamedTuple

import numpy as np

from wellworn.base.database import rows
from wellworn.base.dates import iso
from wellworn.base.terms import terms
from wellworn.base.text import clip, one_line
from wellworn.recall.index import HARNESS, POSITION, POSITION_BITS
from wellworn.recall.passages import passage_texts
from wellworn.recall.query import phrase
from wellworn.recall.scope import Scope
from wellworn.recall.topics.clusters import clusters
from wellworn.recall.topics.labels import Label, Labeller
from wellworn.recall.vectors import Vectors, matrix, stored_vectors

_SHORTEST = 40
_MOST_THOUGHTS = 30_000
_READ_FOR_A_LABEL = 24
_SAMPLES = 3
_TEMPLATE, _FEW_TERMS = 0.6, 4
_COVERED_BY_A_NOTE, _COVERED_IF_NAMED = 0.6, 0.4


class Thought(NamedTuple):
    passage: int
    digest: int
    id: str
    session: str
    conversation: str  # a subagent's is its parent's
    project: str | None
    time: float
    role: str
    title: str


def topics(scope: Scope, limit: int, smallest: int, unwritten: bool) -> list[dict[str, Any]]:
    """Best first. `noise` is the same in each: how many thoughts belong to no topic."""
    thoughts = _thoughts(scope)
    stored = stored_vectors(scope.db, [thought.digest for thought in thoughts])
    thoughts = [thought for thought in thoughts if thought.digest in stored]
    if len(thoughts) < smallest:
        return []
    vectors = matrix([stored[thought.digest] for thought in thoughts])
    conversations = np.unique([thought.conversation for thought in thoughts], return_inverse=True)[1]
    groups = clusters(vectors, conversations, smallest)
    readings = [_varied(thoughts, group)[:_READ_FOR_A_LABEL] for group in groups]
    texts = passage_texts(scope.db, [thought.passage for reading in readings for thought in reading])
    labeller = Labeller(scope.db)
    labelled: dict[frozenset[str], tuple[Label, list[int]]] = {}
    for group, reading in zip(groups, readings, strict=True):
        said: dict[str, list[str]] = {}
        for thought in reading:
            said.setdefault(thought.conversation, [thought.title]).append(texts[thought.passage])
        is_widespread = _voices(reading, texts) >= min(smallest, _READ_FOR_A_LABEL // 2)
        if is_widespread and (label := labeller.label(list(said.values()))):
            labelled.setdefault(label.terms, (label, []))[1].extend(group)

    noise = len(thoughts) - sum(len(group) for _, group in labelled.values())
    middle = float(np.median([thought.time for thought in thoughts]))
    found = []
    for label, group in labelled.values():
        members = _varied(thoughts, group)
        if not (unwritten and (not _is_solved_repeatedly(members) or _has_note(scope, label, vectors[group]))):
            found.append(_described(label, members, texts, middle) | {"noise": noise})
    return sorted(found, key=lambda topic: -topic["score"])[:limit]


def _thoughts(scope: Scope) -> list[Thought]:
    """Each by its first passage, and a text that was said many times only once."""
    scope.kinds = ("thought",)
    query = f"""
        SELECT passages.id, digest, printf('%016x', key), session_id, conversation, project, time, role, title
        FROM (SELECT no, id AS session_id, ifnull(parent, id) AS conversation, project, ifnull(title, '') AS title
            FROM sessions WHERE {scope.sessions}) chosen
        CROSS JOIN passages ON passages.id BETWEEN chosen.no << {POSITION_BITS}
            AND chosen.no << {POSITION_BITS} | {HARNESS}
        CROSS JOIN messages ON messages.no = message
        WHERE digest NOT NULL AND +start = 0 AND stop >= {_SHORTEST} AND {scope.messages}
        ORDER BY time DESC LIMIT {_MOST_THOUGHTS}"""
    return list({row[1]: Thought(*row) for row in rows(scope.db, query, scope.parameters)}.values())


def _varied(thoughts: list[Thought], group: list[int]) -> list[Thought]:
    """Nearest the centre first, but every conversation's best before any one's second."""
    seen, turns = Counter[str](), []
    for place in group:
        seen[thoughts[place].conversation] += 1
        turns.append(seen[thoughts[place].conversation])
    return [thoughts[place] for _, place in sorted(zip(turns, group, strict=True), key=lambda pair: pair[0])]


def _voices(members: list[Thought], texts: dict[int, str]) -> int:
    """How many conversations these are. Those prompted by one template, however it was filled in, count as one."""
    prompts = {each.conversation: each.title for each in members}
    prompts |= {each.conversation: texts[each.passage] for each in reversed(members) if each.role == "user"}
    voices: list[set[str]] = []
    for own in (set(terms(prompt)) for prompt in prompts.values()):
        if not any(len(own & other) > max(_TEMPLATE * len(own | other), _FEW_TERMS) for other in voices):
            voices.append(own)
    return len(voices)


def _described(label: Label, members: list[Thought], texts: dict[int, str], middle: float) -> dict[str, Any]:
    times = {member.conversation: member.time for member in members}
    projects = [name for name, _ in Counter(member.project for member in members).most_common() if name]
    lately = sum(time > middle for time in times.values()) / len(times)
    days = (date.fromtimestamp(member.time) for member in members)
    weeks = Counter((day - timedelta(day.weekday())).isoformat() for day in days)
    samples = [member for member in members if member.passage in texts][:_SAMPLES]
    return {
        "label": label.text,
        "size": len(members),
        "sessions": len(times),
        "projects": projects,
        "score": round(log(1 + len(times)) * (1 + log(len(projects) or 1) / 3) * sqrt(label.distinction), 2),
        "trend": "rising" if lately > 0.7 else "fading" if lately < 0.3 else "steady",
        "weeks": dict(sorted(weeks.items())),
        "samples": [
            {"id": each.id, "session": each.session, "project": each.project, "time": iso(each.time)}
            | {"text": clip(one_line(texts[each.passage]), 300)}
            for each in samples
        ],
    }


def _is_solved_repeatedly(members: list[Thought]) -> bool:
    return len({member.conversation for member in members if member.role == "assistant"}) > 1


def _has_note(scope: Scope, label: Label, vectors: Vectors) -> bool:
    """One that has the label in its heading, or is close in meaning: less close will do if its body has the label."""
    written = f"""
        SELECT no FROM notes
        WHERE type IN ('note', 'post', 'decision', 'failure') AND state != 'proposed' AND {scope.visible_notes}"""
    query = f"""
        SELECT rowid >> {POSITION_BITS}, min(rowid & {POSITION}) FROM noted(:match)
        WHERE rowid >> {POSITION_BITS} IN ({written}) GROUP BY 1"""
    named_at = dict(scope.db.execute(query, scope.parameters | {"match": " AND ".join(map(phrase, label.terms))}))
    notes = dict(
        scope.db.execute(f"SELECT thread, vector FROM centroids WHERE thread IN ({written})", scope.parameters)
    )
    centre = vectors.mean(axis=0)
    closeness = matrix(list(notes.values())) @ centre / np.linalg.norm(centre) if notes else ()
    return 0 in named_at.values() or any(
        close > (_COVERED_IF_NAMED if note in named_at else _COVERED_BY_A_NOTE)
        for note, close in zip(notes, closeness, strict=True)
    )
