"""Tokens for agents on other machines. Only their hashes are kept."""

import hashlib
import secrets
from collections.abc import Sequence
from pathlib import Path

import msgspec

from wellworn.base.database import Lock
from wellworn.base.dates import iso
from wellworn.base.errors import NotFoundError, WellwornError
from wellworn.base.files import write_atomically
from wellworn.base.home import Home
from wellworn.recall.scope import Viewer


class Grant(msgspec.Struct, frozen=True):
    """What a token lets its bearer see, besides the shared entries and its own."""

    agent: str
    conversations: bool
    projects: list[str] | None  # None opens all that are not confined
    issued: str

    @property
    def viewer(self) -> Viewer:
        return Viewer(self.agent, guest=True, conversations=self.conversations, projects=self.projects)


def new_token() -> str:
    """In a shape that the redactor knows, so that one pasted into a conversation is never stored."""
    return f"wellworn_{secrets.token_urlsafe(32)}"


class Tokens:
    """Read anew at every use, so that a revocation holds from the next request."""

    def __init__(self, home: Home) -> None:
        self._home, self._path = home, Path(home.path("tokens.json"))

    def issue(self, agent: str, conversations: bool = False, projects: Sequence[str] = ()) -> str:
        """An agent has one token, so this revokes any that it had."""
        if not (agent := agent.strip().casefold()) or not agent.isprintable():
            raise WellwornError("A token needs its agent's name, as in: wellworn token issue laptop")
        token, grant = new_token(), Grant(agent, conversations, list(projects) or None, iso(self._home.now()))
        with Lock(self._home, "tokens"):
            self._write(self._without(agent) | {_hash(token): grant})
        return token

    def revoke(self, agent: str) -> None:
        with Lock(self._home, "tokens"):
            if (others := self._without(agent.strip().casefold())) == self._read():
                raise NotFoundError(f"{agent!r} has no token. See who has one with: wellworn token list")
            self._write(others)

    def grants(self) -> list[Grant]:
        return list(self._read().values())

    def grant_of(self, token: str) -> Grant | None:
        return self._read().get(_hash(token))

    def _without(self, agent: str) -> dict[str, Grant]:
        return {hashed: grant for hashed, grant in self._read().items() if grant.agent != agent}

    def _read(self) -> dict[str, Grant]:
        if not self._path.exists():
            return {}
        try:
            return msgspec.json.decode(self._path.read_text(encoding="utf-8-sig"), type=dict[str, Grant])
        except ValueError as error:
            raise WellwornError(f"{self._path} is damaged ({error}). Delete it, and issue the tokens again.") from None

    def _write(self, grants: dict[str, Grant]) -> None:
        write_atomically(self._path, msgspec.json.format(msgspec.json.encode(grants)))


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
