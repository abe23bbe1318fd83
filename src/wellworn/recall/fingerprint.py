"""What stays the same when an error comes back: its wording, without paths, names and numbers."""

from __future__ import annotations

import os
from itertools import pairwise

from wellworn.base.shell import first_error_line

_MOST_LINES = 6
_FEWEST_WORDS = 3
# How many words a path or a name may come to, where the fingerprint leaves one out.
_GAP = 16
_SEPARATORS = str.maketrans(dict.fromkeys("()[]{}<>,;:!?*", " "))
_NOT_WORDS = str.maketrans(dict.fromkeys("()[]{}<>,;:!?*'\"`‘’“”/\\.=_-@|#+", " "))
# Echoed commands, stack frames and quoted source say where, and not what.
_CONTEXT = ("$ ", "> ", "at ", 'File "', "Traceback ", "-->", "//", "usage:", "Usage:")
# Every failing test and every failing script says these, whatever the cause.
_GENERIC = (
    "assert", "expect(", "expected", "received", "want ", "exit code", "exit status",
    "exited with", "(fail)", "--- fail", " passed", "test failed", "tests failed", "] error ", "previous error",
)  # fmt: skip
# A tool ends every complaint with the same pointer to its help or its log.
_POINTERS = ("for more info", "for documentation", "for details", "for help", "complete log")
_ABOUT_A_NAME = ("command not found", *(os.strerror(code).lower() for code in (2, 13, 17, 20, 21)))
_SHELLS = ("sh", "bash", "zsh", "dash", "(eval)")


class Line:
    """A line's fixed words, with None wherever it has a path, a quoted name or a number."""

    def __init__(self, text: str) -> None:
        self.text = " ".join(text.split())
        self.slots: list[str | None] = []
        # What the operating system says is the same for every file, so there the name is the error.
        literal = _is_about_a_name(text)
        quote = ""
        for token in text.translate(_NOT_WORDS if literal else _SEPARATORS).split():
            quote = quote or (token[0] if token[0] in "'\"`" else "")
            word = token.rstrip(".").lower()
            if not quote and (literal or word.replace("-", "").replace("'", "").isalpha() or _is_code(token)):
                self.slots += word.translate(_NOT_WORDS).split()
            else:
                self.slots.append(None)
            if quote and quote in token[token[0] == quote :]:
                quote = ""
        self.words = [word for word in self.slots if word]

    def found_in(self, places: dict[str, list[int]]) -> set[str]:
        """The words that a text has in this line's order, given where the text has each word."""
        fixed = [(at, word) for at, word in enumerate(self.slots) if word]
        found = set()
        for (at, first), (following, second) in pairwise(fixed):
            reach = 1 if following == at + 1 else _GAP
            later = places.get(second, ())
            if any(0 < end - start <= reach for start in places.get(first, ()) for end in later):
                found |= {first, second}
        return found


def telling_lines(output: str) -> list[Line]:
    """The lines that say what went wrong. A generic failure has none."""
    lines = _without_colours(output[-100_000:]).splitlines()
    if len(lines) > 3 * _MOST_LINES:
        first = first_error_line(text := "\n".join(lines))
        lines = lines[-3 * _MOST_LINES :] if first is None else text[first:].splitlines()[: 3 * _MOST_LINES]
    telling: dict[tuple[str, ...], Line] = {}
    after_frame = False
    for text in map(_complaint, lines):
        is_source = after_frame or "│" in text or " | " in text[:12] or text.startswith("\t\t")
        after_frame = text.startswith('  File "')
        lowered = text.lower().replace("unexpected", "")
        if is_source or text.lstrip().startswith(_CONTEXT) or any(mark in lowered for mark in _GENERIC):
            continue
        if len((line := Line(text[:400])).words) >= _FEWEST_WORDS and not text.startswith("FAIL"):
            telling.setdefault(tuple(line.words), line)
    return list(telling.values())[:_MOST_LINES]


def principal(lines: list[Line]) -> Line:
    """The one to name the error by: the longest of those marked as errors, if any are."""
    return max(lines, key=lambda line: (first_error_line(line.text) is not None, len(line.words)))


def places_of_words(text: str) -> dict[str, list[int]]:
    places: dict[str, list[int]] = {}
    for at, word in enumerate(text.lower().translate(_NOT_WORDS).split()):
        places.setdefault(word, []).append(at)
    return places


def _complaint(line: str) -> str:
    """Without pointers, the test that reports it, or the shell that passes on what the system says."""
    speaker, _, said = line.partition(": ")
    if line.startswith("FAILED "):
        line = line.partition(" - ")[2]
    elif speaker.partition(":")[0].rpartition("/")[2] in _SHELLS and _is_about_a_name(said):
        line = said.partition(": ")[2] if said.startswith("line ") else said
    return ". ".join(part for part in line.split(". ") if not any(mark in part.lower() for mark in _POINTERS))


def _is_about_a_name(line: str) -> bool:
    return any(complaint in line.lower() for complaint in _ABOUT_A_NAME)


def _is_code(token: str) -> bool:
    """Such as TS2345 or E0502."""
    letters = token.rstrip("0123456789")
    return letters.isalpha() and letters.isupper() and len(token) - len(letters) > 2


def _without_colours(text: str) -> str:
    first, *rest = text.split("\x1b[")
    return first + "".join(piece.lstrip("0123456789;")[1:] for piece in rest)
