"""Which passages on a shelf hold which of a query's terms, found in a bounded amount of reading.

The rarest terms are read whole, and choose the threads worth a closer look. The common ones are then
read only within those threads, so the cost hardly grows with the archive.
"""

from __future__ import annotations

from wellworn.base.database import column, listed
from wellworn.recall.index import POSITION, POSITION_BITS
from wellworn.recall.query import Query, phrase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from apsw import Connection


class Matches:
    """A mask has one bit for each of the query's terms."""

    def __init__(self, db: Connection, shelf: str, query: Query, budget: int) -> None:
        self._db, self._shelf, self._terms = db, shelf, query.terms
        self._masses = {0: 0.0}
        self._unread: list[int] = []
        self.masks: dict[int, dict[int, int]] = {}
        for bit, term in enumerate(query.terms):
            if term.passages <= budget or (bit == 0 and len(query.terms) == 1):
                postings = self._newest(phrase(term.text), budget)
                self._note(bit, postings)
                budget -= len(postings)
            else:
                self._unread.append(bit)
        if self._unread and not self.masks:
            self._start_from_common_terms(budget)

    def mass(self, mask: int) -> float:
        if mask not in self._masses:
            lowest = mask & -mask
            self._masses[mask] = self._terms[lowest.bit_length() - 1].weight + self.mass(mask ^ lowest)
        return self._masses[mask]

    def promise(self) -> dict[int, float]:
        """A first score for each thread: its best passage, and all of its passages together."""
        scores, mass = {}, self.mass
        for thread, masks in self.masks.items():
            distinct, together = set(masks.values()), 0
            for mask in distinct:
                together |= mask
            scores[thread] = max(map(mass, distinct)) + mass(together) * (0.7 - 0.4 / len(masks))
        return scores

    def complete(self, threads: list[int]) -> None:
        """Read the common terms within these threads."""
        query = f"""
            SELECT postings.rowid FROM json_each(?) thread CROSS JOIN {self._shelf}(?) postings
            WHERE postings.rowid BETWEEN thread.value << {POSITION_BITS}
                AND thread.value << {POSITION_BITS} | {POSITION}"""
        for bit in self._unread:
            self._note(bit, column(self._db, query, (listed(threads), phrase(self._terms[bit].text))))

    def _start_from_common_terms(self, budget: int) -> None:
        """With no rare term to go by, take passages that have as many of the least common ones as any does."""
        for count in range(min(len(self._unread), 3), 0, -1):
            bits = self._unread[:count]
            postings = self._newest(" AND ".join(phrase(self._terms[bit].text) for bit in bits), budget // 6)
            for bit in bits:
                self._note(bit, postings)
            if len(self.masks) > 50:
                return

    def _newest(self, match: str, limit: int) -> list[int]:
        return column(self._db, f"SELECT rowid FROM {self._shelf}(?) ORDER BY rowid DESC LIMIT ?", (match, limit))

    def _note(self, bit: int, postings: list[int]) -> None:
        flag, current = 1 << bit, -1
        masks: dict[int, int] = {}
        for passage in postings:
            if passage >> POSITION_BITS != current:
                current = passage >> POSITION_BITS
                masks = self.masks.setdefault(current, {})
            masks[passage] = masks.get(passage, 0) | flag
