"""Whether a ranked passage is worth interrupting for: a logistic fit on how it covers the prompt."""

from __future__ import annotations

from itertools import pairwise
from math import exp, log1p

from wellworn.base.database import column
from wellworn.base.terms import terms, words
from wellworn.recall import weights

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from wellworn.recall.query import Query, Term
    from wellworn.recall.ranker import Candidate, Ranking
    from wellworn.recall.scope import Scope

# The gates were fitted on memories of up to this many passages, and a larger one behaves as the largest did.
_GROWN = 30_000
_YOUNG = 150
_LONG = 600


def gate_signals(ranking: Ranking, candidate: Candidate) -> dict[str, float]:
    query, ranked = ranking.query, candidate.signals

    def among(mask: int) -> list[Term]:
        return [term for bit, term in enumerate(query.terms) if mask >> bit & 1]

    near, heading = among(candidate.near), among(candidate.heading)
    missed = among(~candidate.whole) + query.unknown
    maturity = log1p(min(query.size, _GROWN)) / 10
    return {
        "thread": log1p(ranked["thread"] * query.mass),
        "near": ranked["near"],
        "sprawl": ranked["sprawl"],
        "passages": log1p(len(ranking.matches.masks.get(candidate.thread, ()))),
        "pairs": log1p(ranked.get("pairs", 0) * (len(query.sequence) - 1)),
        # A word that is rare only in this memory counts for little.
        "own": log1p(sum(term.weight * term.rarity for term in among(candidate.own))),
        "rare": log1p(sum(term.rarity**3 * term.share for term in near)),
        "missed": log1p(sum(term.weight * term.rarity for term in missed)),
        "second in heading": min(sum(sorted(term.rarity * term.share for term in heading)[:-1]), 1),
        # In a young memory most words are new; in a grown one, new words mean a new subject.
        "novelty": sum(term.weight for term in query.unknown) / query.mass * maturity,
        "maturity": maturity,
        "thread share": ranked["thread"],
        "heading share": ranked["heading"],
        "margin": min(candidate.score - sum(fifth.score for fifth in ranking.leaders()[4:5]), 5) / 3,
        "bias": 1,
    }


class Occasion:
    """A short opening prompt says what it wants, and another project's answer to it is news.

    A follow-up, a long paste, or a prompt about the same project matches much and is helped by little,
    so there a message must pass a second gate, fitted on real prompts.
    """

    def __init__(self, scope: Scope, query: Query, session: str) -> None:
        self._scope, self._is_grown = scope, query.size > _YOUNG
        answered = """
            SELECT 1 FROM sessions JOIN messages ON session = sessions.no
            WHERE id = ? AND role = 'assistant' AND time < ? LIMIT 1"""
        self._is_opening = len(query.text) < _LONG and not column(
            scope.db, answered, (session, scope.parameters["now"])
        )

    def signals(self, ranking: Ranking, candidate: Candidate) -> dict[str, float]:
        signals = gate_signals(ranking, candidate)
        if candidate.is_note:
            signals |= self._heading_signals(ranking.query, candidate)
        elif self._is_grown:
            project = self._scope.db.execute("SELECT project FROM sessions WHERE no = ?", (candidate.thread,)).get
            signals["same project"] = bool(project) and project == self._scope.here
            signals["established"] = self._is_established()
            signals["is familiar"] = signals["same project"] or not self._is_opening
        return signals

    def _is_established(self) -> bool:
        """Whether this project has a history of its own, beside which another project's is less often wanted."""
        query = "SELECT 1 FROM sessions WHERE project = ? AND ended < ? LIMIT 1 OFFSET 2"
        return bool(column(self._scope.db, query, (self._scope.here, self._scope.parameters["now"])))

    def _heading_signals(self, query: Query, note: Candidate) -> dict[str, float]:
        """Jargon has one meaning. An ordinary word in a heading may have another, unless its neighbour is there too."""
        heading = (
            self._scope.db.execute("SELECT heading FROM threads WHERE no = ?", (note.thread,)).get
            if note.heading
            else ""
        )
        acronyms = set(terms(" ".join(word for word in words(heading) if len(word) > 2 and not word[1:].islower())))
        named = [term for bit, term in enumerate(query.terms) if note.heading >> bit & 1]
        asked = set(pairwise(query.sequence))
        return {
            "named": any(term.is_jargon or (term.text in acronyms and term.rarity > 0.3) for term in named),
            "phrase": any(not asked.isdisjoint(pairwise(terms(line))) for line in heading.splitlines()),
        }

    def worth(self, ranking: Ranking, candidate: Candidate) -> float:
        """Above one half, the hook speaks."""
        signals = self.signals(ranking, candidate)
        if candidate.is_note:
            return chance(weights.NOTE_GATE, signals)
        first = chance(weights.MESSAGE_GATE, signals)
        return min(first, chance(weights.FAMILIAR_GATE, signals)) if signals.get("is familiar") else first


def confidence(query: Query, candidate: Candidate) -> float:
    """The chance that a search hit is what was asked for. One with every word of the query at least may be."""
    fitted = weights.CONFIDENCE_WITH_MEANING if "meaning" in candidate.signals else weights.CONFIDENCE
    return max(chance(fitted, confidence_signals(query, candidate)), 0.5 * (candidate.signals["near"] > 0.99))


def confidence_signals(query: Query, candidate: Candidate) -> dict[str, float]:
    """For a search hit: the ranker's signals, and how much the question gave them to go on."""
    matched = log1p(candidate.signals["near"] * query.mass)
    return candidate.signals | {"matched": matched, "cosine": candidate.cosine, "bias": 1}


def chance(fitted: Mapping[str, float], signals: Mapping[str, float]) -> float:
    return 1 / (1 + exp(-sum(weight * signals.get(name, 0) for name, weight in fitted.items())))
