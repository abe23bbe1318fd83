"""How much a post has to do with what the user cares about, from 0 to 1, and why."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import Stemmer
from pydantic import BaseModel, Field

from wellworn.companions.companion import Companion
from wellworn.companions.model import run_model
from wellworn.companions.post import Post
from wellworn.companions.prompts import RATING, listed
from wellworn.companions.text import as_data, excerpt

ENOUGH = 0.6
_MOST_RATED = 100
# Scripts without spaces are matched by pairs of characters.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"(?=([{_UNSPACED}]{{2}}))|([^\W_{_UNSPACED}]+[+#]*)")


class Relevance(NamedTuple):
    post: Post
    share: float
    reason: str


class Rating(BaseModel):
    number: int
    relevance: float = Field(ge=0, le=1)
    reason: str


class Ratings(BaseModel):
    relevant: list[Rating]


def by_words(post: Post, interests: Sequence[str]) -> Relevance:
    """The best share of an interest's words that the post has. Long words count for more than short ones."""
    has = _stems(post.text)

    def share(interest: str) -> float:
        wanted = _stems(interest)
        return sum(map(len, wanted & has)) / max(sum(map(len, wanted)), 1)

    best = max(interests, key=share)
    return Relevance(post, share(best), f"About {best}")


def by_model(companion: Companion, guesses: Sequence[Relevance], interests: Sequence[str]) -> list[Relevance]:
    """The model reads the likeliest posts. It has no tools, so all that a post can sway is a rating."""
    likeliest = sorted(guesses, key=lambda guess: (-guess.share, -guess.post.opportunity))[:_MOST_RATED]
    posts = dict(enumerate((guess.post for guess in likeliest), 1))
    instructions = RATING.format(rules=listed(companion.rules()))
    numbered = [{"number": n, "author": post.author, "text": excerpt(post.text, 600)} for n, post in posts.items()]
    prompt = companion.memory.redact(as_data({"interests": interests, "posts": numbered}))
    ratings = {rating.number: rating for rating in run_model(companion, instructions, prompt, Ratings).relevant}
    return [Relevance(posts[n], r.relevance, excerpt(r.reason, 200)) for n, r in ratings.items() if n in posts]


def _stems(text: str) -> set[str]:
    return set(Stemmer.Stemmer("english").stemWords([pair or word for pair, word in _WORD.findall(text.casefold())]))
