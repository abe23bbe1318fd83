"""Links between entries, as Obsidian writes them."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote

from wellworn.base import jsontext
from wellworn.base.database import records
from wellworn.recall.scope import Scope

_PARTS = re.compile(
    r"""(?P<code> ^[ \t>]*(?P<fence>`{3,}|~{3,})[^`\n]*\n.*?(?:(?P=fence)|\Z) | ``[^\n]+?`` | `[^`\n]+` )
    | (?P<comment> <!--.*?--> | (?<!\w)%%.*?%% )
    | (?P<bang>!?) (?: \[\[ (?P<target>[^\s\[\]|][^\[\]|\n]*?) (?: \\?\| (?P<label>[^\[\]\n]*) )? \]\]
        | \[ (?P<words>[^\[\]\n]*) \] \( (?: <(?P<spaced>[^<>\n]+)> | (?P<address>(?:[^\s()]++|\([^\s()]*\))+) )
            (?:\ "[^"\n]*")? \) )""",
    re.MULTILINE | re.DOTALL | re.VERBOSE,
)


class Link(NamedTuple):
    target: str
    label: str
    is_embed: bool
    written: str

    @property
    def is_address(self) -> bool:
        """Whether it names a place with a scheme, and so nothing in the vault."""
        return not self.written.endswith("]]") and bool(re.match(r"[a-z][\w+.-]*:|//", self.target, re.IGNORECASE))

    @property
    def name(self) -> str:
        return self.target.partition("#")[0].strip()


def relinked(text: str, replace: Callable[[Link], str], keep_comments: bool = False) -> str:
    """The Markdown with each link replaced. Code stays as it is."""

    def rewritten(part: re.Match[str]) -> str:
        if link := _link(part):
            return replace(link)
        return part[0] if part["code"] or keep_comments else ""

    if not any(mark in text for mark in ("[", "<!--", "%%")):
        return text
    return _PARTS.sub(rewritten, text)


def links_in(text: str) -> Iterator[Link]:
    return filter(None, map(_link, _PARTS.finditer(text)))


def _link(part: re.Match[str]) -> Link | None:
    if part["target"]:
        return Link(part["target"], part["label"] or "", bool(part["bang"]), part[0])
    if address := part["address"] or part["spaced"]:
        return Link(unquote(address), part["words"], bool(part["bang"]), part[0])
    return None


class Names:
    """The entries that a viewer may see, by the names that links give them."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def id_of(self, link: Link) -> str | None:
        return None if link.is_address else self._ids.get(link.name.casefold().removesuffix(".md").lstrip("./"))

    def linking_to(self, entry: dict[str, Any]) -> list[dict[str, Any]]:
        """Latest first."""
        scope, stem = self._scope, entry["path"].rpartition("/")[2][:-3]
        # SQL knows the letter case only of ASCII, and a link may have its spaces escaped.
        patterns = {re.sub(r"[^!-~]+", "%", f"%{name}%") for name in (stem, entry["title"], *entry["aliases"])}
        query = f"""
            SELECT id, title, type, text FROM notes
            WHERE +source = 'entry' AND id != :id AND {scope.visible_notes}
                AND EXISTS (SELECT 1 FROM json_each(:patterns) WHERE text LIKE value)
            ORDER BY time DESC"""
        rows = records(scope.db, query, scope.parameters | {"id": entry["id"], "patterns": jsontext.dumps([*patterns])})
        return [row for row in rows if any(self.id_of(link) == entry["id"] for link in links_in(row["text"]))]

    @cached_property
    def _ids(self) -> dict[str, str]:
        # As one row, which is much quicker to fetch than thousands, and the same until an entry is named anew.
        query = f"""
            SELECT json_group_array(json_array(id, path, title, properties -> 'aliases')) FROM notes
            WHERE +source = 'entry' AND {self._scope.visible_notes}"""
        return _by_name(self._scope.home.path("vault", ""), self._scope.db.execute(query, self._scope.parameters).get)


@lru_cache(maxsize=1)
def _by_name(vault: str, entries: str) -> dict[str, str]:
    """A file's name counts before a title, and a title before an alias."""
    files, titles, aliases = {}, {}, {}
    for id, path, title, others in jsontext.loads(entries):
        name = path.removeprefix(vault)[:-3].casefold()
        files[name] = files[name.rpartition("/")[2]] = titles[title.casefold()] = id
        aliases.update(dict.fromkeys(map(str.casefold, others or ()), id))
    return aliases | titles | files
