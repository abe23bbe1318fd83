"""Naming a cluster with phrases that most of its members bear out, and that are rare outside it."""

import re
from collections import Counter, defaultdict
from functools import cache
from itertools import chain
from math import log, sqrt
from typing import NamedTuple

from apsw import Connection

from wellworn.base.terms import is_unspaced, terms
from wellworn.recall.query import Vocabulary

# Words in a row, as prose has them: no code block, link, path or punctuation between.
_NOT_PROSE = re.compile(r"```.*?(?:```|\Z)|(?<!\S)(?![\w-]++\s)\S*?(?:[/\\<]|\w\.\w)\S*", re.S)
_RUN = re.compile(r"[^\W\d_][\w-]*(?: [^\W\d_][\w-]*)*")
_LONGEST_PHRASE = 3
_MOST, _MANY = 0.5, 0.4
# Below this, a label says nothing that any conversation about software might not.
_DISTINCT = 0.55
_COMMONPLACE = 2.8


class Label(NamedTuple):
    text: str
    terms: frozenset[str]
    distinction: float


class Labeller:
    def __init__(self, db: Connection) -> None:
        self._term = cache(Vocabulary(db).term)
        self._terms_of = cache(_terms_of_word)

    def label(self, conversations: list[list[str]]) -> Label | None:
        """Given each conversation's title and members. None if nothing distinctive is true of most."""
        said = [[set(terms(text)) for text in texts] for texts in conversations]
        members = [member for _, *own in said for member in own]
        held = [set[str]().union(*own) for own in said]
        usual = {term for term, count in Counter(chain(*held)).items() if count > _MOST * len(held)}
        spellings: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
        for texts in conversations:
            for key, spelling in self._phrases(".\n".join(texts), usual).items():
                spellings[key][spelling] += 1
        names = {key: counts.most_common(1)[0][0] for key, counts in spellings.items() if counts.total() > 1}
        truth = {key: sum(own.issuperset(key) for own in members) / len(members) for key in names}
        worth = {
            key: self._distinction(key) * truth[key] * sqrt(spellings[key].total()) * (1.6 if " " in name else 1)
            for key, name in names.items()
            if truth[key] >= _MANY
        }
        ranked = sorted(worth, key=worth.__getitem__, reverse=True)
        first = next((key for key in ranked if truth[key] >= _MOST), None)
        if first is None or self._distinction(first) < _DISTINCT:
            return None
        # One word alone is seldom a subject: it grows into a phrase, or the next best joins it.
        fitting = [key for key in ranked if worth[key] > 0.25 * worth[first]]
        first = next((key for key in fitting if set(key) > set(first)), first)
        second = next((key for key in fitting if set(key).isdisjoint(first) and len(first + key) <= 4), ())
        text = ", ".join(names[key] for key in (first, second) if key)
        return Label(text, frozenset(first), self._distinction(first + second))

    def _phrases(self, text: str, usual: set[str]) -> dict[tuple[str, ...], str]:
        found: dict[tuple[str, ...], str] = {}
        for run in _RUN.findall(_NOT_PROSE.sub(".", text.replace("`", "").replace("**", ""))):
            latest: list[tuple[tuple[str, ...], str]] = []  # the phrases that end with the word before
            for word in run.split():
                if (own := self._terms_of(word)) and usual.issuperset(own):
                    spelt = word.lower() if word.istitle() else word
                    longer = [(key + own, f"{name} {spelt}") for key, name in latest[1 - _LONGEST_PHRASE :]]
                    found.update(latest := [*longer, (own, spelt)])
                else:
                    latest = []
        return found

    def _distinction(self, key: tuple[str, ...]) -> float:
        """High for words that are rare both in this memory and in general, with less for each after the first."""
        rarities = sorted(
            (
                max(term.weight - _COMMONPLACE, 0) * term.rarity
                for term in map(self._term, set(key))
                if term.text.isalnum()
            ),
            reverse=True,
        )
        return log(1 + sum(rarity / place for place, rarity in enumerate(rarities, 1)))


def _terms_of_word(word: str) -> tuple[str, ...]:
    """None for a long run of a script without spaces, which is a clause or an inflection and no name."""
    return () if len(word) > 4 and is_unspaced(word[0]) else tuple(terms(word))
