"""The one ranker. Hooks run its lexical signals; search adds those of meaning."""

from __future__ import annotations

from math import log

from wellworn.base.database import listed
from wellworn.base.dates import DAY
from wellworn.recall import weights
from wellworn.recall.index import ACTION, FIRST_NOTE, NOTED, POSITION, POSITION_BITS
from wellworn.recall.matches import Matches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wellworn.recall.meaning import Meaning
    from wellworn.recall.query import Query
    from wellworn.recall.scope import Scope

_USUAL_PASSAGE_TERMS = 40
_USUAL_THREAD_PASSAGES = 40
_CHOSEN = "(SELECT value FROM json_each(:chosen))"


class Effort:
    """How many postings to read, threads to look at, and passages to score in each."""

    def __init__(self, postings: int, threads: int, passages: int) -> None:
        self.postings, self.threads, self.passages = postings, threads, passages


class Candidate:
    """A passage. `own`, `near` and `whole` are the masks of its terms, its neighbourhood's and its thread's."""

    def __init__(
        self, id: int, message: int | None, start: int, stop: int, length: int, asks: int,
        digest: int | None, kind: str, role: str, time: float,
    ) -> None:  # fmt: skip
        self.id, self.thread, self.message = id, id >> POSITION_BITS, message
        self.start, self.stop, self.length, self.asks, self.digest = start, stop, length, asks, digest
        self.kind, self.role, self.time = kind, role, time
        self.own = self.near = self.whole = 0
        self.signals: dict[str, float] = {}
        self.score = 0.0

    @property
    def is_note(self) -> bool:
        return self.thread > FIRST_NOTE


class Ranking:
    """One query against one shelf. `candidates` are best first."""

    def __init__(self, shelf: str, query: Query, scope: Scope, effort: Effort, meaning: Meaning | None = None) -> None:
        self._db, self._shelf, self._scope, self._effort = scope.db, shelf, scope, effort
        self.query, self.matches = query, Matches(scope.db, shelf, query, effort.postings)
        self._nearest = meaning.nearest(shelf, scope) if meaning else {}
        self.candidates: list[Candidate] = []
        order, found = self._threads_by_promise(), 0
        # Filters may leave a promising thread with nothing, so threads are taken until enough have passed.
        while order and found < effort.threads:
            sizes = self._visible(order[: 4 * effort.threads])
            threads = [thread for thread in order if thread in sizes][: effort.threads]
            order = order[order.index(threads[-1]) + 1 :] if threads else order[4 * effort.threads :]
            self.matches.complete(threads)
            for thread, candidates in self._candidates(threads).items():
                self._add_signals(thread, sizes[thread], candidates)
                self.candidates += candidates
                found += 1
            if not scope.is_narrow and found:
                break
        if meaning:
            meaning.add_signals(self.candidates)
        chosen = weights.WITH_MEANING if meaning else weights.KEYWORD
        for candidate in self.candidates:
            candidate.score = sum([chosen.get(name, 0) * value for name, value in candidate.signals.items()])
        self.candidates.sort(key=lambda candidate: (-candidate.score, -candidate.time, candidate.id))

    def leaders(self) -> list[Candidate]:
        """The best passage of each thread, best first."""
        best: dict[int, Candidate] = {}
        for candidate in self.candidates:
            best.setdefault(candidate.thread, candidate)
        return list(best.values())

    def _threads_by_promise(self) -> list[int]:
        promise = self.matches.promise()
        if self.query.span and self._shelf != NOTED:
            during = "SELECT no FROM sessions WHERE ended >= ? AND started < ?"
            for (thread,) in self._db.execute(during, self.query.span):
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
        columns = "passages.id, message, start, stop, length, asks, digest"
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
            found.setdefault(row[0] >> POSITION_BITS, []).append(Candidate(*row))
        return found

    def _shortlist(self, thread: int) -> list[int]:
        masks, mass, count = self.matches.masks.get(thread, {}), self.matches.mass, self._effort.passages
        nearest = self._nearest.get(thread, [])[:count]
        if self._scope.is_narrow:
            return [*masks, *nearest]
        get = masks.get
        eligible = [p for p in masks if p & POSITION or self._shelf == NOTED]
        if "command" not in self._scope.kinds:
            eligible = [passage for passage in eligible if not passage & ACTION]
        eligible.sort(
            key=lambda p: (mass(masks[p]) + mass(masks[p] | get(p - 1, 0) | get(p + 1, 0))) / (2 if p & ACTION else 1),
            reverse=True,
        )
        # The answer often follows the turn that has the words; a thread may match by its heading alone.
        following = [passage + 1 for passage in eligible[: count // 2] if not passage & ACTION]
        return eligible[:count] + following + nearest or [thread << POSITION_BITS | 1]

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
        heading = masks.get(thread << POSITION_BITS, 0)
        for candidate in candidates:
            at, get = candidate.id, masks.get
            own = get(at, 0)
            before = own | get(at - 1, 0)
            near = before | get(at - 2, 0) | get(at + 1, 0) | get(at + 2, 0)
            candidate.own, candidate.near, candidate.whole = own, near, whole
            brevity = 1 / (0.7 + 0.3 * candidate.length / _USUAL_PASSAGE_TERMS)
            candidate.signals = {
                "own": mass(own) / query.mass,
                "dense": mass(own) * brevity / query.mass,
                "before": mass(before) / query.mass,
                "near": mass(near) / query.mass,
                "thread": bm25 / query.mass,
                "heading": mass(heading) / query.mass,
                "date": _closeness(query, candidate.time),
                "length": log(candidate.length + 1) / 4,
                "asks": candidate.asks,
                "user": candidate.role == "user",
                "aside": candidate.kind in ("procedural", "tool_result_embedded"),
                "action": bool(at & ACTION),
            }


def _closeness(query: Query, time: float) -> float:
    """1 within the time that the query names, and less for each day outside it."""
    if not query.span:
        return 0
    start, end = query.span
    return 1 if start <= time < end else 0.5 / (1 + max(start - time, time - end) / (7 * DAY))
