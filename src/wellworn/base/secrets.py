"""Take secrets out of text before it is stored.

Our own rules find the forms that secrets take in conversation, and kingfisher knows the keys of some
hundreds of providers. Its rules take seconds to compile and longer to load than a whole append may take,
so it is asked only about texts that hold a random-looking word for which nothing else accounts.
"""

from __future__ import annotations

import functools
import re
import string
import threading
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from wellworn.base.odd_words import SHORTEST_KEY, could_be_key, is_odd
from wellworn.base.private import without_private
from wellworn.base.secret_rules import KEY_TAIL_BACKWARDS, PHRASES, SHAPES, Rule

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

    from wellworn.base.home import Home

MARK = "[REDACTED:"
WORD_CHARACTERS = string.ascii_letters + string.digits + "+/_-"
WORD_MASK = bytes(ord("x" if chr(byte) in WORD_CHARACTERS else " ") for byte in range(256))
# Spelt out, because `re` searches for a literal many times faster than for a class.
LONG_WORD = re.compile(b"x" * SHORTEST_KEY + b"x*")

# Sidekiq's licences are too short to look random, and are known by this host name.
SIDEKIQ_HOST = "contribsys"


class Redacted(NamedTuple):
    text: str
    kinds: tuple[str, ...]


class Span(NamedTuple):
    start: int
    end: int
    kind: str


def redact(texts: Sequence[str], home: Home) -> list[Redacted]:
    """Replace each secret with `[REDACTED:<kind>]`. A text's kinds are listed once each, in order."""
    return Review(texts).finish(home)


def cleaned(text: str, home: Home) -> str:
    """One text, without its private parts or secrets."""
    return redact([without_private(text)], home)[0].text


def prepare(home: Home) -> None:
    """Start loading kingfisher on another core. The process does not exit until that is done."""
    threading.Thread(target=_scanner, args=(home,), name="kingfisher").start()


class Review:
    """The two steps of `redact`, for a caller that has other work to do while kingfisher loads."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        batch = Batch(list(dict.fromkeys(texts)))
        odd_words = batch.odd_words()
        self._found: defaultdict[str, list[Span]] = defaultdict(list)
        for text in odd_words:
            self._found[text] += _shapes(text)
        for text, span in _phrases(batch):
            self._found[text].append(span)
        self._doubtful = {text for text, _ in batch.find(SIDEKIQ_HOST)}
        self._doubtful.update(text for text, words in odd_words.items() if _unexplained(text, words, self._found[text]))

    @property
    def ready(self) -> bool:
        """Whether `finish` can do without waiting for kingfisher."""
        return bool(_scanners) or not self._doubtful

    def finish(self, home: Home) -> list[Redacted]:
        for text in self._doubtful:
            self._found[text][:0] = _ask_kingfisher(text, _scanner(home))
        erased = {text: _erase(text, spans) for text, spans in self._found.items() if spans}
        if erased:
            # Erasing brings words together, which can complete another form.
            again = redact([result.text for result in erased.values()], home)
            for (text, first), second in zip(erased.items(), again, strict=True):
                erased[text] = Redacted(second.text, tuple(dict.fromkeys(first.kinds + second.kinds)))
        return [erased.get(text) or Redacted(text, ()) for text in self._texts]


class Batch:
    """Distinct texts laid end to end, so that a search through all of them is a single call."""

    def __init__(self, texts: list[str]) -> None:
        self._texts = texts
        self._starts = [0, *accumulate(len(text) + 1 for text in texts)]
        self._bytes = b"\n".join(map(_byte_per_character, texts))
        self._lower = self._bytes.lower()

    def find(self, cue: str) -> list[tuple[str, int]]:
        """Each place of a cue in either case, as a text and an offset in it."""
        return [self._place(match.start()) for match in re.finditer(re.escape(cue.encode()), self._lower)]

    def odd_words(self) -> dict[str, list[tuple[int, int]]]:
        """The bounds of each text's random-looking words and hashes."""
        words = defaultdict(list)
        judge = functools.cache(is_odd)
        for match in LONG_WORD.finditer(self._bytes.translate(WORD_MASK)):
            start, end = match.span()
            if judge(self._bytes[start:end]):
                text, offset = self._place(start)
                words[text].append((offset, offset + end - start))
        return words

    def _place(self, at: int) -> tuple[str, int]:
        number = bisect_right(self._starts, at) - 1
        return self._texts[number], at - self._starts[number]


def _byte_per_character(text: str) -> bytes:
    """The text in a form whose offsets are those of the string."""
    return text.encode("ascii", "replace")


def _unexplained(text: str, words: list[tuple[int, int]], spans: list[Span]) -> bool:
    """Whether any of the words could be a provider's key that our own rules have not found."""
    if spans:
        text = _replace(text, _merged(spans), blank=True)
    return any(could_be_key(text, start, end) for start, end in words)


_compiled = functools.cache(re.compile)


