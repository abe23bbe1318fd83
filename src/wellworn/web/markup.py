"""Stored text as HTML. Whatever it holds, it stays text."""

import re
from collections.abc import Callable, Collection
from functools import lru_cache
from urllib.parse import quote

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markupsafe import Markup, escape

from wellworn.base.terms import is_unspaced, terms
from wellworn.base.text import clip, one_line
from wellworn.web.figures import is_figure
from wellworn.web.links import Link, relinked

# Parsing more would keep the reader waiting, and so long a text is mostly a pasted log.
_LONGEST_PARSED = 200_000
_EMBEDDED = re.compile(r"!\[[^\[\]]*\]\(data:image/[^\s)]+\)")
# Headings, bullets, quotes, fences, the rules and edges of tables, emphasis and code.
_MARKS = re.compile(r"(?m)^[ \t]*(?:#+|[-*>]) |^```\w*|^[|:\- ]{3,}$|^\||\|$|(?<= )(?:##+|---) |\*\*|`")


def _fit_into_page(state: StateCore) -> None:
    """The page has the only first-level heading."""
    for token in state.tokens:
        if token.tag == "h1":
            token.tag = "h2"


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.startswith("data:image/") or super().validateLink(url)


def _kept_attribute(tag: str, name: str, value: str) -> str | None:
    if name == "src":
        return value if value.startswith(("/figures/", "data:image/")) else None
    return None if name == "href" and value.lower().startswith("data:") else value


_parser = _Parser("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
_parser.core.ruler.push("fit_into_page", _fit_into_page)
_cleaner = nh3.Cleaner(url_schemes={"http", "https", "mailto", "data"}, attribute_filter=_kept_attribute)


@lru_cache(maxsize=2000)
def _short_html(text: str) -> Markup:
    return Markup(_cleaner.clean(_parser.render(text)))


def html(text: str) -> Markup:
    if len(_EMBEDDED.sub("", text)) > _LONGEST_PARSED:
        return Markup('<p class="verbatim">{}</p>').format(text)
    return _short_html(text) if len(text) < 10_000 else _short_html.__wrapped__(text)


def linked(link: Link, address: str) -> str:
    """The link in plain Markdown, leading to `address`."""
    if link.is_embed and is_figure(link.name):
        return f"![{link.label}]({address})"
    return f"[{link.label or link.target}]({address})"


def entry_html(text: str, id_of: Callable[[Link], str | None]) -> Markup:
    """With its links leading to the reader's pages."""

    def replace(link: Link) -> str:
        if link.is_address:
            return link.written.lstrip("!")  # a picture from elsewhere becomes a link to it
        if is_figure(link.name):
            return linked(link, f"/figures/{quote(link.name.lstrip('./'))}")
        id = id_of(link)
        return linked(link, f"/entries/{quote(id, safe='')}") if id else link.label or link.target

    return html(relinked(text, replace))


def message_html(text: str) -> Markup:
    """Nothing that was said is hidden. A link to a project's file would lead nowhere, so only its words stay."""

    def replace(link: Link) -> str:
        return link.written.lstrip("!") if link.is_address else link.label or link.written

    return html(relinked(text, replace, keep_comments=True))


def bare(text: str) -> str:
    """Markdown as one line of words."""
    text = relinked(text, lambda link: "" if link.is_embed else link.label or link.name)
    return one_line(_MARKS.sub("", text).replace(" | ", ", "))


def gist(text: str, limit: int = 200) -> str:
    return clip(bare(_EMBEDDED.sub("", text)[: 3 * limit]), limit)


def highlighted(text: str, wanted: Collection[str]) -> Markup:
    """With the words marked that hold one of the `wanted` terms."""
    pairs = "|".join(re.escape(term) for term in sorted(wanted, key=len, reverse=True) if is_unspaced(term[0]))
    pieces = re.split(rf"({pairs + '|' if pairs else ''}[^\W\u0e00-\U0003ffff]+)", text)
    marked = {word for word in set(pieces[1::2]) if any(term in wanted for term in terms(word))}
    return Markup("".join(f"<mark>{escape(piece)}</mark>" if piece in marked else escape(piece) for piece in pieces))


def without_title(body: str, title: str) -> str:
    """A note written by hand often opens with its title, which the page has already."""
    first, _, rest = body.partition("\n")
    return rest.lstrip("\n") if first.startswith("# ") and first[2:].strip() == title else body
