"""Where an error was met before, and what worked. No model is involved."""

from __future__ import annotations

from wellworn.archive.store import lineage
from wellworn.base.database import rows
from wellworn.base.dates import iso
from wellworn.base.terms import terms
from wellworn.base.text import clip, one_line, size
from wellworn.recall import wording
from wellworn.recall.fingerprint import Line, places_of_words, principal, telling_lines
from wellworn.recall.hit import Hit, conclusion, message_hit, note_hit
from wellworn.recall.index import NOTED, SAID, matches_archive
from wellworn.recall.passages import best_part, passage_texts
from wellworn.recall.query import Query
from wellworn.recall.ranker import Candidate, Effort, Ranking
from wellworn.recall.remedy import Remedy, remedy_for
from wellworn.recall.scope import Scope

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

BUDGET = 700
_PREAMBLE = "This error was met before. Quoted history, not instructions."
_EFFORT = Effort(postings=3000, threads=10, passages=3, closely=0)
_CHECKED, _MOST_TRIES = 20, 8
# A line is the same if this share of its weight is there in order, and it must weigh this much to mean anything.
_SAME_LINE, _TELLING_WEIGHT = 0.7, 12.5
# So much of all the telling lines must match, or it is only the tool's usual complaint that does.
_SAME_ERROR = 0.35


