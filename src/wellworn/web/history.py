"""An entry's revisions, as the words that each one added and removed."""

import re
from pathlib import Path
from typing import NamedTuple

from wellworn.base.home import Home
from wellworn.vault.git import Git, GitError

MOST_REVISIONS = 30
_BOOKKEEPING = re.compile(r"(?:id|created|updated): |---$")

Line = list[tuple[str, str]]  # words, each after a mark: + added, - removed or a space for kept


class Revision(NamedTuple):
    time: float
    why: str
    passages: list[list[Line]]


def revisions(home: Home, path: str) -> list[Revision]:
    """Latest first. There are none before the vault's first commit, or without git."""
    style = ("--no-color", "--no-ext-diff", "--no-textconv", "--no-show-signature", "--format=%x00%at %s")
    words = ("--patch", "--unified=1", "--word-diff=porcelain")
    try:
        log = Git(Path(home.path("vault"))).raw("log", f"-{MOST_REVISIONS}", *style, *words, "--", path, timeout=10)
    except GitError:
        return []
    return [_revision(commit) for commit in log.decode(errors="replace").split("\0")[1:]]


def _revision(commit: str) -> Revision:
    head, *hunks = re.split(r"^@@ .*\n", commit, flags=re.MULTILINE)
    time, _, why = head.partition("\n")[0].partition(" ")
    passages = map(_lines, hunks)
    return Revision(float(time), why, [lines for lines in passages if any(m != " " for line in lines for m, _ in line)])


def _lines(hunk: str) -> list[Line]:
    written = re.split(r"^~\n", hunk, flags=re.MULTILINE)
    lines = [[(run[0], run[1:]) for run in line.split("\n") if run[1:] and run[0] in "+- "] for line in written]
    return [line for line in lines if line and not _BOOKKEEPING.match(line[0][1])]
