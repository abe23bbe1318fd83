"""Text as index terms: stemmed words, whole identifiers and their parts, and character pairs."""

from __future__ import annotations

import os
import unicodedata

import Stemmer

JOINERS = "+#._-/@"
_LONGEST_TERM = 60
_BLANKS = bytes(byte if byte > 127 or chr(byte).isalnum() or chr(byte) in JOINERS + "'" else 32 for byte in range(256))
_GRAMMAR = (
    "a about after again all also am an and any are as at be because been before being both but by can "
    "cannot could did do does doing each for from had has have having he her here hers him his how i if "
    "in into is it its just me might more most must my no nor not of off on onto or other our ours out "
    "over she should so some such than that the their theirs them then there these they this those to "
    "too up us very was we were what when where whether which while who whom whose why will with would "
    "you your yours"
)
_FUNCTION_WORDS = frozenset(_GRAMMAR.split())
_UNSPACED = (("\u0e00", "\u0eff"), ("\u3040", "\u9fff"), ("\uac00", "\ud7af"), ("\U00020000", "\U0003ffff"))
_stem = Stemmer.Stemmer("english", 0).stemWord


class _Analyses(dict[bytes, str]):
    """Text repeats its words, so each is analysed once and indexing runs at the speed of a lookup."""

    def __missing__(self, chunk: bytes) -> str:
        if len(self) > 150_000:
            self.clear()
        found = self[chunk] = " ".join(analyse(chunk.decode(errors="ignore")))
        return found


_analyses = _Analyses()


def spaced_terms(text: str) -> str:
    """The terms of `text` in order, with spaces between them."""
    return " ".join(filter(None, map(_analyses.__getitem__, _chunks(text))))


def terms(text: str) -> list[str]:
    return spaced_terms(text).split()


def words(text: str) -> list[str]:
    """The words and identifiers of `text` as they were written."""
    return [chunk.decode(errors="ignore") for chunk in _chunks(text)]


def is_unspaced(character: str) -> bool:
    """Whether its script leaves words, or their endings, unseparated."""
    return character >= "\u0e00" and any(low <= character <= high for low, high in _UNSPACED)


def analyse(word: str) -> list[str]:
    if word.isascii():
        return _spaced_word(word)
    found: list[str] = []
    for run in _script_runs(word):
        if is_unspaced(run[0]):
            found += [run[at : at + 2] for at in range(len(run) - 1)] + list(run)
        else:
            found += _spaced_word(_without_accents(run))
    return found


def _chunks(text: str) -> list[bytes]:
    return text.encode(errors="replace").translate(_BLANKS).split()


def _script_runs(word: str) -> list[str]:
    runs, unspaced = [""], False
    for character in unicodedata.normalize("NFKC", word).replace("’", "'"):
        if not character.isascii() and unicodedata.category(character)[0] not in "LMN":
            runs.append("")
        elif is_unspaced(character) == unspaced:
            runs[-1] += character
        else:
            unspaced = not unspaced
            runs.append(character)
    return [piece for run in runs for piece in run.split()]


def _without_accents(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", word) if not "\u0300" <= c <= "\u036f")


def _spaced_word(written: str) -> list[str]:
    if "'" in written:
        word, _, ending = written.strip("'").partition("'")
        if ending.rstrip(".").lower() == "t":
            return []
        rest = _spaced_word(ending.replace("'", "-")) if len(ending.rstrip(".")) > 2 else []
        return _spaced_word(word) + rest
    bare = written.lstrip(JOINERS).rstrip("._-/@")
    flag = [f"--{bare.casefold()}"] if written[:2] == "--" and 0 < len(bare) <= _LONGEST_TERM else []
    if len(bare) < 2 or (bare.isalpha() and bare[1:].islower()):
        return flag + _stemmed(bare) if bare else []
    if "/" in bare:
        segments = [segment for segment in bare.split("/") if segment]
        wholes, within = ["/".join(segments[-2:])], _each(segments)
    elif "." in bare:
        bare = _version(bare)
        wholes, within = [bare], _each(bare.split("."))
    else:
        parts = _parts(bare)
        wholes, within = [bare] * (parts != [bare]), [term for part in parts for term in _stemmed(part)]
    return list(dict.fromkeys(flag + [whole.casefold() for whole in wholes if len(whole) <= _LONGEST_TERM] + within))


def _each(names: list[str]) -> list[str]:
    return " ".join([_analyses[name.encode()] for name in names]).split()


def _version(name: str) -> str:
    return name[1:] if name[0] in "vV" and name[1:2].isdigit() else name


def _stemmed(word: str) -> list[str]:
    folded = word.casefold()
    return [] if folded in _FUNCTION_WORDS or len(folded) > _LONGEST_TERM else [_stem(folded)]


def _parts(piece: str) -> list[str]:
    """`parse_HTTPHeader` is parse, HTTP and Header."""
    for joiner in "-@+#":
        piece = piece.replace(joiner, "_")
    return [part for name in piece.split("_") if name for part in _humps(name)]


def _humps(name: str) -> list[str]:
    """Names such as NaN, URLs and MLflow stay whole."""
    if len(name) < 5 or name[1:].islower() or name[:-1].isupper() or len(name) > _LONGEST_TERM:
        return [name]
    parts, start = [], 0
    for at in range(1, len(name)):
        ends_acronym = at - start > 1 and name[at + 1 : at + 3].islower() and name[at + 1 :] != "s"
        if name[at].isupper() and (name[at - 1].islower() or ends_acronym):
            parts.append(name[start:at])
            start = at
    return [*parts, name[start:]]


class English:
    """How common each stem is in general English, from a list in order of frequency."""

    def __init__(self) -> None:
        with open(os.path.join(os.path.dirname(__file__), "english.txt"), "rb") as file:
            self._stems = file.read()

    def rank(self, term: str) -> float | None:
        """Roughly how many stems are more common; None for a term that is not listed."""
        offset = self._stems.find(b"\n%b\n" % term.encode())
        return None if offset < 0 else 1 + offset / 7
