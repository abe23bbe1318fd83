"""Cutting text into passages, and choosing the part of a text worth quoting."""

from __future__ import annotations

from wellworn.base.terms import terms
from wellworn.base.text import clip, one_line, size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

PASSAGE = 800
_BREAKS = ("\n#", "\n\n", "\n", ". ", "。", " ")


def passages(text: str, length: int = PASSAGE) -> Iterator[tuple[int, int]]:
    """Where each starts and stops. A cut falls at the strongest break in the second half of a passage."""
    start = 0
    while len(text) - start > length * 5 // 4:
        cuts = (text.rfind(mark, start + length // 2, start + length) + 1 for mark in _BREAKS)
        stop = next(filter(None, cuts), start + length)
        yield start, stop
        start = stop
    yield start, len(text)


def best_part(text: str, weights: Mapping[str, float], limit: int) -> str:
    """The `limit` bytes of `text` that hold most of the query, on one line. The start wins a tie."""
    if size(whole := one_line(text)) <= limit:
        return whole
    pieces = [one_line(text[start:stop]) for start, stop in passages(text[:8_000], max(limit // 4, 40))]
    held = [weights.keys() & terms(piece) for piece in pieces]

    def worth(first: int) -> float:
        return sum(map(weights.__getitem__, set().union(*held[first : first + 4]))) * (1.3 if first == 0 else 1)

    first = max(range(len(pieces)), key=worth)
    return clip(("… " if first else "") + " ".join(pieces[first:]), limit)
