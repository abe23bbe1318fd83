"""Whether a ranked passage is worth interrupting for: a logistic fit on how it covers the prompt."""

from __future__ import annotations

from math import exp, log

from wellworn.recall import weights

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from wellworn.recall.query import Query
    from wellworn.recall.ranker import Candidate, Ranking


def gate_signals(ranking: Ranking, candidate: Candidate) -> dict[str, float]:
    query, mass = ranking.query, ranking.matches.mass

    def distinction(mask: int) -> float:
        """A word that is rare only in this memory counts for little."""
        return sum(term.weight * term.rarity for bit, term in enumerate(query.terms) if mask >> bit & 1)

    heading, pairs = candidate.heading, candidate.signals.get("pairs", 0) * (len(query.sequence) - 1)
    every = sum(term.weight * term.rarity for term in query.terms + query.unknown)
    return {
        "own share": mass(candidate.own) / query.mass,
        "near share": mass(candidate.near) / query.mass,
        "whole share": mass(candidate.whole) / query.mass,
        "thread": candidate.signals["thread"],
        "own": log(1 + distinction(candidate.own)),
        "near": log(1 + distinction(candidate.near)),
        "whole": log(1 + distinction(candidate.whole)),
        "near mass": log(1 + mass(candidate.near)),
        "thread mass": log(1 + candidate.signals["thread"] * query.mass),
        "heading": log(1 + distinction(heading)),
        "heading words": log(1 + heading.bit_count()),
        "missed": log(1 + max(every - distinction(candidate.whole), 0)),
        "prompt": log(1 + query.mass),
        "words": log(1 + candidate.near.bit_count()),
        "pairs": log(1 + pairs),
        "size": log(1 + query.size) / 10,
        "bias": 1,
    }


def chance(fitted: Mapping[str, float], signals: dict[str, float]) -> float:
    return 1 / (1 + exp(-sum(weight * signals[name] for name, weight in fitted.items())))


def worth(ranking: Ranking, candidate: Candidate) -> float:
    """Above one half, the hook speaks."""
    fitted = weights.NOTE_GATE if candidate.is_note else weights.MESSAGE_GATE
    return chance(fitted, gate_signals(ranking, candidate))


def confidence_signals(query: Query, candidate: Candidate) -> dict[str, float]:
    """For a search hit: the ranker's signals, and how much the question gave them to go on."""
    return candidate.signals | {"matched": log(1 + candidate.signals["near"] * query.mass), "bias": 1}