def _accepted(rule: Rule, match: re.Match[str]) -> Span | None:
    start, end = match.span(match.re.groups)
    is_secret = rule.accepts(match, match.string[start:end]) and not _touches_mark(match.string, start, end)
    return Span(start, end, rule.kind) if is_secret else None


def _touches_mark(text: str, start: int, end: int) -> bool:
    mark = text.rfind(MARK, max(0, start - 80), end + len(MARK) - 1)
    return mark >= 0 and text.find("]", mark, mark + 80) >= start


def _shapes(text: str) -> Iterator[Span]:
    for rule in SHAPES:
        for match in _compiled(rule.pattern, re.ASCII).finditer(text):
            if span := _accepted(rule, match):
                yield span


def _phrases(batch: Batch) -> Iterator[tuple[str, Span]]:
    find = functools.cache(batch.find)
    for rule in PHRASES:
        for cue in rule.cues:
            previous, resume = "", 0
            for text, offset in find(cue):
                if text is previous and offset < resume:
                    continue
                if match := _compiled(rule.pattern).match(text, offset):
                    if span := _accepted(rule, match):
                        yield text, span
                    # A refused value can hold another cue, but reading all of it again would be quadratic.
                    previous, resume = text, match.end() if span else match.end() - 100
    previous, floor = "", 0
    for text, offset in find("-----end"):
        if span := _key_tail(text, floor if text is previous else 0, offset):
            yield text, span
        previous, floor = text, offset


def _key_tail(text: str, floor: int, offset: int) -> Span | None:
    """A private key's last lines, read upwards from its END line to `floor` at most."""
    last_line = _compiled(r"-----END[ A-Z\d]{,30} PRIVATE KEY(?: BLOCK)?-*").match(text, offset)
    body = last_line and _compiled(KEY_TAIL_BACKWARDS).match(text[floor:offset][::-1])
    if not (last_line and body):
        return None
    return Span(offset - len(body[0].rstrip()), last_line.end(), "private-key")


def _ask_kingfisher(text: str, scanner: Scanner) -> Iterator[Span]:
    # With NULs it would take the text for UTF-16.
    exact = _byte_per_character(text).replace(b"\0", b" ")
    # Most of its rules want a space or a quote after a key, where a sentence has punctuation.
    spaced = re.sub(rb"\\[nrt]|\\(?=\")|[,)<\]}?&*|]|[.:!](?![\w.])(?<=\w{3}.)", _spaces, exact)
    for view in dict.fromkeys((exact, spaced)):
        for finding in scanner.scan(view):
            kind = re.split(r"[./]", re.sub(r"\.\d+$", "", finding.rule_id))[-1]
            start, end = finding.location["start_offset"], finding.location["end_offset"]
            # Hidden findings are the other halves of credentials: mostly hosts and ids, but not all.
            is_secret = finding.visible or re.search("secret|token$|passphrase", kind)
            if is_secret and not _touches_mark(text, start, end):
                yield Span(start, end, kind)


def _spaces(match: re.Match[bytes]) -> bytes:
    return b" " * len(match[0])


_loading = threading.Lock()
_scanners: list[Scanner] = []


def _scanner(home: Home) -> Scanner:
    """The process's one scanner. Its rules are the same for every home, and its cache holds only them."""
    with _loading:
        if not _scanners:
            from kingfisher_sdk import Rules, Scanner

            _scanners.append(Scanner(Rules(cache_dir=home.folder("cache"))))
        return _scanners[0]


def _erase(text: str, spans: list[Span]) -> Redacted:
    merged = _merged([*spans, *_repeats(text, spans)])
    return Redacted(_replace(text, merged), tuple(dict.fromkeys(span.kind for span in merged)))


def _repeats(text: str, spans: list[Span]) -> Iterator[Span]:
    """Every place of the values found. Short ones count only as whole words."""
    kinds = {text[span.start : span.end]: span.kind for span in reversed(spans)}
    # One pass notes where each value could begin, since a search for each would be quadratic in a dump.
    lengths = defaultdict(set)
    for value in kinds:
        lengths[value[:3]].add(len(value))
    for start in range(len(text)):
        for length in lengths.get(text[start : start + 3], ()):
            end = start + length
            kind = kinds.get(text[start:end])
            in_word = text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()
            if kind and (length >= 8 or not in_word) and not _touches_mark(text, start, end):
                yield Span(start, end, kind)


def _merged(spans: Iterable[Span]) -> list[Span]:
    """Join spans that overlap. Of those that start together, the one listed first gives its kind."""
    merged: list[Span] = []
    for span in sorted(spans, key=lambda span: span.start):
        if merged and span.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, span.end))
        else:
            merged.append(span)
    return merged


def _replace(text: str, spans: list[Span], *, blank: bool = False) -> str:
    pieces: list[str] = []
    done = 0
    for start, end, kind in spans:
        pieces += text[done:start], " " * (end - start) if blank else f"{MARK}{kind}]"
        done = end
    return "".join(pieces) + text[done:]
