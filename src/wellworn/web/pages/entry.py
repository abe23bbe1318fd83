"""An entry, its history, its figures and the box for annotating it."""

import asyncio
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, RedirectResponse, Response

from wellworn.base.background import start_sweep
from wellworn.base.errors import NotFoundError, WellwornError
from wellworn.journal import annotations
from wellworn.models.choice import chosen
from wellworn.recall import lookup, wording
from wellworn.recall.hit import Hit, message_hit
from wellworn.recall.scope import Scope
from wellworn.web import markup
from wellworn.web.figures import MEDIA_TYPES, Figures
from wellworn.web.history import MOST_REVISIONS, revisions
from wellworn.web.links import Names
from wellworn.web.pages.visit import Visit
from wellworn.web.rendering import address
from wellworn.web.signin import is_same

PAGES = {"note": "/entries/", "session": "/conversations/", "message": "/messages/"}
_SHORTEST_ID = 8
_LARGEST_FORM = 1 << 20
# An SVG opened by itself is a document, which could otherwise run a script as the reader.
_FIGURE_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def entry(visit: Visit, draft: str = "", problem: str | None = None) -> Response:
    def read(scope: Scope) -> dict[str, Any]:
        opened, names = _opened(scope, visit.name), Names(scope)
        scope.activity.log_opening(opened["id"], scope.viewer.agent, None)
        replaced = opened["supersedes"] and _cited(scope, opened["supersedes"].strip("[]"))
        return {
            "entry": opened,
            "standing": wording.standing(lookup.note_with_id(scope, opened["id"])),
            "body": markup.entry_html(markup.without_title(opened["body"], opened["title"]), names.id_of),
            "backlinks": names.linking_to(opened),
            "evidence": [_evidence(scope, item) for item in opened["evidence"]],
            "replaced": replaced,
            "annotations": annotations.annotations_of(opened["annotations"], opened["folded"]),
            "will_fold": bool(chosen(scope.home.config, "annotations")),
        }

    form = {"draft": draft, "problem": problem, "longest": annotations.LONGEST}
    return visit.page("entry", 400 if problem else 200, **form, **visit.memory.reading(read))


def history(visit: Visit) -> Response:
    opened = visit.memory.reading(lambda scope: _opened(scope, visit.name))
    return visit.page(
        "history", entry=opened, revisions=revisions(visit.memory.home, opened["path"]), most=MOST_REVISIONS
    )


async def annotate(visit: Visit) -> Response:
    body = b""
    async for chunk in visit.request.stream():
        if len(body := body + chunk) > _LARGEST_FORM:
            raise HTTPException(413, "That is too long for an annotation.")
    form, home = dict(parse_qsl(body.decode(errors="replace"))), visit.memory.home
    if not is_same(form.get("form_token", ""), visit.request.state.form_token):
        raise HTTPException(403, "The form is from another sign-in. Go back, copy your words and reload the page.")
    try:
        annotated = await run_in_threadpool(annotations.annotate, home, visit.name, form.get("text", ""))
    except (WellwornError, OSError) as error:
        return await run_in_threadpool(entry, visit, form.get("text", ""), str(error))
    # No agent may be at work by then, whose hooks would start the sweep.
    asyncio.get_running_loop().call_later(annotations.SETTLED_AFTER + 1, start_sweep, home)
    return RedirectResponse(f"{address('/entries/', annotated.id)}#annotations", 303)


def figure(visit: Visit) -> Response:
    if not (path := Figures(visit.memory.home).find(visit.name)):
        raise NotFoundError(f"The vault has no figure {visit.name!r}.")
    headers = {"content-security-policy": _FIGURE_POLICY}
    return FileResponse(path, headers=headers, media_type=MEDIA_TYPES[path.suffix.lower()])


def anything(visit: Visit) -> Response:
    """The page of whatever has this id."""
    kind, id = visit.memory.reading(lambda scope: lookup.identify(scope, visit.name))
    return RedirectResponse(address(PAGES[kind], id) + "#hit" * (kind == "message"), 303)


def _opened(scope: Scope, given: str) -> dict[str, Any]:
    kind, id = lookup.identify(scope, given)
    if kind != "note":
        raise NotFoundError(f"No entry has the id {given!r}.")
    return lookup.open_note(scope, id)


def _evidence(scope: Scope, item: str) -> dict[str, str]:
    if item.startswith(("https://", "http://")):
        return {"kind": "address", "address": item, "text": item}
    id = item.rpartition(":")[2].strip()
    return (_cited(scope, id) if len(id) >= _SHORTEST_ID else None) or {"kind": "other", "text": item}


def _cited(scope: Scope, given: str) -> dict[str, str] | None:
    with suppress(WellwornError):
        kind, id = lookup.identify(scope, given)
        cited = {"kind": kind, "address": address(PAGES[kind], id)}
        if kind == "message":
            hit = _message(scope, id)
            return cited | {
                "address": f"{cited['address']}#hit",
                "text": markup.gist(hit.text),
                "by": wording.standing(hit),
                "time": hit.time,
            }
        if kind == "session":
            return cited | {"text": lookup.open_session(scope, id, limit=0)["title"] or "A conversation"}
        return cited | {"text": lookup.note_with_id(scope, id).title}
    return None


def _message(scope: Scope, id: str) -> Hit:
    return message_hit(scope.db, scope.db.execute("SELECT no FROM messages WHERE key = ?", (int(id, 16),)).get)
