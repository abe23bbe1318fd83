"""A post on X or Reddit."""

import hashlib
import math
import re

from msgspec import Struct

_LINK = re.compile(r"https?://\S+")
_LARGE_AUDIENCE = 1_000_000


class Post(Struct, kw_only=True):
    source: str  # such as "X list ml" or "r/rust"
    id: str
    url: str
    author: str
    text: str
    time: float
    audience: int  # the author's followers, or the subreddit's members
    likes: int
    replies: int
    reposts: int = 0
    views: int = 0

    @property
    def opportunity(self) -> float:
        """From 0 to 1: many will see it, and few have answered yet."""
        reach = min(math.log(1 + max(self.audience, 0), _LARGE_AUDIENCE), 1)
        crowd = self.replies + max(self.likes + self.reposts, 0) / 10
        return reach / (1 + math.log10(1 + crowd))

    @property
    def fingerprint(self) -> str:
        """The same for the same words, whoever posted them and however their links were shortened."""
        words = " ".join(re.findall(r"\w+", _LINK.sub("", self.text).casefold()))
        return hashlib.sha256((words or self.url).encode()).hexdigest()[:16]
