"""A question or a prompt as weighted terms."""

from __future__ import annotations

from math import log

from wellworn.base import dates
from wellworn.base.database import get_value, listed, rows
from wellworn.base.terms import English, analyse, is_unspaced, words
from wellworn.recall.index import NOTED, SAID

TYPE_CHECKING = False
if TYPE_CHECKING:
    from apsw import Connection

_MOST_TERMS = 24
# What a long prompt asks for is at its start or its end; the middle is pasted.
_START, _END = 500, 300
# A young archive says little about which words are rare, so general English stands in for this many passages.
_PRIOR_PASSAGES = 1500
_UNLISTED_RANK = 30_000
_RAREST = 1e-4


class Term:
    """`weight` is how telling the term is in this memory; `rarity`, from 0 to 1, in general English."""

    __slots__ = ("passages", "rarity", "text", "weight")

    def __init__(self, text: str, passages: int, weight: float, rarity: float) -> None:
        self.text, self.passages, self.weight, self.rarity = text, passages, weight, rarity


class Query:
    """`terms` are those that the index has, rarest first; `mass` counts the unknown ones too."""

    def __init__(self, db: Connection, text: str, now: float, mend_typos: bool = False) -> None:
        self._db, self._english = db, English()
        if len(text) > _START + _END:
            text = f"{text[:_START].rpartition(' ')[0] or text[:_START]} {text[-_END:].partition(' ')[2]}"
        self.span, self.text = dates.find_span(text, now)
        self.size = get_value(db, "index_facts", "passages", 0)
        self.sequence: list[str] = []
        self._found: dict[str, Term] = {}
        for word in words(self.text):
            self._add(word, mend_typos)
        every = list(self._found.values())
        known = sorted((term for term in every if term.passages), key=lambda term: -term.weight)
        self.terms = sorted(known[:_MOST_TERMS], key=lambda term: term.passages)
        self.unknown = [term for term in every if not term.passages]
        self.mass = sum(term.weight for term in self.terms + self.unknown) or 1.0
        self.weights = {term.text: term.weight for term in self.terms}

    def _add(self, word: str, mend_typos: bool) -> None:
        texts = analyse(word)
        if any(len(text) == 2 and is_unspaced(text[0]) for text in texts):
            texts = [text for text in texts if len(text) > 1]
        counts = {text: self._count(text) for text in texts}
        if mend_typos and len(texts) == 1 and not counts[texts[0]] and self._english.rank(texts[0]) is None:
            counts = self._respelt(word.strip(".").casefold()) or counts
        # The terms of an identifier say much the same thing, so together they count for less than their sum.
        known = {text: count for text, count in counts.items() if count}
        share = len(counts) ** -0.4 if counts else 0
        for text, count in counts.items():
            self.sequence.append(text)
            if count or not known or text.isalpha():
                rank = self._english.rank(text) or (_UNLISTED_RANK if len(text) > 2 else 2000)
                expected = 4 / (rank + 20)
                frequency = (count + expected * _PRIOR_PASSAGES) / (self.size + _PRIOR_PASSAGES)
                weight = -log(min(max(frequency, _RAREST), 0.9)) * share
                rarity = min(log(1 + rank / 100) / log(1 + _UNLISTED_RANK / 100), 1)
                if text not in self._found or self._found[text].weight < weight:
                    self._found[text] = Term(text, count, weight, rarity)

    def _count(self, term: str) -> int:
        if term in self._found:
            return self._found[term].passages
        query = f"""
            SELECT coalesce(
                (SELECT passages FROM common_terms WHERE term = ?1),
                (SELECT count(*) FROM {SAID}(?2)) + (SELECT count(*) FROM {NOTED}(?2))
            )"""
        return int(self._db.execute(query, (term, phrase(term))).get)

    def _respelt(self, word: str) -> dict[str, int]:
        """The commonest term one slip of the fingers away from a word that neither we nor English know."""
        if not (3 < len(word) < 25 and word.isascii() and word.isalpha()):
            return {}
        spellings = set()
        for start, end in ((word[:at], word[at:]) for at in range(len(word) + 1)):
            spellings |= {start + end[1:], start + end[1:2] + end[:1] + end[2:]}
            spellings |= {start + letter + end[skip:] for letter in "abcdefghijklmnopqrstuvwxyz" for skip in (0, 1)}
        near = sorted({term for spelling in spellings for term in analyse(spelling)})
        query = f"""
            SELECT value FROM json_each(?)
            WHERE EXISTS (SELECT 1 FROM {SAID}('"' || value || '"'))
                OR EXISTS (SELECT 1 FROM {NOTED}('"' || value || '"'))"""
        counts = {term: self._count(term) for (term,) in rows(self._db, query, (listed(near),))}
        return dict(sorted(counts.items(), key=lambda item: -item[1])[:1])


def phrase(term: str) -> str:
    """A term holds no quotes, so in quotes it can never be taken for FTS5's syntax."""
    return f'"{term}"'
