"""The server: the reader's pages and MCP, behind one gate."""

import inspect
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from wellworn.base.errors import NotFoundError, WellwornError
from wellworn.base.home import Home
from wellworn.memory import Memory
from wellworn.web.background import catching_up
from wellworn.web.gate import Gate
from wellworn.web.history import prepare_history
from wellworn.web.overviews import KEEPER, Overview
from wellworn.web.pages import conversation, entry, lists, review, search, timeline
from wellworn.web.pages.visit import Visit
from wellworn.web.remote import remote_app
from wellworn.web.rendering import STATIC, templates
from wellworn.web.signin import SignIn


def build_app(home: Home, sign_in: SignIn) -> ASGIApp:
    memory = Memory(home.root, viewer=KEEPER, catch_up=False)
    topics, audit, remote = Overview(memory, "topics"), Overview(memory, "audit"), remote_app(home)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        with catching_up(Memory(home.root, viewer=KEEPER)):
            _warm_up(memory, topics, audit)
            async with remote.router.lifespan_context(remote):
                yield

    routes = [
        _route("/", lists.front),
        _route("/search", search.search),
        _route("/entries", lists.entries),
        _route("/entries/{name:path}", entry.entry),
        _route("/entries/{name:path}", entry.annotate, "POST"),
        _route("/history/{name:path}", entry.history),
        _route("/figures/{name:path}", entry.figure),
        _route("/conversations", lists.conversations),
        _route("/conversations/{name:path}", conversation.conversation),
        _route("/messages/{name:path}", conversation.conversation),
        _route("/open/{name:path}", entry.anything),
        _route("/projects", lists.projects),
        _route("/projects/{name:path}", lists.project),
        _route("/timeline", timeline.timeline),
        _route("/topics", review.topics),
        _route("/audit", review.audit),
        _route("/log", review.log),
        Route("/mcp", remote),
        Mount("/static", Assets(directory=STATIC)),
    ]
    app = Starlette(
        routes=routes, lifespan=lifespan, exception_handlers={WellwornError: _refuse, HTTPException: _refuse}
    )
    app.state.memory, app.state.topics, app.state.audit = memory, topics, audit
    return Gate(app, sign_in, home.config)


class Assets(StaticFiles):
    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers["cache-control"] = "private, max-age=600"
        return response


def _route(path: str, page: Callable[[Visit], Any], method: str = "GET") -> Route:
    async def endpoint(request: Request) -> Any:
        visit = Visit(request)
        return await (page(visit) if inspect.iscoroutinefunction(page) else run_in_threadpool(page, visit))

    return Route(path, endpoint, methods=[method])


def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, problem = error.status_code, error.detail if error.status_code != 404 else "There is no such page."
    else:
        status, problem = 404 if isinstance(error, NotFoundError) else 400, str(error)
    return Visit(request).page("problem", status, problem=problem, is_missing=status == 404)


def _warm_up(memory: Memory, *overviews: Overview) -> None:
    """So that the first reader does not wait for templates to compile, or for the embedding model to load."""
    for name in templates.list_templates():
        templates.get_template(name)
    with suppress(WellwornError):  # the pages will say what is wrong
        memory.search("memory", limit=1)
        for overview in overviews:
            overview.prepare()
    prepare_history(memory.home)
