"""Calling an outside service: a few patient tries, and errors that name no address or key."""

import logging
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import httpx2
import msgspec

from wellworn import WellwornError
from wellworn.companions.keys import without_keys
from wellworn.companions.text import excerpt

T = TypeVar("T")

TRIES = 3
PAUSE = 1.0
_LONGEST_WAIT = 10
_TIMEOUT = 30

# Loading them takes longer than most requests.
_certificates = cache(httpx2.create_ssl_context)
# It logs every address, and Etherscan's hold the key.
logging.getLogger("httpx2").setLevel(logging.WARNING)


class ServiceError(WellwornError):
    def __init__(self, message: str, may_have_acted: bool = False) -> None:
        super().__init__(without_keys(message))
        self.may_have_acted = may_have_acted


class Service:
    """`advice` says what to do about each status."""

    def __init__(self, name: str, url: str, advice: Mapping[int, str], token: str = "") -> None:
        self._name, self._url, self._advice = name, url.rstrip("/"), advice
        self._headers = {"User-Agent": "wellworn (a personal, read-only scout)"}
        self._headers |= {"Authorization": f"Bearer {token}"} if token else {}

    def get(self, path: str, shape: type[T], query: Mapping[str, Any]) -> T:
        given = {name: value for name, value in query.items() if value is not None}
        for tries_left in reversed(range(TRIES)):
            reply = self._send("GET", path, params=given)
            may_pass = reply.status_code == 429 or reply.is_server_error
            if not (may_pass and tries_left and _wait(reply) <= _LONGEST_WAIT):
                break
            time.sleep(_wait(reply))
        return self._read(reply, shape)

    def post(self, path: str, shape: type[T], **content: Any) -> T:
        """Tried only once, since a request that seems to fail may have been carried out."""
        return self._read(self._send("POST", path, **content), shape)

    def _send(self, method: str, path: str, **content: Any) -> httpx2.Response:
        try:
            with httpx2.Client(headers=self._headers, timeout=_TIMEOUT, verify=_certificates()) as client:
                return client.request(method, self._url + path, **content)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            problem = f"{self._name} did not answer ({type(error).__name__}). Check the connection, and try again."
            raise ServiceError(problem, not isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)) from None

    def _read(self, reply: httpx2.Response, shape: type[T]) -> T:
        if not reply.is_success:
            advice = self._advice.get(reply.status_code, "Try again later.")
            if reply.status_code == 429:
                advice = f"Its rate limit or usage cap is reached. Try again in {_wait(reply) // 60 + 1:.0f} min."
            raise ServiceError(f"{self._name} refused: {_cause(reply)}. {advice}", reply.is_server_error)
        try:
            return msgspec.json.decode(reply.content, type=shape, strict=False)
        except ValueError as error:
            raise ServiceError(f"{self._name} gave a reply in an unknown form ({error}).", True) from None


def _wait(reply: httpx2.Response) -> float:
    """Each service names its header differently; Reddit gives seconds, and the others a time."""
    for name, value in reply.headers.items():
        if reply.status_code == 429 and name.endswith(("-reset", "retry-after")):
            with suppress(ValueError):
                return max(PAUSE, float(value) - (time.time() if float(value) > 1e9 else 0))
    return PAUSE


def _cause(reply: httpx2.Response) -> str:
    with suppress(ValueError):
        match reply.json():
            case {"detail": str(why)} | {"error": {"message": str(why)}} | {"errors": [{"message": str(why)}, *_]}:
                return f"HTTP {reply.status_code}, {excerpt(without_keys(why), 200).rstrip('.')}"
    return f"HTTP {reply.status_code}"
