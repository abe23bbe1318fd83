"""MCP over HTTP. The bearer token alone says who is asking."""

from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.transport_security import TransportSecuritySettings
from starlette.applications import Starlette

from wellworn.base.errors import WellwornError
from wellworn.base.home import Home
from wellworn.mcp.server import build_server
from wellworn.memory import Memory
from wellworn.web.tokens import Tokens


class Bearers:
    def __init__(self, home: Home) -> None:
        self._home, self._tokens = home, Tokens(home)

    async def verify_token(self, token: str) -> AccessToken | None:
        grant = self._tokens.grant_of(token)
        return AccessToken(token=token, client_id=grant.agent, scopes=[]) if grant else None

    def callers_memory(self) -> Memory:
        if not ((access := get_access_token()) and (grant := self._tokens.grant_of(access.token))):
            raise WellwornError("This token has been revoked.")
        return Memory(self._home.root, viewer=grant.viewer, catch_up=False)


def remote_app(home: Home) -> Starlette:
    bearers = Bearers(home)
    # The SDK demands an issuer, though nothing here speaks OAuth.
    auth = AuthSettings.model_validate({"issuer_url": "http://localhost", "resource_server_url": None})
    return build_server(bearers.callers_memory, token_verifier=bearers, auth=auth).streamable_http_app(
        stateless_http=True,
        json_response=True,
        # The gate has checked the host and the origin.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )
