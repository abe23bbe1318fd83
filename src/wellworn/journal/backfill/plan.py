"""The plan as Markdown: written for a person to edit, and read back as they and their editor saved it."""

import os
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple, get_args

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from wellworn.base.errors import WellwornError
from wellworn.base.files import write_atomically
from wellworn.base.text import one_line
from wellworn.journal.drafts import Type
from wellworn.vault.entry import digest, read_text

TIMELINE = "timeline"
PREAMBLE = """\
# Backfill plan

Nothing below is written until you run `wellworn backfill --write`. Untick or delete what you do not want, and change
any type, title or description. To ask for a topic of your own, add a ticked line such as `- [x] note: Code signing`.
Run `wellworn backfill` to see what the edited plan will cost.
"""

_MARKDOWN = MarkdownIt("commonmark").enable("strikethrough")
_BOX = re.compile(r"\[\s*(?P<tick>\S?)\s*\]\s*")
_TYPE = re.compile(rf"(?P<type>{'|'.join([*get_args(Type), TIMELINE])})\s*[:：]\s*", re.I)
_ID = re.compile(r"\(\s*topic\s+(?P<id>[0-9a-f]{8})\b[^)]*\)", re.I)
_PERIOD = re.compile(
    r"(?P<project>.*?)(?:,? (?:from|since) (?P<since>.+?))?"
    r"(?:,? (?:to|until) (?P<until>(?:[a-z]+\.? )?\d.*|today|yesterday))?",
    re.I,
)
_TICKS = ("x", "X", "✓", "✔")


class Item(NamedTuple):
    is_ticked: bool
    type: str
    title: str
    about: str
    topic: str | None  # None if the user added it
    lines: range

    @property
    def line(self) -> int:
        """As an editor numbers it."""
        return self.lines[0] + 1

    @property
    def key(self) -> str:
        """A topic can be split by copying its line and changing the title."""
        return digest(f"{self.topic} {self.title.casefold()}")


def item_text(type: str, title: str, about: str, topic: str | None = None) -> str:
    about = one_line(about)
    if _BOX.match(about):  # it would be read as an item of its own
        about = f"About {about}"
    label = f" (topic {_escaped(topic).replace(')', '')})" if topic else ""
    return f"- [x] {type}: {_escaped(title)}{label}\n" + f"  - {_escaped(about)}\n" * bool(about)


def period_of(title: str) -> tuple[str, str | None, str | None]:
    """The project, the first day and the last in a timeline item, which reads `shop from 2026-01-01 to 2026-02-01`."""
    found = _PERIOD.fullmatch(title)
    assert found
    return found["project"], found["since"], found["until"]


def read(path: str) -> list[Item]:
    return parse(read_text(path)) if os.path.exists(path) else []


def parse(text: str) -> list[Item]:
    """Items are the entries of lists that begin with a box or name a topic. All else is for people."""
    return list(_items(SyntaxTreeNode(_MARKDOWN.parse(text))))


def append(path: str, text: str) -> None:
    before = read_text(path) if os.path.exists(path) else PREAMBLE
    write_atomically(path, f"{before.rstrip()}\n\n{text}".encode())


def remove(path: str, is_gone: Callable[[Item], bool], topics: set[str]) -> None:
    """Take items out, and any other line that names one of `topics`, as in a comment."""
    try:
        text = read_text(path)
    except FileNotFoundError:
        return
    except WellwornError:
        if topics:  # what is to be forgotten must go, even where it cannot be told from the rest
            os.remove(path)
        return
    lines = text.split("\n")
    gone = {number for item in parse(text) if is_gone(item) for number in item.lines}
    for number, line in enumerate(lines):
        if (named := _ID.search(line)) and named["id"].lower() in topics:
            gone.add(number)
            if "".join(lines[number + 1 : number + 2]).startswith(("  ", "\t")):
                gone.add(number + 1)
    if gone:
        write_atomically(path, "\n".join(line for number, line in enumerate(lines) if number not in gone).encode())


def _items(node: SyntaxTreeNode) -> Iterator[Item]:
    for child in node.children:
        if child.type == "list_item" and (item := _item(child)):
            yield item
        if child.type != "inline":
            yield from _items(child)


def _item(node: SyntaxTreeNode) -> Item | None:
    if not (node.map and node.children and node.children[0].type == "paragraph"):
        return None
    head = _plain(node.children[0])
    box, named = _BOX.match(head), _ID.search(head)
    rest = head[box.end() :] if box else head
    typed = _TYPE.match(rest)
    if not (box or named or (typed and node.level < 2)):
        return None
    title, *remark = _ID.split(rest[typed.end() :] if typed else rest)[::2]
    below = [_plain(each) for child in node.children[1:] for each in _description(child)]
    is_struck = any(each.type == "s" for each in node.children[0].walk())
    return Item(
        is_ticked=not is_struck and (not box or box["tick"] in _TICKS),
        type=typed["type"].lower() if typed else "note",
        title=one_line(title),
        about=one_line(" ".join([*remark, *below])),
        topic=named["id"].lower() if named else None,
        lines=range(*node.map),
    )


def _description(node: SyntaxTreeNode) -> Iterator[SyntaxTreeNode]:
    """The paragraphs under an item, other than those of items that were indented under it."""
    if node.type == "paragraph":
        yield node
    elif not (node.type == "list_item" and _item(node)):
        for child in node.children:
            yield from _description(child)


def _plain(paragraph: SyntaxTreeNode) -> str:
    """Without emphasis, escapes or comments, all of which editors add."""
    return "".join(map(_own_text, paragraph.walk())).strip()


def _own_text(node: SyntaxTreeNode) -> str:
    if node.type == "text" or (node.type == "html_inline" and not node.content.startswith("<!--")):
        return node.content
    if node.type == "code_inline":
        return f"`{node.content}`"
    return " " if node.type in ("softbreak", "hardbreak") else ""


def _escaped(text: str) -> str:
    """So that a model's words are read back as they were, and never as markup or as another item."""
    text = one_line(re.sub(r"(?i)\((?=\s*topic\s)", "(the ", text))
    return re.sub(r"([\\`*\[\]<~&]|(?<!\w)_|_(?!\w)|^[#>+-]|(?<=\d)[.)](?= |$))", r"\\\1", text)
