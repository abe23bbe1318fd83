"""The one ranker. Hooks run its lexical signals; search adds those of meaning.

Postings choose the threads, and give most signals of their passages. Only the best few are then read.
"""

from __future__ import annotations

from itertools import pairwise
from math import log

from wellworn.archive.store import ACTIONS
from wellworn.base.database import listed
from wellworn.base.dates import DAY
from wellworn.base.terms import terms
from wellworn.recall import weights
from wellworn.recall.index import ACTION, FIRST_NOTE, NOTED, POSITION, POSITION_BITS
from wellworn.recall.matches import Matches
from wellworn.recall.passages import passage_texts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from wellworn.recall.meaning import Meaning
    from wellworn.recall.query import Query
    from wellworn.recall.scope import Scope

_USUAL_PASSAGE_TERMS = 40
_USUAL_THREAD_PASSAGES = 40
_CHOSEN = "(SELECT value FROM json_each(:chosen))"


class Effort:
    """How many postings to read, threads to look at, passages to score in each, and of all to read `closely`."""

    def __init__(self, postings: int, threads: int, passages: int, closely: int) -> None:
        self.postings, self.threads, self.passages, self.closely = postings, threads, passages, closely

    def halved(self) -> Effort:
        return Effort(self.postings // 2, self.threads // 2, self.passages, self.closely // 2)


class Candidate:
    """A passage, with masks of the query's terms: its `own`, those `near` it, in its `heading` and `whole` thread."""

    id: int
    message: int | None
    start: int
    stop: int
    length: int
    asks: bool
    kind: str
    role: str
    time: float

    def __init__(self, row: tuple[Any, ...]) -> None:
        self.id, self.message, self.start, self.stop, self.length, self.asks = row[:6]
        self.kind, self.role, self.time = row[6:]
        self.thread = self.id >> POSITION_BITS
        self.is_note = self.thread > FIRST_NOTE
        self.own = self.near = self.heading = self.whole = 0
        self.signals: dict[str, float] = {}
        self.score = self.cosine = 0.0


class Ranking:
    """One query against one shelf. `candidates` are best first."""

    def __init__(self, shelf: str, query: Query, scope: Scope, effort: Effort, meaning: Meaning | None = None) -> None:
        self._db, self._shelf, self._scope, self._effort, self._meaning = scope.db, shelf, scope, effort, meaning
        self.query, self.matches = query, Matches(scope.db, shelf, query, effort.postings)
        self._nearest = meaning.nearest(shelf, scope) if meaning else {}
        self.candidates = self._gather()
        if meaning:
            meaning.add_signals(self.candidates)
        self._sort()
        if effort.closely and self.candidates:
            self._read_closely(self._best_of_many_threads())
            self._sort()

    def leaders(self) -> list[Candidate]:
        """The best passage of each thread, best first."""
        best: dict[int, Candidate] = {}
        for candidate in self.candidates:
            best.setdefault(candidate.thread, candidate)
        return list(best.values())

    def _gather(self) -> list[Candidate]:
        order, wanted, found = self._threads_by_promise(), self._effort.threads, list[list[Candidate]]()
        # Filters may leave a promising thread with nothing, so threads are taken until enough have passed.
        while order and len(found) < (wanted if self._scope.is_narrow else 1):
            sizes = self._visible(looked_at := order[: 4 * wanted])
            threads = [thread for thread in looked_at if thread in sizes][:wanted]
            order = order[order.index(threads[-1]) + 1 if len(threads) == wanted else len(looked_at) :]
            self.matches.complete(threads)
            for thread, candidates in self._candidates(threads).items():
                self._add_signals(thread, sizes[thread], candidates)
                found.append(candidates)
        return [candidate for candidates in found for candidate in candidates]

    def _sort(self) -> None:
        weight = (weights.WITH_MEANING if self._meaning else weights.KEYWORD).get
        for candidate in self.candidates:
            candidate.score = sum([weight(name, 0) * value for name, value in candidate.signals.items()])
        self.candidates.sort(key=lambda candidate: (-candidate.score, -candidate.time, candidate.id))

    def _threads_by_promise(self) -> list[int]:
        promise = self.matches.promise()
        if self.query.span and self._shelf != NOTED:
            for (thread,) in self._db.execute(
                "SELECT no FROM sessions WHERE ended >= ? AND started < ?", self.query.span
            ):
                if thread in promise:
                    promise[thread] *= 1.5
        by_words = sorted(promise, key=lambda thread: (-promise[thread], -thread))
        if not self._nearest:
            return by_words
        places = {thread: place for place, thread in enumerate(by_words)}
        for place, thread in enumerate(self._nearest):
            places[thread] = min(place, places.get(thread, place))
        return sorted(places, key=places.__getitem__)

    def _visible(self, threads: list[int]) -> dict[int, int]:
        """Those of the threads that are in scope, with their sizes."""
        table, condition = self._scope.threads_on(self._shelf)
        query = (
            f"SELECT no, prose + actions / 4 FROM threads JOIN {table} USING (no) WHERE no IN {_CHOSEN} AND {condition}"
        )
        return dict(self._db.execute(query, self._scope.parameters | {"chosen": listed(threads)}))

    def _candidates(self, threads: list[int]) -> dict[int, list[Candidate]]:
        chosen = {passage for thread in threads for passage in self._shortlist(thread)}
        columns = "passages.id, message, start, stop, length, asks"
        if self._shelf == NOTED:
            query = f"""
                SELECT {columns}, type, '', time FROM passages JOIN notes ON no = passages.id >> {POSITION_BITS}
                WHERE passages.id IN {_CHOSEN}"""
        else:
            query = f"""
                SELECT {columns}, kind, role, time FROM passages JOIN messages ON no = message
                WHERE passages.id IN {_CHOSEN} AND {self._scope.messages}"""
        found: dict[int, list[Candidate]] = {}
        for row in self._db.execute(query, self._scope.parameters | {"chosen": listed(chosen)}):
            found.setdefault(row[0] >> POSITION_BITS, []).append(Candidate(row))
        return found

    def _shortlist(self, thread: int) -> list[int]:
        masks, mass, count = self.matches.masks.get(thread, {}), self.matches.mass, self._effort.passages
        # A session's heading is no message, so where only that matches, the opening stands in for it.
        eligible = [passage if passage & POSITION or self._shelf == NOTED else passage + 1 for passage in masks]
        nearest = self._nearest.get(thread, [])[:count]
        if self._scope.is_narrow:
            return eligible + nearest
        if set(ACTIONS).isdisjoint(self._scope.kinds):
            eligible = [passage for passage in eligible if not passage & ACTION]

        def promise(passage: int) -> float:
            own = masks.get(passage, 0)
            return mass(own) + mass(
                own if passage & ACTION else own | masks.get(passage - 1, 0) | masks.get(passage + 1, 0)
            )

        best = sorted(eligible, key=promise, reverse=True)[:count]
        # The answer often follows the turn that has the words.
        return best + [passage + 1 for passage in best[: count // 2] if not passage & ACTION] + nearest

    def _add_signals(self, thread: int, size: int, candidates: list[Candidate]) -> None:
        query, masks, mass = self.query, self.matches.masks.get(thread, {}), self.matches.mass
        counts: dict[int, int] = {}
        for mask in masks.values():
            counts[mask] = counts.get(mask, 0) + 1
        whole, bm25, damping = 0, 0.0, 1.2 * (0.4 + 0.6 * size / _USUAL_THREAD_PASSAGES)
        for bit, term in enumerate(query.terms):
            if frequency := sum([count for mask, count in counts.items() if mask >> bit & 1]):
                whole |= 1 << bit
                bm25 += term.weight * frequency / (frequency + damping)
        get, heading = masks.get, masks.get(thread << POSITION_BITS, 0)
        for candidate in candidates:
            at = candidate.id
            own, previous = get(at, 0), 0 if at & ACTION else get(at - 1, 0)
            near = own if at & ACTION else own | previous | get(at - 2, 0) | get(at + 1, 0) | get(at + 2, 0)
            candidate.own, candidate.near, candidate.heading, candidate.whole = own, near, heading, whole
            candidate.signals = {
                "own": mass(own) / query.mass,
                "dense": mass(own) / query.mass / (0.7 + 0.3 * candidate.length / _USUAL_PASSAGE_TERMS),
                "before": mass(own | previous) / query.mass,
                "near": mass(near) / query.mass,
                "thread": bm25 / query.mass,
                "heading": mass(heading) / query.mass,
                # In a long thread, some passage matches a few of any words.
                "sprawl": log(1 + size) / 5 * (1 - mass(near) / query.mass),
                "opening": at & POSITION <= 2,
                "date": _closeness(query, candidate.time),
                "length": log(candidate.length + 1) / 4,
                "asks": candidate.asks,
                "aside": candidate.kind in ("procedural", "tool_result_embedded"),
                "action": bool(at & ACTION),
                "focus": min(len(masks) / (size + 5), 1),
            }

    def _best_of_many_threads(self) -> list[Candidate]:
        """So that one thread's many good passages do not take all of the close reading."""
        count = self._effort.closely
        return list(dict.fromkeys(self.leaders()[: count // 2 + 1] + self.candidates))[:count]

    def _read_closely(self, candidates: list[Candidate]) -> None:
        steps = (-1, 0, 1) if self._meaning else (0,)
        texts = passage_texts(self._db, {candidate.id + step for candidate in candidates for step in steps})
        found = {passage: terms(text) for passage, text in texts.items()}
        asked = set(pairwise(self.query.sequence))
        for candidate in candidates:
            own = found.setdefault(candidate.id, [])
            candidate.signals["pairs"] = len(asked.intersection(pairwise(own))) / (len(asked) or 1)
            candidate.signals["lead"] = bool(own) and own[0] in self.query.weights
        if self._meaning:
            self._meaning.compare_words(candidates, found)


def _closeness(query: Query, time: float) -> float:
    """1 within the time that the query names, and less for each day outside it."""
    if not query.span:
        return 0
    start, end = query.span
    return 1 if start <= time < end else 0.5 / (1 + max(start - time, time - end) / (7 * DAY))
