"""An entry's revisions, as the words that each one added and removed."""

import re
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from wellworn.base.home import Home
from wellworn.vault.git import Git, GitError

MOST_REVISIONS = 30
_BOOKKEEPING = re.compile(r"(?:id|created|updated): |---$")
_WORDS = re.compile(r"\s*\w+|\s*\S")
# Comparing is quadratic at worst, so a longer passage is shown as replaced whole.
_MOST_WORDS = 1500

Passage = list[tuple[str, str]]  # text, each piece after its fate: kept, removed or added


class Revision(NamedTuple):
    time: float
    why: str
    passages: list[Passage]


def revisions(home: Home, path: str) -> list[Revision]:
    """Latest first. There are none before the vault's first commit, or without git."""
    plain = ("--no-color", "--no-ext-diff", "--no-textconv", "--no-show-signature", "--no-follow")
    options = (f"-{MOST_REVISIONS}", "--format=%x00%at %s", "--patch", "--unified=1", *plain)
    try:
        log = Git(Path(home.path("vault"))).raw("log", *options, "--", path, timeout=10)
    except GitError:
        return []
    return [_revision(commit) for commit in log.decode(errors="replace").split("\0")[1:]]


def prepare_history(home: Home) -> None:
    """Have git note which files each commit changed, so that it can pass over the rest."""
    with suppress(GitError):
        Git(Path(home.path("vault")))("commit-graph", "write", "--reachable", "--changed-paths", "--no-progress")


def _revision(commit: str) -> Revision:
    head, *hunks = re.split(r"^@@ .*\n", commit, flags=re.MULTILINE)
    time, _, why = head.partition("\n")[0].partition(" ")
    sides = ((_side(hunk, "-"), _side(hunk, "+")) for hunk in hunks)
    return Revision(float(time), why, [_compared(before, after) for before, after in sides if before != after])


def _side(hunk: str, mark: str) -> list[str]:
    lines = (line[1:].rstrip("\r") for line in hunk.split("\n") if line[:1] in (mark, " "))
    return _WORDS.findall("\n".join(line for line in lines if not _BOOKKEEPING.match(line)).strip())


def _compared(before: list[str], after: list[str]) -> Passage:
    if max(len(before), len(after)) > _MOST_WORDS:
        pieces = [("removed", before), ("added", after)]
    else:
        pieces = []
        for change, start, stop, new_start, new_stop in SequenceMatcher(None, before, after).get_opcodes():
            old, new = before[start:stop], after[new_start:new_stop]
            pieces += [("kept", old)] if change == "equal" else [("removed", old), ("added", new)]
    return [(fate, "".join(words)) for fate, words in pieces if words]
