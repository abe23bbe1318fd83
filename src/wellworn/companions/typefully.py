"""Typefully's drafts. Its key could publish, so the one request that writes is built from fixed keys."""

import hashlib
from collections.abc import Sequence
from typing import Generic, TypeVar

from msgspec import Struct

from wellworn import WellwornError
from wellworn.companions.companion import Companion
from wellworn.companions.keys import key
from wellworn.companions.service import Service, ServiceError

T = TypeVar("T")

KEY = "TYPEFULLY_API_KEY"
_PAGE, _MOST = 50, 200
_ADVICE = dict.fromkeys((401, 403), f"Check {KEY}.") | {404: "Check the account's id."}


class SocialSet(Struct):
    id: int
    username: str | None = None
    name: str | None = None


class Draft(Struct):
    id: int
    status: str
    preview: str | None = None
    scheduled_date: str | None = None
    private_url: str | None = None


class _Page(Struct, Generic[T]):
    results: list[T]
    next: str | None = None


class Typefully:
    def __init__(self, companion: Companion) -> None:
        self._state = companion.state
        self._service = Service("Typefully", companion.settings.typefully.url, _ADVICE, key(KEY))

    def accounts(self) -> list[SocialSet]:
        return self._all("/social-sets", _Page[SocialSet])

    def queue(self, account: int, status: str) -> list[Draft]:
        return self._all(f"/social-sets/{account:d}/drafts", _Page[Draft], status=status, order_by="-updated_at")

    def push(self, account: int, title: str, posts: Sequence[str]) -> Draft:
        # Typefully cannot tell a repeated request from a new one, so we must.
        mark = f"pushed {account} {hashlib.sha256(repr(list(posts)).encode()).hexdigest()}"
        if not self._state.once(mark):
            raise WellwornError("This thread has been sent to Typefully before. Look for it in the queue.")
        thread = {"enabled": True, "posts": [{"text": text} for text in posts]}
        try:
            body = {"draft_title": title, "platforms": {"x": thread}}
            draft = self._service.post(f"/social-sets/{account:d}/drafts", Draft, json=body)
        except ServiceError as error:
            if error.may_have_acted:
                raise ServiceError(f"{error} The draft may have been made all the same: look in the queue.") from None
            self._state.give_back(mark, 1)
            raise
        if draft.status != "draft":
            raise ServiceError(f"Typefully made {draft.id} {draft.status!r}, not a draft. Check it there at once.")
        return draft

    def _all(self, path: str, shape: type[_Page[T]], **query: str) -> list[T]:
        found: list[T] = []
        while len(found) < _MOST:
            page = self._service.get(path, shape, {"limit": _PAGE, "offset": len(found), **query})
            found += page.results
            if not (page.next and page.results):
                break
        return found
