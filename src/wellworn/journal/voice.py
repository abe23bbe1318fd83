"""How the user writes, measured from their own text with no model."""

import re
import statistics
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from markdown_it import MarkdownIt

from wellworn.base.errors import WellwornError
from wellworn.base.terms import English, is_unspaced, terms
from wellworn.base.text import one_line, plural
from wellworn.journal.prompting import prompt
from wellworn.vault import front_matter

FEWEST_WORDS = 50
_SHORT, _LONG = 8, 25
_GAP = "\ufffc"  # where something that is not prose was taken out
_IN_PLACE_OF = {"softbreak": " ", "hardbreak": " ", "code_inline": _GAP, "image": _GAP}
_WORD = re.compile(r"[^\W\d_]+(?:['-][^\W\d_]+)*|\d+")
_ADDRESS = re.compile(r"\w+://\S+[\w/]|[\w.+-]+@[\w.-]+\w|\[REDACTED:[^\]]*\]")
# Not after an initial or a dotted abbreviation, such as "e.g.".
_SENTENCE_END = re.compile(r"(?:(?<=[.!?…])(?<!\b[^\W\d]\.)|(?<=[.!?…][\"”)]))\s+|(?<=[。！？])")
_CONTRACTION = re.compile(r"\w+(?:n't|'re|'ve|'ll|'d|'m)|(?:it|that|there|here|what|who|let|he|she)'s")
_SPELT_OUT = re.compile(
    r"\b(?:(?:do|does|did|is|are|was|were|has|have|could|would|should|will) not|cannot"
    r"|i am|(?:it|that|there) is|(?:we|you|they) are|(?:i|we|you|they) will)\b"
)
_PERSONS = {"I": ("i", "me", "my"), "we": ("we", "us", "our"), "you": ("you", "your")}
_MARKS = {
    "commas": r"[,，、]",
    "semicolons": r"[;；]",
    "colons": r"(?<!\d):|：",
    "dashes": r"—+|\s(?:–|--?)\s",
    "parentheses": r"[(（]",
    "question marks": r"[?？]",
    "exclamation marks": r"[!！]",
    "ellipses": r"…+|\.{3}",
    "emoji": r"[\U0001f300-\U0001faff\u2600-\u27bf]",
}


def describe_voice(texts: Sequence[str]) -> str:
    """The body of a voice entry, from plain text or Markdown."""
    sample = _Sample(paragraph for text in texts for paragraph in _paragraphs(text))
    if len(sample.words) < FEWEST_WORDS:
        raise WellwornError(
            f"There are only {plural(len(sample.words), 'word')} of prose, and a voice takes at least {FEWEST_WORDS}. "
            "Give more of your writing."
        )
    sections = {
        "Rhythm": _rhythm(sample),
        "Vocabulary": _vocabulary(sample),
        "Punctuation": _punctuation(sample),
        "Formality": _formality(sample),
        "Phrases to avoid": _avoided(sample),
        "Typical sentences": _typical(sample),
    }
    parts = [f"Measured from {plural(len(sample.words), 'word')} in {plural(len(texts), 'text')} by the user."]
    for heading, found in sections.items():
        if lines := [f"- {line}" for line in found]:
            parts.append("\n".join([f"## {heading}", "", *lines]))
    return "\n\n".join(parts)


class _Sample:
    def __init__(self, paragraphs: Iterable[str]) -> None:
        self.paragraphs = [paragraph for paragraph in paragraphs if _WORD.search(paragraph)]
        self.text = "\n".join(self.paragraphs)
        self.sentences = [s for p in self.paragraphs for s in _SENTENCE_END.split(p) if _WORD.search(s)]
        self.worded = [_words(sentence) for sentence in self.sentences]
        self.words = [word for sentence in self.worded for word in sentence]
        # Only English words of grammar yield no index term, and they make up a third or more of English prose.
        self.is_english = sum(not terms(word) for word in self.words) > 0.2 * len(self.words)

    def rate(self, count: int) -> str:
        return f"{1000 * count / len(self.words):.3g}"


def _paragraphs(text: str) -> Iterator[str]:
    """Without headings, tables, code, addresses, or quotations of other people."""
    quoted = 0
    # An indented paragraph is likelier to be from a letter than to be code.
    markdown = MarkdownIt().enable("table").disable("code")
    for opening, token in pairwise(markdown.parse(front_matter.split(text)[1])):
        quoted += opening.nesting * (opening.tag == "blockquote")
        if opening.type == "paragraph_open" and not quoted:
            pieces = (c.content if c.type == "text" else _IN_PLACE_OF.get(c.type, "") for c in token.children or ())
            yield one_line(_ADDRESS.sub(_GAP, "".join(pieces))).replace("’", "'")


