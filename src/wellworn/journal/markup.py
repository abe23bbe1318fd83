"""Turning a phrase of an entry into a link to another, and changing nothing else."""

import re
from itertools import islice, pairwise

from markdown_it import MarkdownIt
from markdown_it.common.utils import escapeHtml

from wellworn.base.terms import is_unspaced

_MARKDOWN = MarkdownIt("commonmark").enable("table")
_OPEN, _CLOSE = "\ue000", "\ue001"
_MARKUP = re.compile(r"[\[\]|#^`*<>&\\$%~=\r\n]")
# What Obsidian reads in text that CommonMark takes for plain: links, footnotes, comments, mathematics, addresses.
_TAKEN = re.compile(r"\[\[.*?\]\]|\[[^\[\]]*\]|%%.*?%%|\$\$.*?\$\$|\$[^$\n]*\$|\S*(?:://|www\.|@)\S*", re.S)
_ENDS_A_WORD = re.compile(r"""[.,;:!?)"'”’*]*(?:\s|\Z)""")
_MOST_TRIES = 20


def can_link_to(name: str) -> bool:
    return bool(name.strip()) and not _MARKUP.search(name)


def has_link(text: str, target: str) -> bool:
    return bool(re.search(rf"\[\[(?:[^\]|]*/)?{re.escape(target)}(?:\.md)?\\?[\]|#]", text, re.I))


def with_link(text: str, anchor: str, target: str) -> str:
    """The text with the first `anchor` that stands in plain prose linked to `target`, or else as it was."""
    if not (can_link_to(anchor) and can_link_to(target) and anchor == anchor.strip()) or has_link(text, target):
        return text
    taken = [match.span() for match in _TAKEN.finditer(text)]
    link, marked = f"[[{target}]]" if anchor == target else f"[[{target}|{anchor}]]", f"{_OPEN}{anchor}{_CLOSE}"
    for match in islice(re.finditer(re.escape(anchor), text), _MOST_TRIES):
        before, after = text[: match.start()], text[match.end() :]
        is_free = not any(start < match.end() and match.start() < end for start, end in taken)
        if is_free and _stands_alone(before, anchor, after) and _is_prose(before + marked + after, marked):
            linked = before + link + after
            # The parser has the last word on whether the brackets have changed what anything else means.
            if _MARKDOWN.render(linked).replace(escapeHtml(link), escapeHtml(anchor)) == _MARKDOWN.render(text):
                return linked
    return text


def _stands_alone(before: str, anchor: str, after: str) -> bool:
    """Not part of a longer word, a path or a tag."""
    lead = before.rstrip("(\"'“‘*")[-1:]
    begins = not lead.strip() or _is_unspaced(lead) or (is_unspaced(anchor[0]) and lead.isalnum())
    ends = _ENDS_A_WORD.match(after) or _is_unspaced(after[0]) or (is_unspaced(anchor[-1]) and after[0].isalnum())
    return bool(begins and ends)


def _is_unspaced(character: str) -> bool:
    return is_unspaced(character) or character in "。、，：；！？（）「」"


def _is_prose(text: str, marked: str) -> bool:
    """In a paragraph that has no HTML, and there outside code and links."""
    if text.count(marked) != 1:
        return False
    blocks = _MARKDOWN.parse(text)
    for opening, block in pairwise(blocks):
        pieces = block.children or []
        if opening.type == "paragraph_open" and all(piece.type != "html_inline" for piece in pieces):
            depth = 0
            for piece in pieces:
                depth += piece.nesting if piece.tag == "a" else 0
                if piece.type == "text" and not depth and marked in piece.content:
                    return True
    return False
