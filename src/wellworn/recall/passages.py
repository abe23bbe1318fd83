"""Cutting text into passages, and choosing the part of a text worth quoting."""

from __future__ import annotations

from wellworn.base.database import listed
from wellworn.base.terms import terms
from wellworn.base.text import clip, one_line, size
from wellworn.recall.index import NOTE_TEXT, POSITION, POSITION_BITS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping

    from apsw import Connection

PASSAGE = 800
_LOOKED_THROUGH = 8_000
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


def passage_texts(db: Connection, ids: Iterable[int]) -> dict[int, str]:
    query = f"""
        SELECT passages.id, start, stop, CASE
            WHEN message THEN (SELECT text FROM messages WHERE no = message)
            WHEN passages.id & {POSITION} THEN (SELECT {NOTE_TEXT} FROM notes WHERE no = passages.id >> {POSITION_BITS})
            ELSE (SELECT heading FROM threads WHERE no = passages.id >> {POSITION_BITS}) END
        FROM passages WHERE passages.id IN (SELECT value FROM json_each(?))"""
    return {id: text[start:stop] for id, start, stop, text in db.execute(query, (listed(ids),)) if text}


def best_part(text: str, weights: Mapping[str, float], limit: int) -> str:
    """The `limit` bytes of `text` that hold most of the query, on one line. The start wins a tie."""
    if size(whole := one_line(text)) <= limit:
        return whole
    spans = list(passages(text[:_LOOKED_THROUGH], max(limit // 4, 40)))
    held = [weights.keys() & terms(text[start:stop]) for start, stop in spans]

    def worth(first: int) -> float:
        return sum(map(weights.__getitem__, set().union(*held[first : first + 4]))) * (1.3 if first == 0 else 1)

    start = spans[max(range(len(spans)), key=worth)][0]
    return clip("… " * bool(start) + one_line(text[start : start + _LOOKED_THROUGH]), limit)
