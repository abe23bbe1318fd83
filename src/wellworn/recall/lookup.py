"""Opening and listing things by id, as far as the viewer may see them."""

from __future__ import annotations

from wellworn.archive import store
from wellworn.base import jsontext
from wellworn.base.database import column, records
from wellworn.base.dates import iso
from wellworn.base.errors import NotFoundError, WellwornError
from wellworn.recall.hit import Hit, note_hit
from wellworn.recall.scope import STATE, Scope
from wellworn.vault.layout import GAINED_BY_USE, LIFETIMES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# What an entry's properties are when its file does not set them.
_LISTS = ("tags", "aliases", "cues", "projects", "rejected", "evidence", "guard", "paths", "annotations", "folded")
_SINGLES = ("confidence", "why", "supersedes", "owner", "author", "due", "outcome", "lesson")
_STARTS = "id >= :prefix AND id < :prefix || char(1114111)"


def identify(scope: Scope, given: str) -> tuple[str, str]:
    """Whether an id, a unique prefix or an entry's title names a `note`, `session` or `message`; and its id."""
    prefix = given.strip()
    parameters = scope.parameters | {"prefix": prefix}
    notes = f"SELECT DISTINCT id FROM notes WHERE {scope.visible_notes} AND "
    sessions = f"SELECT id FROM sessions WHERE started NOT NULL AND {scope.sessions} AND "
    found = [("note", id) for id in column(scope.db, f"{notes} {_STARTS} LIMIT 6", parameters)]
    found += [("session", id) for id in column(scope.db, f"{sessions} {_STARTS} LIMIT 6", parameters)]
    found += [
        ("message", id)
        for id, session in store.messages_starting(scope.db, prefix)
        if column(scope.db, f"{sessions} id = :id", parameters | {"id": session})
    ]
    found = [pair for pair in found if pair[1] == prefix] or found
    found = found or [("note", id) for id in column(scope.db, f"{notes} title = :prefix COLLATE NOCASE", parameters)]
    if not found and prefix != prefix.lower():
        return identify(scope, prefix.lower())
    if not (found and prefix):
        raise NotFoundError(f"Nothing has the id {given!r}. Find one with: wellworn search WORDS")
    if len(found) > 1:
        raise WellwornError(f"{given!r} could be any of {', '.join(id for _, id in found)}. Give more of the id.")
    return found[0]


def sessions(scope: Scope, limit: int) -> list[dict[str, Any]]:
    """Conversations that a person had, latest first: not those of subagents, or with only harness text."""
    condition = f"parent ISNULL AND title NOT NULL AND {scope.sessions}"
    condition += "" if "host" in scope.parameters else " AND host != 'git'"
    return store.sessions_where(scope.db, condition, scope.parameters, limit)


def injections(scope: Scope, limit: int, session: str) -> list[dict[str, Any]]:
    """Latest first, leaving out any that quoted what the viewer may not see."""
    viewer = scope.viewer
    told = scope.activity.injections(limit, session, viewer.agent, viewer.keeper) if viewer.conversations else []
    return [each for each in told if scope.hidden.isdisjoint(hit.get("project") for hit in each["hits"])]


def open_session(scope: Scope, id: str, offset: int = 0, limit: int = -1) -> dict[str, Any]:
    (session,) = store.sessions_where(scope.db, "id = :id", {"id": id})
    subagents = column(scope.db, "SELECT id FROM sessions WHERE parent = ? AND started NOT NULL", (id,))
    messages = store.messages_of(scope.db, id, offset, limit)
    return {"source": "session", **session, "subagents": subagents, "offset": offset, "messages": messages}


def open_message(scope: Scope, id: str, context: int) -> dict[str, Any]:
    """The message, with `context` turns of prose on either side and the actions among them."""
    ((_, session),) = store.messages_starting(scope.db, id)
    position, reach = store.position_of(scope.db, id), 12 * context
    opened = open_session(scope, session, max(position - reach, 0), min(position, reach) + 1 + reach)
    around, at = opened["messages"], min(position, reach)
    turns = [place for place, message in enumerate(around) if message["kind"] in store.PROSE]
    first = min([at, *[place for place in turns if place < at][-context:]])
    last = max([at, *[place for place in turns if place > at][:context]])
    about = {name: opened[name] for name in ("project", "host", "title")}
    return {"source": "message", **around[at], **about, "session": session, "position": position} | {
        "messages": around[first : last + 1]
    }


def note_with_id(scope: Scope, id: str) -> Hit:
    query = f"SELECT min(no) FROM notes WHERE id = :id AND {scope.visible_notes}"
    return note_hit(scope, scope.db.execute(query, scope.parameters | {"id": id}).get, verbatim=True)


def open_note(scope: Scope, id: str) -> dict[str, Any]:
    hit = note_with_id(scope, id)
    head = {"source": hit.source, "id": hit.id, "type": hit.kind, "title": hit.title}
    return _with_properties(scope, head, hit.details, hit.seconds) | {"body": hit.text}


def entries(scope: Scope, limit: int = -1, bodies: bool = False) -> list[dict[str, Any]]:
    """Latest first."""
    query = f"""
        SELECT source, id, type, title, {STATE} AS state, time, properties {", text AS body" * bodies} FROM notes
        WHERE source = 'entry' AND {scope.notes} ORDER BY time DESC, no DESC LIMIT {limit:d}"""
    rows = records(scope.db, query, scope.parameters)
    return [_with_properties(scope, row, jsontext.loads(row.pop("properties")), row.pop("time")) for row in rows]


def _with_properties(scope: Scope, head: dict[str, Any], properties: dict[str, Any], updated: float) -> dict[str, Any]:
    entry: dict[str, Any] = head | {name: [] for name in _LISTS} | dict.fromkeys(_SINGLES) | properties
    entry.pop("checksums", None)
    uses, lifetime = scope.activity.uses(entry["id"]), LIFETIMES[entry["lifetime"]]
    until = updated + lifetime + GAINED_BY_USE * uses if lifetime else None
    is_due = bool(until and until < scope.home.now() and entry["state"] == "active")
    return entry | {"uses": uses, "expires": iso(until) if until else None, "due_for_review": is_due}
