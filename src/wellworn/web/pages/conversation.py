"""A conversation, a stretch at a time, with narration folded away."""

from collections import Counter
from itertools import groupby
from typing import Any

from starlette.responses import Response

from wellworn.archive import store
from wellworn.base.errors import NotFoundError
from wellworn.base.text import plural
from wellworn.recall import lookup
from wellworn.recall.scope import Scope
from wellworn.web.pages.visit import Visit

STRETCH = 80
_BEFORE_THE_HIT = 15

Message = dict[str, Any]


def conversation(visit: Visit) -> Response:
    """By its own id from the start, or by a message's id at that message."""

    def read(scope: Scope) -> dict[str, Any]:
        kind, id = lookup.identify(scope, visit.name)
        if kind == "note":
            raise NotFoundError(f"No conversation has the id {visit.name!r}.")
        hit, session, offset = None, id, visit.number("from")
        if kind == "message":
            ((hit, session),) = store.messages_starting(scope.db, id)
            offset = max(store.position_of(scope.db, id) - _BEFORE_THE_HIT, 0)
        scope.activity.log_opening(id, scope.viewer.agent, None)
        opened = lookup.open_session(scope, session, offset, STRETCH)
        subagents = store.sessions_where(
            scope.db, f"parent = :id AND {scope.sessions}", scope.parameters | {"id": session}
        )
        return {"session": opened, "hit": hit, "subagents": subagents, "turns": _turns(opened["messages"], hit)}

    return visit.page("conversation", size=STRETCH, actions=store.ACTIONS, **visit.memory.reading(read))


def _turns(messages: list[Message], hit: str | None) -> list[tuple[str, list[Message]]]:
    """Runs of messages. One that is folded away comes with a summary."""

    def is_folded(message: Message) -> bool:
        is_typed = message["role"] == "user" and message["kind"] in store.PROSE and not message["agent"]
        return not (is_typed or message["kind"] == "thought" or message["id"] == hit)

    runs = ((folded, list(run)) for folded, run in groupby(messages, is_folded))
    return [(_summary(run) if folded else "", run) for folded, run in runs]


def _summary(run: list[Message]) -> str:
    nouns = (m["kind"] if m["kind"] in store.ACTIONS else "notice" if m["kind"] == "harness" else "remark" for m in run)
    return ", ".join(plural(count, noun) for noun, count in Counter(nouns).most_common())