def _words(sentence: str) -> list[str]:
    """In a script that has no spaces, each character counts as a word."""
    return _WORD.findall("".join(f" {c} " if is_unspaced(c) and not "가" <= c <= "힣" else c for c in sentence.lower()))


def _rhythm(sample: _Sample) -> Iterator[str]:
    lengths = sorted(map(len, sample.worded))
    low, high = lengths[len(lengths) // 10], lengths[len(lengths) * 9 // 10]
    short, long = sum(n <= _SHORT for n in lengths) / len(lengths), sum(n >= _LONG for n in lengths) / len(lengths)
    yield f"A typical sentence has {plural(statistics.median_low(lengths), 'word')}; most have {low} to {high}."
    yield f"{short:.0%} of sentences have {_SHORT} words or fewer, and {long:.0%} have {_LONG} or more."
    yield f"A paragraph has {len(lengths) / len(sample.paragraphs):.1f} sentences on average."
    if openers := _recurring(_WORD.findall(sentence)[0] for sentence in sample.sentences):
        yield f"Sentences often open with {openers}."


def _vocabulary(sample: _Sample) -> Iterator[str]:
    words = [word for word in sample.words if not word.isdigit() and not is_unspaced(word[0])]
    if words:
        long = sum(len(word) >= 9 for word in words) / len(words)
        yield f"A word has {statistics.mean(map(len, words)):.1f} letters on average; {long:.0%} have nine or more."
    english = English()
    if favourites := _recurring((w for w in words if len(w) > 3 and _is_marked(w, english)), limit=12):
        yield f"Recurring words: {favourites}."
    triples = (" ".join(s[at : at + 3]) for s in sample.worded for at in range(len(s) - 2) if not is_unspaced(s[at][0]))
    if phrases := _recurring(triple for triple in triples if terms(triple)):
        yield f"Recurring phrases: {phrases}."


def _is_marked(word: str, english: English) -> bool:
    """Whether it is less common than the few hundred words that everybody uses."""
    return any((english.rank(term) or 1000) > 300 for term in terms(word))


def _punctuation(sample: _Sample) -> Iterator[str]:
    counts = {name: len(re.findall(pattern, sample.text)) for name, pattern in _MARKS.items()}
    if used := [f"{name} {sample.rate(count)}" for name, count in counts.items() if count]:
        yield f"Per 1,000 words: {', '.join(used)}."
    if unused := [name for name, count in counts.items() if not count]:
        yield f"Never used: {', '.join(unused)}."


def _formality(sample: _Sample) -> Iterator[str]:
    lower_case = sum(sentence[0].islower() for sentence in sample.sentences) / len(sample.sentences)
    yield f"{lower_case:.0%} of sentences begin in lower case."
    if not sample.is_english:
        return
    contracted = sum(bool(_CONTRACTION.fullmatch(word)) for word in sample.words)
    if chances := contracted + len(_SPELT_OUT.findall(sample.text.lower())):
        share = contracted / chances
        register = "Informal" if share > 2 / 3 else "Formal" if share < 1 / 3 else "Neither formal nor casual"
        yield f"{register}: contractions are used in {share:.0%} of the places that allow one."
    counts = Counter(word.partition("'")[0] for word in sample.words)
    persons = (f"“{name}” {sample.rate(sum(counts[form] for form in forms))}" for name, forms in _PERSONS.items())
    yield f"Per 1,000 words: {', '.join(persons)}."


def _avoided(sample: _Sample) -> Iterator[str]:
    text = sample.text.lower()
    unused = [p for p in prompt("stock-phrases").splitlines() if p.lower().removesuffix("e") not in text]
    if sample.is_english and unused:
        yield f"Stock phrases of drafted prose that the user never wrote: {'; '.join(unused)}."


def _typical(sample: _Sample) -> Iterator[str]:
    """A shortish, a middling and a longish one."""
    by_length = sorted((s for s in sample.sentences if len(s) < 400 and _GAP not in s), key=len)
    chosen = [by_length[len(by_length) * quarter // 4] for quarter in (1, 2, 3) if by_length]
    return (f"“{sentence}”" for sentence in dict.fromkeys(chosen))


def _recurring(items: Iterable[str], limit: int = 6) -> str:
    return ", ".join(f"“{item}”" for item, count in Counter(items).most_common(limit) if count >= 3)
