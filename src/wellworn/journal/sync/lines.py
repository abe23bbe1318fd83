"""Merging two versions of a text, line by line."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple, TypeVar

T = TypeVar("T")
Lines = list[str]


class Clash(NamedTuple):
    """Two versions of one place, of which the first was kept."""

    kept: Lines
    other: Lines


class _Edit(NamedTuple):
    start: int
    stop: int
    side: int
    lines: Lines


def merge_lines(base: Lines | None, first: Lines, second: Lines) -> tuple[Lines, list[Clash]]:
    """Where both changed the same lines, `first` stands. With no base, what they have in common serves as one."""
    related = base is not None
    if base is None:
        blocks = SequenceMatcher(None, first, second).get_matching_blocks()
        base = [line for start, _, size in blocks for line in first[start : start + size]]
    merged, clashes, done = Lines(), [], 0
    for edits in _overlapping(sorted([*_edits(base, first, 0), *_edits(base, second, 1)])):
        start, stop = edits[0].start, max(edit.stop for edit in edits)
        before = base[start:stop]
        one, other = (_applied(base, start, stop, [e for e in edits if e.side == side]) for side in (0, 1))
        merged += base[done:start]
        done = stop
        if (lines := _reconciled(before, one, other)) is not None:
            merged += lines
        elif related and not before:
            merged += one + other  # both added something here, and neither changed anything
        else:
            merged += one
            clashes.append(Clash(one, other))
    return merged + base[done:], clashes


def agreed(before: T | None, one: T, other: T) -> T | None:
    """The result if at most one side made a change, or both the same."""
    return one if other in (before, one) else other if one == before else None


def merge_items(base: Lines, first: Lines, second: Lines) -> Lines:
    """The union, less what either side took out."""
    removed = set(base) - (set(first) & set(second))
    return [item for item in dict.fromkeys(first + second) if item not in removed]


def _edits(base: Lines, changed: Lines, side: int) -> Iterator[_Edit]:
    for tag, start, stop, new_start, new_stop in SequenceMatcher(None, base, changed).get_opcodes():
        if tag != "equal":
            yield _Edit(start, stop, side, changed[new_start:new_stop])


def _overlapping(edits: list[_Edit]) -> list[list[_Edit]]:
    """Edits of neighbouring lines stay apart, since in Markdown a line is often a whole paragraph or point."""
    groups: list[list[_Edit]] = []
    for edit in edits:
        if groups and any(edit.start < other.stop or edit[:2] == other[:2] for other in groups[-1]):
            groups[-1].append(edit)
        else:
            groups.append([edit])
    return groups


def _applied(base: Lines, start: int, stop: int, edits: list[_Edit]) -> Lines:
    lines = Lines()
    for edit in edits:
        lines += base[start : edit.start] + edit.lines
        start = edit.stop
    return lines + base[start:stop]


def _reconciled(before: Lines, one: Lines, other: Lines) -> Lines | None:
    if (lines := agreed(before, one, other)) is not None:
        return lines
    if len(before) == len(one) == len(other):
        each = [line for three in zip(before, one, other, strict=True) if (line := agreed(*three)) is not None]
        if len(each) == len(before):
            return each
    return one if _covers(one, other, before) else other if _covers(other, one, before) else None


def _covers(one: Lines, other: Lines, before: Lines) -> bool:
    """Whether `one` says all that is new in `other`. So an edit beats a deletion."""
    new = [line for line in other if line.strip() and line not in before]
    return any(one[start : start + len(other)] == other for start in range(len(one))) or not new
