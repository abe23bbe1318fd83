"""What every request passes before anything answers it: host, origin and sign-in."""

import re
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wellworn.base.config import Config
from wellworn.web.access import HEADER, Access
from wellworn.web.signin import COOKIE_LASTS, SignIn

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'"
)
HEADERS = {
    "content-security-policy": f"{POLICY}; frame-ancestors 'none'",
    "cache-control": "no-store",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "x-robots-tag": "noindex",
}
LOOPBACK = ("127.0.0.1", "localhost", "[::1]")


class Gate:
    def __init__(self, app: ASGIApp, sign_in: SignIn, config: Config) -> None:
        self._app, self._sign_in = app, sign_in
        self._public = {_host_name(host.rpartition("://")[2].rstrip("/")) for host in config.public_hosts}
        self._access = Access(config) if config.access_team or config.access_audience else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = None if scope["type"] == "lifespan" else await self._answer(Request(scope))
        await (answer or self._app)(scope, receive, send_guarded)

    async def _answer(self, request: Request) -> Response | None:
        """None lets the request through."""
        host = _host_name(request.headers.get("host", ""))
        if host not in LOOPBACK and host not in self._public:
            return PlainTextResponse("This host name is not among the config's public_hosts.", 403)
        if _is_foreign(request):
            return PlainTextResponse("Requests from other sites are refused.", 403)
        claims: dict[str, Any] | None = {}
        if self._access and (host not in LOOPBACK or HEADER in request.headers):
            claims = await run_in_threadpool(self._access.claims, request.headers.get(HEADER, ""))
        if claims is None:
            return PlainTextResponse("There is no valid Cloudflare Access token with this request.", 403)
        if request.scope["path"] == "/mcp":
            return None  # it asks for a bearer token of its own, and takes no cookie
        if request.scope["path"] == "/" and self._sign_in.accepts_link(request.query_params.get("token", "")):
            return self._welcome(request)
        cookie = request.cookies.get(self._sign_in.cookie_name, "")
        # A service token has no email address, and is no person.
        if reader := claims.get("email") or (self._sign_in.accepts_cookie(cookie) and cookie):
            request.state.form_token = self._sign_in.form_token(reader)
            return None
        return PlainTextResponse("To sign in, open the address that `wellworn serve` printed.", 401)

    def _welcome(self, request: Request) -> Response:
        response = RedirectResponse("/", 303)
        is_encrypted = request.headers.get("x-forwarded-proto") == "https"
        cookie = self._sign_in.cookie_name, self._sign_in.new_cookie()
        response.set_cookie(*cookie, max_age=COOKIE_LASTS, httponly=True, samesite="lax", secure=is_encrypted)
        return response


def _host_name(authority: str) -> str:
    return re.sub(r":\d+$", "", authority.lower())


def _is_foreign(request: Request) -> bool:
    """Another site, or another port of this machine, may link to a page and do nothing else."""
    headers, host = request.headers, request.headers["host"].lower()
    if "origin" in headers and headers["origin"].lower() not in (f"http://{host}", f"https://{host}"):
        return True
    is_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
    return headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_link
