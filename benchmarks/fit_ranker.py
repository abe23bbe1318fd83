"""Fitting the ranker: one set of weights for all the question sets."""

from dataclasses import dataclass

import numpy as np
from datasets import Question

from wellworn.base.dates import iso
from wellworn.recall import embedding
from wellworn.recall.gate import confidence_signals
from wellworn.recall.query import Query
from wellworn.recall.search import apply_filters, rankings, search_effort

_SHRINKAGE = 1e-4


@dataclass
class Example:
    """A question's candidates, a row each."""

    style: str
    signals: list[dict[str, float]]
    sessions: np.ndarray
    in_right_session: np.ndarray
    is_right_turn: np.ndarray
    right_sessions: int
    right_turns: int


def example(question: Question, by_meaning: bool) -> Example:
    def collect(scope):
        query = Query(apply_filters(scope).db, question.text, scope.home.now(), mend_typos=True)
        meaning = embedding.meaning_of(scope.home, scope.db, query) if by_meaning else None
        effort = search_effort(scope, 10, 10 if question.turns else 1)
        effort.closely = 1000  # every signal, for every candidate
        ranking = next(rankings(scope, query, effort, meaning))
        ids = dict(scope.db.execute("SELECT no, id FROM sessions"))
        found = ranking.candidates
        return Example(
            question.style,
            [confidence_signals(query, candidate) for candidate in found],
            np.array([candidate.thread for candidate in found]),
            np.array([ids[candidate.thread] in question.sessions for candidate in found], bool),
            np.array([(ids[candidate.thread], iso(candidate.time)) in question.turns for candidate in found], bool),
            len(question.sessions),
            len(question.turns),
        )

    return question.memory.reading(collect)


def table(example: Example, names: list[str]) -> np.ndarray:
    return np.array([[signals.get(name, 0) for name in names] for signals in example.signals], np.float32)


def fit(sets: list[tuple[list[Example], float]], names: list[str], steps: int = 250) -> dict[str, float]:
    """Softmax over each question's candidates: a session scores as its best passage, a turn as itself."""
    usable = [(e, share / len(examples)) for examples, share in sets for e in examples if e.in_right_session.any()]
    rows = np.vstack([table(e, names) for e, _ in usable])
    shares = np.array([share for _, share in usable])
    question = np.concatenate([np.full(len(e.signals), n) for n, (e, _) in enumerate(usable)])
    _, session = np.unique(question << 32 | np.concatenate([e.sessions for e, _ in usable]), return_inverse=True)
    right = np.concatenate([e.in_right_session for e, _ in usable])
    turn = np.concatenate([e.is_right_turn / max(e.is_right_turn.sum(), 1) for e, _ in usable])
    has_turns = np.bincount(question, turn)[question]

    def softmax(scores: np.ndarray, among: np.ndarray) -> np.ndarray:
        raised = np.exp(scores - scores.max()) * among
        return raised / (np.bincount(question, raised)[question] + 1e-300)

    weights, mean, variance = np.full(len(names), 0.1), 0.0, 0.0
    for step in range(1, steps + 1):
        scores = (rows @ weights.astype(np.float32)).astype(float)
        best = np.full(session.max() + 1, -np.inf)
        np.maximum.at(best, session, scores)
        leads = scores == best[session]
        # Where a question needs several turns, it needs all of their sessions; otherwise any right one will do.
        wanted = softmax(scores * (1 - has_turns), leads & right)
        error = softmax(scores, leads) - wanted
        error += softmax(scores, np.ones(len(scores))) * has_turns - turn
        gradient = (error * shares[question]).astype(np.float32) @ rows + 2 * _SHRINKAGE * weights
        mean, variance = 0.9 * mean + 0.1 * gradient, 0.99 * variance + 0.01 * gradient**2
        weights -= 0.3 * (1 - step / steps) * mean / (np.sqrt(variance / (1 - 0.99**step)) + 1e-8)
    return {name: round(float(weight), 2) for name, weight in zip(names, weights, strict=True)}
