"""Reading Reddit, for those who still hold credentials: its API is closing."""

from collections.abc import Iterator

from msgspec import Struct

from wellworn.companions.keys import key
from wellworn.companions.post import Post
from wellworn.companions.service import Service, ServiceError
from wellworn.companions.settings import RedditSettings

_PAGE = 100
_CHECK_KEYS = "Check REDDIT_CLIENT_ID and REDDIT_CLIENT_SECRET."
_CLOSING = (
    "Reddit is closing its API: it takes no new applications, and has announced an end for everyone in March 2027. "
    "Unless the subreddit is private, access has probably ended; remove reddit.subreddits from the settings."
)
_ADVICE = {401: f"{_CHECK_KEYS} {_CLOSING}", 403: _CLOSING} | dict.fromkeys((302, 404), "Check the subreddit's name.")


class _Link(Struct):
    id: str
    title: str
    created_utc: float = 0
    selftext: str = ""
    author: str | None = None
    score: int = 0
    num_comments: int = 0
    subreddit_subscribers: int = 0


class _Child(Struct):
    data: _Link


class _Page(Struct):
    children: list[_Child]
    after: str | None = None


class _Listing(Struct):
    data: _Page


class _Grant(Struct):
    access_token: str = ""


class Reddit:
    def __init__(self, settings: RedditSettings) -> None:
        self._settings, self._token, self.read, self.was_capped = settings, "", 0, False

    def posts(self, subreddit: str, since: float, cap: int) -> Iterator[Post]:
        """Newest first, reading at most `cap`."""
        service, after = Service("Reddit", self._settings.url, _ADVICE, self._log_in()), None
        while cap > 0:
            query = {"limit": min(cap, _PAGE), "raw_json": 1, "after": after}
            page = service.get(f"/r/{subreddit}/new", _Listing, query).data
            posts = [_post(subreddit, child.data) for child in page.children]
            self.read += len(posts)
            yield from (post for post in posts if post.time >= since)
            if not (page.after and posts) or posts[-1].time < since:
                return
            cap, after = cap - len(posts), page.after
        self.was_capped = True

    def _log_in(self) -> str:
        if not self._token:
            credentials = key("REDDIT_CLIENT_ID"), key("REDDIT_CLIENT_SECRET")
            login, form = Service("Reddit", self._settings.login_url, _ADVICE), {"grant_type": "client_credentials"}
            self._token = login.post("/api/v1/access_token", _Grant, data=form, auth=credentials).access_token
        if not self._token:
            raise ServiceError(f"Reddit gave no access token. {_ADVICE[401]}")
        return self._token


def _post(subreddit: str, link: _Link) -> Post:
    return Post(
        source=f"r/{subreddit}",
        id=link.id,
        url=f"https://www.reddit.com/r/{subreddit}/comments/{link.id}",
        author=f"u/{link.author or 'unknown'}",
        text=f"{link.title}\n\n{link.selftext}".strip(),
        time=link.created_utc,
        audience=link.subreddit_subscribers,
        likes=link.score,
        replies=link.num_comments,
    )
