"""The types of entry, how long each lives, and where its file goes. Light enough for hooks."""

from __future__ import annotations

import os

from wellworn.base.dates import DAY
from wellworn.base.files import files_under, stamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wellworn.base.home import Home

# Each type's folder, and its lifetime unless the writer gives another.
TYPES = {
    "note": ("notes", "strategic"),
    "post": ("posts", "strategic"),
    "decision": ("decisions", "strategic"),
    "rule": ("rules", "constitutional"),
    "failure": ("failures", "constitutional"),
    "profile": ("profiles", "strategic"),
    "voice": ("voice", "strategic"),
    "log": ("log", "operational"),
    "timeline": ("timeline", "constitutional"),
    "hypothesis": ("hypotheses", "strategic"),
    "prediction": ("predictions", "strategic"),
    "reflection": ("reflections", "strategic"),
}
LIFETIMES = {"constitutional": None, "strategic": 90 * DAY, "operational": 30 * DAY}
GAINED_BY_USE = 7 * DAY
CERTAINTIES = ("consensus", "observed", "inferred", "speculative", "contrarian")
SUBSTRATES = ("fact", "episodic", "interior")
INTERIOR_TYPES = ("hypothesis", "prediction", "reflection")
LINES_A_DAY = 3  # in the timeline
FIGURES = "figures"
CONFLICT_FLAG = "> [!warning] Sync conflict"
# Sync tells a forgetting from a deletion by this commit message.
FORGET_MESSAGE = "Forget an entry"


def substrate_of(type: str, certainty: str) -> str:
    if type in INTERIOR_TYPES or certainty == "speculative":
        return "interior"
    return "episodic" if type in ("log", "timeline") else "fact"


def entry_stamps(home: Home) -> dict[str, str]:
    files = files_under(home.path("vault"), (".md",))
    return {path: now for path in files if not os.path.basename(path).startswith(".") and (now := stamp(path))}


def folder_stamps(home: Home) -> str:
    """Changes when a file comes to or goes from the vault's top folder, or that of rules or failures."""
    return " ".join(stamp(home.path("vault", folder)) for folder in ("", "rules", "failures"))
