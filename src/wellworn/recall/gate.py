"""Whether a ranked passage is worth interrupting for: a logistic fit on how it covers the prompt."""

from __future__ import annotations

from math import exp, log1p

from wellworn.recall import weights

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from wellworn.recall.query import Query, Term
    from wellworn.recall.ranker import Candidate, Ranking

# The gates were fitted on memories of up to this many passages, and a larger one behaves as the largest did.
_GROWN = 30_000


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
        # Jargon has one meaning. An English word in a heading may have another, unless a second bears it out.
        "jargon": min(sum(term.share for term in near if term.is_jargon), 2),
        "jargon in heading": any(term.is_jargon for term in heading),
        "second in heading": min(sum(sorted(term.rarity * term.share for term in heading)[:-1]), 1),
        # In a young memory most words are new; in a grown one, new words mean a new subject.
        "novelty": sum(term.weight for term in query.unknown) / query.mass * maturity,
        "maturity": maturity,
        "bias": 1,
    }


def worth(ranking: Ranking, candidate: Candidate) -> float:
    """Above one half, the hook speaks."""
    return chance(weights.NOTE_GATE if candidate.is_note else weights.MESSAGE_GATE, gate_signals(ranking, candidate))


def confidence_signals(query: Query, candidate: Candidate) -> dict[str, float]:
    """For a search hit: the ranker's signals, and how much the question gave them to go on."""
    matched = log1p(candidate.signals["near"] * query.mass)
    return candidate.signals | {"matched": matched, "cosine": candidate.cosine, "bias": 1}


def chance(fitted: Mapping[str, float], signals: Mapping[str, float]) -> float:
    return 1 / (1 + exp(-sum(weight * signals.get(name, 0) for name, weight in fitted.items())))
