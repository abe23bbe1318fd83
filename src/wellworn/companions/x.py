"""Reading X, which charges for each post and author once a day."""

import html
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from msgspec import Struct, field

from wellworn import WellwornError
from wellworn.companions.companion import Companion
from wellworn.companions.keys import key
from wellworn.companions.post import Post
from wellworn.companions.service import Service, ServiceError
from wellworn.companions.text import excerpt

KEY = "X_BEARER_TOKEN"
_POST_PRICE, _AUTHOR_PRICE = 0.005, 0.010
_PAGE = 100
_FIELDS = {
    "expansions": "author_id",
    "user.fields": "username,public_metrics",
    "tweet.fields": "created_at,author_id,public_metrics,note_tweet",
}
_ADVICE = {401: f"Check {KEY}.", 402: "Add credit to the developer account.", 403: f"Check what {KEY} may read."}
LINK = re.compile(r"https://(?:www\.|mobile\.)?(?:x|twitter)\.com/[\w/]+/status/([0-9]+)")


class _Tweet(Struct):
    """X's documents disagree on some names, so both are read."""

    id: str
    text: str
    created_at: datetime
    author_id: str = ""
    public_metrics: dict[str, int] = {}
    note_tweet: dict[str, Any] = {}
    note_post: dict[str, Any] = {}


class _User(Struct):
    id: str
    username: str = ""
    public_metrics: dict[str, int] = {}


class _Includes(Struct):
    users: list[_User] = []


class _Reply(Struct):
    data: list[_Tweet] | _Tweet = []
    includes: _Includes = field(default_factory=_Includes)
    meta: dict[str, Any] = {}
    errors: list[dict[str, Any]] = []


class X:
    """One scan's reading. `read` and `cost` say what it has come to."""

    def __init__(self, companion: Companion) -> None:
        self._state, self._settings, self._day = companion.state, companion.settings.x, companion.today
        self.read, self.cost, self.was_capped = 0, 0.0, False

    def posts(self, name: str, since: float, cap: int) -> Iterator[Post]:
        """A list's, newest first, reading at most `cap`. Reposts are left out: the conversation is at the original."""
        token = None
        while cap > 0:
            path, wanted = f"/lists/{self._settings.lists[name]}/tweets", min(cap, _PAGE)
            posts, token = self._page(f"X list {name}", path, wanted, token)
            yield from (post for post in posts if post.time >= since and not post.text.startswith("RT @"))
            if not (token and posts) or posts[-1].time < since:
                return
            cap -= len(posts)
        self.was_capped = True

    def post(self, link: str) -> Post:
        if not (found := LINK.match(link.strip())):
            raise WellwornError(f"{link!r} is not a post's link, such as https://x.com/name/status/123.")
        if not (posts := self._page("X", f"/tweets/{found[1]}")[0]):
            raise ServiceError(f"X has no post {found[1]}. Check the link.")
        return posts[0]

    def _page(self, source: str, path: str, wanted: int = 0, token: str | None = None) -> tuple[list[Post], str | None]:
        service, budget = Service("X", self._settings.url, _ADVICE, key(KEY)), f"x posts {self._day}"
        # Set aside before asking, so that scans running together cannot pass the cap.
        allowed, charged = self._state.take(budget, wanted or 1, self._settings.daily_posts), 0
        if not allowed:
            raise WellwornError(
                f"Today's {self._settings.daily_posts} X posts are used up. To allow more, raise x.daily_posts."
            )
        try:
            paging = {"max_results": allowed, "pagination_token": token} if wanted else {}
            reply = service.get(path, _Reply, _FIELDS | paging)
            tweets = reply.data if isinstance(reply.data, list) else [reply.data]
            charged = self._state.mark(f"x post {self._day} {tweet.id}" for tweet in tweets)
        finally:
            self._state.give_back(budget, allowed - charged)
        if reply.errors and not tweets:
            raise ServiceError(f"X refused: {excerpt(str(reply.errors[0].get('detail', 'no reason given')), 200)}")
        authors = {user.id: user for user in reply.includes.users}
        self.read += len(tweets)
        self.cost += charged * _POST_PRICE
        self.cost += self._state.mark(f"x author {self._day} {id}" for id in authors) * _AUTHOR_PRICE
        posts = [_post(source, tweet, authors.get(tweet.author_id, _User(""))) for tweet in tweets]
        return posts, reply.meta.get("next_token")


def _post(source: str, tweet: _Tweet, author: _User) -> Post:
    figures = tweet.public_metrics
    return Post(
        source=source,
        id=tweet.id,
        url=f"https://x.com/{author.username or 'i'}/status/{tweet.id}",
        author=f"@{author.username or 'unknown'}",
        text=html.unescape((tweet.note_tweet or tweet.note_post).get("text", tweet.text)),
        time=tweet.created_at.timestamp(),
        audience=author.public_metrics.get("followers_count", 0),
        likes=figures.get("like_count", 0),
        replies=figures.get("reply_count", 0),
        reposts=figures.get("retweet_count", figures.get("repost_count", 0)),
        views=figures.get("impression_count", 0),
    )
