"""A question or a prompt as weighted terms."""

from __future__ import annotations

from math import log

from wellworn.base import dates
from wellworn.base.database import column, get_value, listed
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
_FOREIGN_RANK, _EVERYDAY_RANK, _UNLISTED_RANK = 600, 8_000, 40_000
_RAREST = 1e-4
_LETTERS = "abcdefghijklmnopqrstuvwxyz"


class Term:
    """`weight` is how telling the term is in this memory; `rarity`, from 0 to 1, how rare it is in general.

    `share` is below 1 for the terms of one identifier, which say much the same thing.
    """

    def __init__(self, text: str, passages: int, weight: float, rarity: float, is_jargon: bool) -> None:
        self.text, self.passages, self.weight, self.rarity, self.is_jargon = text, passages, weight, rarity, is_jargon
        self.share = 1.0


class Vocabulary:
    """How common terms are, in the memory and in general."""

    def __init__(self, db: Connection, shelf: str = SAID) -> None:
        self._db, self._shelf, self.english = db, shelf, English()
        self.size: int = get_value(db, "index_facts", "passages", 0)

    def term(self, text: str, is_foreign: bool = False, is_acronym: bool = False) -> Term:
        count, rank = self.count(text), self.english.rank(text)
        # Of another language's words, English cannot say which are rare.
        is_rare = len(text) > 2 and (not text.isalpha() or (text.isascii() and not is_foreign))
        is_jargon = is_rare if rank is None else is_acronym and rank > _EVERYDAY_RANK
        rank = min(rank or (_UNLISTED_RANK if is_rare else _FOREIGN_RANK), _UNLISTED_RANK)
        frequency = (count + 4 / (rank + 20) * _PRIOR_PASSAGES) / (self.size + _PRIOR_PASSAGES)
        rarity = log(1 + rank / 100) / log(1 + _UNLISTED_RANK / 100)
        return Term(text, count, -log(min(max(frequency, _RAREST), 0.9)), rarity, is_jargon)

    def count(self, term: str) -> int:
        query = f"""
            SELECT coalesce(
                (SELECT passages FROM common_terms WHERE term = ?1),
                (SELECT count(*) FROM {self._shelf}(?2)) + (SELECT count(*) FROM {NOTED}(?2))
            )"""
        return int(self._db.execute(query, (term, phrase(term))).get)

    def is_foreign(self, written: list[str]) -> bool:
        """English has function words, which give no term, and seldom nearly as many unknown words as known."""
        plain = [analyse(word) for word in written if word.isalpha()]
        if len(plain) < 3 or plain.count([]) >= 0.25 * len(plain):
            return False
        return sum(self.english.rank(own[0]) is None for own in plain if own) > 0.4 * len(plain)

    def respelt(self, word: str) -> str | None:
        """The commonest term that is one slip of the fingers away."""
        spellings = set()
        for start, end in ((word[:at], word[at:]) for at in range(len(word) + 1)):
            spellings |= {start + end[1:], start + end[1:2] + end[:1] + end[2:]}
            spellings |= {start + letter + end[skip:] for letter in _LETTERS for skip in (0, 1)}
        near = sorted({term for spelling in spellings for term in analyse(spelling)})
        query = f"""
            SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM {self._shelf}('"' || value || '"'))
                OR EXISTS (SELECT 1 FROM {NOTED}('"' || value || '"'))"""
        # A slip that only makes an ending, which stemming then takes off, is the less likely one.
        shortest = len("".join(analyse(word))) - 1
        known = column(self._db, query, (listed(near),))
        return max(known, key=lambda term: (len(term) >= shortest, self.count(term)), default=None)


class Query:
    """`terms` are those that the index has, rarest first; `mass` counts the `unknown` ones too."""

    def __init__(
        self, db: Connection, text: str, now: float, mend_typos: bool = False, vocabulary: Vocabulary | None = None
    ) -> None:
        if len(text) > _START + _END:
            text = f"{text[:_START].rpartition(' ')[0] or text[:_START]} {text[-_END:].partition(' ')[2]}"
        self.span, self.text = dates.find_span(text, now)
        self.vocabulary = vocabulary or Vocabulary(db)
        self.size, written = self.vocabulary.size, words(self.text)
        self._is_foreign = self.vocabulary.is_foreign(written)
        self._typos_to_mend = 5 * mend_typos
        by_word = {word: self._terms_of(word) for word in dict.fromkeys(written)}
        self.sequence = [term.text for word in written for term in by_word[word]]
        heaviest_last = sorted((term for own in by_word.values() for term in own), key=lambda term: term.weight)
        every = list({term.text: term for term in heaviest_last}.values())
        known = sorted((term for term in every if term.passages), key=lambda term: -term.weight)
        self.terms = sorted(known[:_MOST_TERMS], key=lambda term: term.passages)
        self.unknown = [term for term in every if not term.passages]
        self.mass = sum(term.weight for term in self.terms + self.unknown) or 1.0
        self.weights = {term.text: term.weight for term in self.terms}

    def _terms_of(self, word: str) -> list[Term]:
        texts = list(dict.fromkeys(analyse(word)))
        if any(len(text) == 2 and is_unspaced(text[0]) for text in texts):
            texts = [text for text in texts if len(text) > 1]
        is_acronym = len(texts) == 1 and len(word) > 2 and not word[1:].islower()
        found = [self.vocabulary.term(text, self._is_foreign, is_acronym) for text in texts]
        if self._typos_to_mend and len(found) == 1 and self._may_be_typo(plain := word.strip(".").casefold(), found[0]):
            self._typos_to_mend -= 1
            found = [self.vocabulary.term(mended)] if (mended := self.vocabulary.respelt(plain)) else found
        # An identifier that the memory has whole is meant whole, and its parts are only a fallback.
        is_hyphenated = "-" in word and word.replace("-", "", 1).isalpha()
        is_exact = len(found) > 1 and found[0].passages and word.isascii() and not is_hyphenated
        for place, term in enumerate(found):
            term.share = (0.7 / (len(found) - 1) if place else 1) if is_exact else len(found) ** -0.4
            term.weight *= term.share
        if len(found) > 1 and "가" <= word[-1] <= "힣":
            found[-1].weight /= 3  # a Korean word's last pair is mostly its ending
        # That `rate-limit` was never hyphenated so says nothing, when its parts are known.
        has_known_part = any(term.passages for term in found)
        return [term for term in found if term.passages or term.text.isalpha() or not has_known_part]

    def _may_be_typo(self, word: str, term: Term) -> bool:
        is_word = 3 < len(word) < 25 and word.isascii() and word.isalpha()
        return is_word and not term.passages and self.vocabulary.english.rank(term.text) is None


def phrase(term: str) -> str:
    """A term holds no quotes, so in quotes it can never be taken for FTS5's syntax."""
    return f'"{term}"'
