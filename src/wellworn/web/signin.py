"""The sign-in link, which lasts while the server runs, and the cookie that it gives, which outlasts it."""

import hmac
import secrets
from pathlib import Path

from wellworn.base.database import Lock
from wellworn.base.dates import DAY
from wellworn.base.files import write_atomically
from wellworn.base.home import Home
from wellworn.web.tokens import new_token

COOKIE_LASTS = 30 * DAY
_KEY_BYTES = 32


class SignIn:
    def __init__(self, home: Home, sign_everyone_out: bool = False) -> None:
        self._now, self.token, path = home.now, new_token(), Path(home.path("reader.key"))
        with Lock(home, "tokens"):
            if sign_everyone_out or not path.exists() or path.stat().st_size != _KEY_BYTES:
                write_atomically(path, secrets.token_bytes(_KEY_BYTES))
            self._key = path.read_bytes()
        # Browsers share cookies between ports, and two memories must not sign each other out.
        self.cookie_name = f"wellworn-{self._signature('name')[:8]}"

    def accepts_link(self, token: str) -> bool:
        return is_same(token, self.token)

    def new_cookie(self) -> str:
        return self._cookie(str(int(self._now()) + COOKIE_LASTS))

    def accepts_cookie(self, cookie: str) -> bool:
        expiry = cookie.partition(".")[0]
        return is_same(cookie, self._cookie(expiry)) and self._now() < int(expiry)

    def form_token(self, reader: str) -> str:
        """What a form must carry, and no other site can know."""
        return self._signature(f"form {reader}")

    def _cookie(self, expiry: str) -> str:
        return f"{expiry}.{self._signature(f'cookie {expiry}')}"

    def _signature(self, text: str) -> str:
        return hmac.new(self._key, text.encode(), "sha256").hexdigest()


def is_same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())
