"""Merging two versions of an entry into valid Markdown, in which neither side's words are lost."""

from contextlib import suppress

from wellworn.base.dates import parse_span
from wellworn.base.errors import WellwornError
from wellworn.journal.generated import facts_in, with_facts
from wellworn.journal.sync.lines import Clash, merge_items, merge_lines
from wellworn.vault import front_matter
from wellworn.vault.entry import id_by_name
from wellworn.vault.layout import CONFLICT_FLAG, LINES_A_DAY

# Kept by programs, so that two values are no disagreement.
_BOOKKEEPING = ("created", "updated", "author", "checksums")
_SAME_FACTS = {"Facts": "to come"}


class Version:
    """A Markdown file as one side has it. Raises `UnicodeDecodeError` if it is not text."""

    def __init__(self, content: bytes) -> None:
        self.newline = "\r\n" if b"\r\n" in content else "\n"
        self.text = content.decode("utf-8-sig").replace("\r\n", "\n")
        written, self.body = front_matter.split(self.text)
        self.blocks, self.values = front_matter.blocks(written), front_matter.read(written)

    def id(self, name: str) -> str:
        return str(self.values.get("id") or id_by_name(name))

    def time(self, name: str) -> float:
        with suppress(ValueError, WellwornError):
            return parse_span(str(self.values.get(name, "")), 0)[0]
        return 0

    def says_the_same(self, other: "Version") -> bool:
        names = (self.values.keys() | other.values.keys()) - {*_BOOKKEEPING, "id", "status"}
        return self.body == other.body and all(self.values.get(name) == other.values.get(name) for name in names)


def merge_entry(base: Version | None, ours: Version, theirs: Version) -> bytes:
    """The same whichever machine does it. Where they disagree the later one stands, and a box at the end has both."""
    earlier, later = sorted((ours, theirs), key=lambda version: (version.time("updated"), version.text))
    properties, clashes = _properties(base or Version(b""), later, earlier)
    body, more = _body(base, later, earlier)
    body = "\n\n".join(filter(None, [body.strip("\n"), *map(_flagged, clashes + more)]))
    text = front_matter.join(properties, {}, body) if properties else f"{body}\n"
    return text.replace("\n", later.newline).encode()


def _properties(base: Version, later: Version, earlier: Version) -> tuple[str, list[Clash]]:
    blocks, lists, clashes = {}, {}, []
    for name in later.blocks | earlier.blocks:
        before, one, other = (side.values.get(name, side.blocks.get(name)) for side in (base, later, earlier))
        source = earlier if one == before else later
        if before not in (one, other) and one != other:
            if isinstance(one, list | None) and isinstance(other, list | None):
                lists[name] = merge_items(before if isinstance(before, list) else [], one or [], other or [])
            elif not (one and other):
                source = later if one else earlier
            elif name == "created":
                source = min(later, earlier, key=lambda version: version.time(name))
            elif name not in _BOOKKEEPING:
                clashes.append(Clash(later.blocks[name].splitlines(), earlier.blocks[name].splitlines()))
        blocks[name] = source.blocks.get(name, "")
    return front_matter.split(front_matter.join("".join(blocks.values()), lists, ""))[0], clashes


def _body(base: Version | None, later: Version, earlier: Version) -> tuple[str, list[Clash]]:
    bodies = [base.body if base else "", later.body, earlier.body]
    if later.values.get("type") == "timeline":
        before, one, other = (body.split("\n") for body in bodies)
        return "\n".join(_folded(merge_items(before, other, one), max(LINES_A_DAY, len(one), len(other)))), []
    # What a machine generated is set aside, so that only what people wrote can clash.
    if facts := facts_in(later.body) or facts_in(earlier.body):
        bodies = [with_facts(body, _SAME_FACTS) for body in bodies]
    before, one, other = (body.split("\n") if body else [] for body in bodies)
    lines, clashes = merge_lines(before if base else None, one, other)
    return with_facts("\n".join(lines), facts) if facts else "\n".join(lines), clashes


def _folded(lines: list[str], most: int) -> list[str]:
    """A day's points in fewer lines, with every word kept: the shortest neighbours come to share one."""
    if not all(line.startswith("- ") for line in lines):
        return lines
    # A point that an earlier merge has joined to another is there already.
    joined = {point for line in lines if "; " in line for point in line[2:].split("; ")}
    lines = [line for line in lines if line[2:].removesuffix(".") not in joined and line[2:] not in joined]
    while len(lines) > most:
        at = min(range(len(lines) - 1), key=lambda at: len(lines[at]) + len(lines[at + 1]))
        lines[at : at + 2] = [f"{lines[at].removesuffix('.')}; {lines[at + 1][2:]}"]
    return lines


def _flagged(clash: Clash) -> str:
    kept, other = ([f"> {line}" for line in "\n".join(lines).strip("\n").split("\n")] for lines in clash)
    box = ["Two machines changed this at once. The entry now has:", *kept, "", "The other version:", *other]
    return "\n".join([CONFLICT_FLAG, *(f"> {line}".rstrip() for line in box)])
