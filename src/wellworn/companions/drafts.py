"""Drafts, and predictions of how they will do once the user has posted them."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from wellworn import WellwornError
from wellworn.companions.companion import Companion
from wellworn.companions.state import DAY
from wellworn.companions.x import LINK, X

_LONGEST_POST, _LINK_LENGTH = 280, 23
_URL = re.compile(r"https?://\S+")
_NARROW = re.compile("[\0-\u10ff\u2000-\u200d\u2010-\u201f\u2032-\u2037]")
# The title is the whole record of a forecast, so it holds in any copy of the vault.
_FORECAST = re.compile(r"Draft \w+ gets at least (\d+) (likes|replies|reposts|views) by day (\d+)")


class Forecast(BaseModel):
    figure: Literal["likes", "replies", "reposts", "views"]
    at_least: int = Field(ge=1)
    days: int = Field(default=2, ge=1, le=30)
    confidence: float = Field(ge=0, le=1)


def check_lengths(posts: Sequence[str]) -> None:
    """As X counts, except that an emoji made of several counts as several."""
    for number, post in enumerate(posts, 1):
        text = _URL.sub("x" * _LINK_LENGTH, unicodedata.normalize("NFC", post))
        if (length := 2 * len(text) - len(_NARROW.findall(text))) > _LONGEST_POST:
            raise WellwornError(f"Post {number} counts as {length} characters, and X takes {_LONGEST_POST}. Cut it.")


def save(companion: Companion, posts: Sequence[str], reply_to: str, forecast: Forecast | None) -> dict[str, str]:
    """The ids of the draft and of its prediction."""
    if not reply_to or LINK.match(reply_to):
        check_lengths(posts)
    elif forecast:
        raise WellwornError("Only a post on X can carry a forecast. Save the draft without one.")
    title = "Draft of a reply" if reply_to else "Draft of a thread"
    ids = {"draft": companion.log("draft", title, "\n\n".join(posts), [reply_to])}
    if forecast:
        title = f"Draft {ids['draft']} gets at least {forecast.at_least} {forecast.figure} by day {forecast.days}"
        due = companion.now() + forecast.days * DAY
        ids["prediction"] = companion.memory.add("prediction", title, confidence=forecast.confidence, due=due)["id"]
    return ids


def link_post(companion: Companion, prediction: str, link: str) -> None:
    """Its days count from when the post went out."""
    entry = companion.memory.show(prediction)
    if not (forecast := _FORECAST.fullmatch(entry["title"] or "")) or entry["outcome"]:
        raise WellwornError(f"{prediction!r} is not an open prediction about a draft.")
    post = X(companion).post(link)
    evidence, due = [f"https://x.com/i/status/{post.id}"], post.time + int(forecast[3]) * DAY
    companion.memory.revise(entry["id"], why="Link the post", evidence=evidence, due=due, allow_removal=True)


def due_predictions(companion: Companion) -> list[dict[str, Any]]:
    return [
        entry
        for entry in companion.active("prediction")
        if entry["due"] and not entry["outcome"] and datetime.fromisoformat(entry["due"]).timestamp() <= companion.now()
    ]


def settle(companion: Companion, prediction: dict[str, Any]) -> tuple[bool, str]:
    """Whether it could be resolved from the post's real figures; and the outcome, or what is needed."""
    id, title = prediction["id"], prediction["title"]
    forecast, link = _FORECAST.fullmatch(title), next(filter(LINK.match, prediction["evidence"]), None)
    if not forecast or prediction["owner"] != companion.name:
        return False, f"A prediction is due: {title}. Resolve it with: wellworn resolve {id} true, or false."
    if not link:
        return False, f"Prediction {id} is due: {title}. If you posted that draft, send me its link."
    try:
        reached = getattr(X(companion).post(link), forecast[2])
    except WellwornError as error:
        return False, f"Prediction {id} is due, but its figures could not be read. {error}"
    came_true, lesson = reached >= int(forecast[1]), f"It had {reached:,} {forecast[2]}."
    companion.memory.resolve(id, came_true, lesson)
    return True, f"Prediction {id} turned out {str(came_true).lower()}: {title}. {lesson}"
