"""Cloudflare Access: the token that it adds to each request which it lets through."""

from typing import Any

import jwt

from wellworn.base.config import Config
from wellworn.base.errors import WellwornError

HEADER = "cf-access-jwt-assertion"


def issuer_of(team: str) -> str:
    """A team is given by its name, its host name or its address."""
    if "://" in team:
        return team.rstrip("/")
    return f"https://{team.removesuffix('.cloudflareaccess.com')}.cloudflareaccess.com"


class Access:
    def __init__(self, config: Config) -> None:
        if not (config.access_team and config.access_audience):
            missing = "access_audience" if config.access_team else "access_team"
            raise WellwornError(f"Cloudflare Access is half set up. Finish with: wellworn config {missing} VALUE")
        self._issuer, self._audience = issuer_of(config.access_team), config.access_audience
        self._keys = jwt.PyJWKClient(f"{self._issuer}/cdn-cgi/access/certs", timeout=5)

    def claims(self, token: str) -> dict[str, Any] | None:
        """None unless the token is valid. May wait for Cloudflare's keys."""
        try:
            key = self._keys.get_signing_key_from_jwt(token)
            return jwt.decode(
                token, key, ["RS256"], {"require": ["exp"]}, audience=self._audience, issuer=self._issuer, leeway=30
            )
        except jwt.PyJWTError:
            return None