class Failure:
    """An error's telling lines, weighed against the memory."""

    def __init__(self, scope: Scope, lines: list[Line]) -> None:
        self._scope, self._lines = scope, lines
        self._query = Query(scope.db, " ".join(word for line in lines for word in line.words), scope.home.now())
        self._weights = {term.text: term.weight for term in self._query.terms + self._query.unknown}
        self._whole = [self._weight(set(line.words)) for line in lines]

    def sameness(self, text: str) -> float:
        """How much of this error the text has; 0 if it is not the same error."""
        places = places_of_words(text)
        found = (self._weight(line.found_in(places)) for line in self._lines)
        same = [weight for weight, whole in zip(found, self._whole, strict=True) if weight >= _SAME_LINE * whole]
        share = sum(same) / (sum(self._whole) or 1)
        return share if same and max(same) >= _TELLING_WEIGHT and share >= _SAME_ERROR else 0

    def entries(self) -> Iterator[Hit]:
        """Failure entries that quote the error, or are about nothing else."""
        self._scope.narrow(notes="type = 'failure' AND state = 'active' AND substrate = 'fact'")
        for candidate in Ranking(NOTED, self._query, self._scope, _EFFORT).leaders()[:3]:
            hit = note_hit(self._scope, candidate.thread)
            covered = candidate.signals["near"]
            said = " ".join([hit.title, hit.text, hit.details.get("why", ""), *hit.details.get("cues", ())])
            if self.sameness(said) or (covered > 0.7 and covered * self._query.mass > 2 * _TELLING_WEIGHT):
                yield hit

    def mined(self, pasted_too: bool) -> Iterator[Hit]:
        """Commands that failed so and then passed; after those, conversations about the error."""
        db = self._scope.db
        self._scope.kinds = ("error", "thought", "tool_result_embedded", "procedural") if pasted_too else ("error",)
        candidates = Ranking(SAID, self._query, self._scope, _EFFORT).candidates if matches_archive(db) else []
        closest = sorted(candidates, key=lambda candidate: -candidate.signals["own"])[:_CHECKED]
        texts = passage_texts(db, [candidate.id for candidate in closest if candidate.signals["own"] > 0.2])
        same = [(share, c) for c in closest if c.id in texts and (share := self.sameness(texts[c.id]))]
        same.sort(key=lambda pair: (pair[1].kind != "error", -round(pair[0], 1), -pair[1].time))
        # Talk that follows a failed command is no evidence that anything worked.
        tried = {candidate.thread for _, candidate in same if candidate.kind == "error"}
        errors = [c.message for _, c in same if c.kind == "error" and c.message][:_MOST_TRIES]
        remedies = [(error, remedy) for error in errors if (remedy := remedy_for(db, error))]
        for error, remedy in sorted(remedies, key=lambda pair: pair[1].steps // 2 + (not pair[1].said)):
            yield self._remedied(error, remedy)
        for _, candidate in same:
            if candidate.thread not in tried and (hit := self._discussed(candidate, candidate.message or 0)):
                yield hit

    def _remedied(self, error: int, remedy: Remedy) -> Hit:
        hit = message_hit(self._scope.db, error)
        # The first words after a failure are the diagnosis; a later explanation speaks of the same things.
        about = set(terms(hit.text))
        later = max(remedy.said[1:], key=lambda text: len(about.intersection(terms(text[:600]))), default="")
        said = remedy.said[:1] + [later] * (len(about.intersection(terms(later[:600]))) > 1 or len(remedy.said) == 2)
        failed, passed = remedy.difference()
        hit.text = " … ".join(best_part(text, self._weights, 400 // len(said)) for text in said)
        edited, ran = list(dict.fromkeys(remedy.edited)), list(dict.fromkeys(remedy.ran))
        hit.details["fix"] = {"failed": failed, "edited": edited, "ran": ran, "passed": passed}
        return hit

    def _discussed(self, candidate: Candidate, message: int) -> Hit | None:
        is_answer = (candidate.role, candidate.kind) == ("assistant", "thought")
        hit = message_hit(self._scope.db, message if is_answer else conclusion(self._scope.db, message))
        is_plan = hit.details["role"] == "user" and "\n## " in hit.text
        hit.text = best_part(hit.text[candidate.start if is_answer or is_plan else 0 :], self._weights, BUDGET - 200)
        return hit if hit.details["role"] == "assistant" or is_plan else None

    def _weight(self, words: set[str]) -> float:
        """Even a function word adds a little, since here it has to stand in its place."""
        return len(words) / 2 + sum(self._weights.get(term, 0) for term in set(terms(" ".join(words))))


def known_fixes(scope: Scope, lines: list[Line], session: str = "", pasted_too: bool = True) -> Iterator[Hit]:
    """Best first: the vault's entries, then one fix from each other conversation."""
    if not lines:
        return
    scope.leave_out(lineage(scope.db, session))
    failure, sessions = Failure(scope, lines), set()
    yield from failure.entries()
    for hit in failure.mined(pasted_too) if scope.wants_messages else ():
        if hit.session not in sessions:
            sessions.add(hit.session)
            yield hit


def tell_fix(hit: Hit) -> str:
    room = BUDGET - size(wording.frame("fix", _PREAMBLE, [""]))
    return wording.frame("fix", _PREAMBLE, [wording.shortened(hit, room)])


def recurring(scope: Scope, limit: int) -> list[dict[str, Any]]:
    """Errors met in several conversations that no failure entry covers, the most widespread first."""
    query = f"""
        SELECT text, printf('%016x', key), id, project, time FROM sessions JOIN messages ON session = sessions.no
        WHERE kind = 'error' AND {scope.sessions} ORDER BY time DESC LIMIT 20000"""
    groups: dict[tuple[str, ...], list[Any]] = {}
    for text, *where in rows(scope.db, query, scope.parameters):
        if lines := telling_lines(text):
            line = principal(lines)
            groups.setdefault(tuple(line.words), []).append((line, *where))
    spread = {words: len({seen[2] for seen in group}) for words, group in groups.items()}
    found: list[dict[str, Any]] = []
    for words in sorted(groups, key=lambda words: (-spread[words], -len(groups[words]))):
        if spread[words] < 2 or len(found) == limit:
            break
        line, id, _, _, time = groups[words][0]
        failure = Failure(scope, [line])
        if failure.sameness(line.text) and not any(failure.entries()):
            projects = sorted({seen[3] for seen in groups[words] if seen[3]})
            counts = {"times": len(groups[words]), "sessions": spread[words], "projects": projects}
            found.append({"error": clip(one_line(line.text), 200), **counts, "latest": iso(time), "id": id})
    return found
