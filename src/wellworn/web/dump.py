"""Everything that the asker may see, as one JSON object."""

import base64
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from wellworn.archive import store
from wellworn.recall import lookup
from wellworn.recall.scope import Scope
from wellworn.web.figures import Figures, is_figure
from wellworn.web.links import links_in

FORMAT = 1


def dump(scope: Scope) -> Iterator[bytes]:
    """In pieces, so that a large archive is never held whole."""
    entries = lookup.entries(scope, bodies=True)
    sessions = store.sessions_where(scope.db, scope.sessions, scope.parameters)
    parts: dict[str, Iterable[dict[str, Any]]] = {
        "entries": entries,
        "figures": _figures(scope, entries),
        "sessions": (session | {"messages": store.messages_of(scope.db, session["id"])} for session in sessions),
        "log": lookup.injections(scope, -1, ""),
    }
    yield b'{"format":%d' % FORMAT
    for name, items in parts.items():
        yield b',\n"%s":[' % name.encode()
        for place, item in enumerate(items):
            yield (b",\n" if place else b"\n") + msgspec.json.encode(item)
        yield b"]"
    yield b"}\n"


def _figures(scope: Scope, entries: list[dict[str, Any]]) -> Iterable[dict[str, str]]:
    figures = Figures(scope.home)
    for name in dict.fromkeys(
        link.name for entry in entries for link in links_in(entry["body"]) if not link.is_address
    ):
        if is_figure(name) and (path := figures.find(name)):
            yield {"name": name, "base64": base64.b64encode(path.read_bytes()).decode()}
