"""The user's own commits, as a session for each repository and day. Git is only ever asked to read."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress

from wellworn.base.errors import NotFoundError, WellwornError
from wellworn.base.repository import identify, portable
from wellworn.transcripts.exports import Remark, by_day
from wellworn.transcripts.model import COMMITS, Conversation, Cursor, Reading, message_key

_SECONDS = 120
# Not `--all`, which has stashes and notes.
_REVISIONS = ("--ignore-missing", "--branches", "--remotes", "--tags", "HEAD")


def repository_stamp(path: str, identities: tuple[str, ...]) -> str:
    """A value that changes when there may be new commits; empty if git cannot tell, or the user is unknown."""
    with suppress(WellwornError):
        return f"0:{message_key(str([_authors(path, identities), _tips(path)]))}"
    return ""


def check_repository(path: str, identities: tuple[str, ...]) -> None:
    """Say why, if it has nothing to read."""
    _tips(path)
    authors = _authors(path, identities)
    if not _log(path, authors, "--max-count=1", "--format=%H"):
        raise NotFoundError(
            f"it has no commits by {' or '.join(authors)}. Name your addresses: wellworn config identities EMAIL"
        )


def read_commits(path: str, cursor: Cursor, identities: tuple[str, ...]) -> Iterator[Reading]:
    """`path` is a checkout's `.git`. The cursor holds the tips that have been read, and for which authors."""
    authors, tips = _authors(path, identities), _tips(path)
    check = message_key(str(authors))
    read = cursor.state.decode().split() if cursor.check == check else []
    log = _log(path, authors, "--reverse", "-z", "--format=%at %B", known=read)
    folder = portable(_folder(path))
    place = Conversation(identify(folder) or folder, COMMITS, folder, in_repository=True)
    days = [day for day in by_day(place, map(_remark, log.split("\0")[:-1])) if day.messages]
    yield Reading(days, Cursor(check=check, state=" ".join(tips).encode()))


def _remark(commit: str) -> Remark:
    seconds, _, message = commit.partition(" ")
    # A rebase or a cherry-pick changes the hash, and keeps the author's time and words.
    return Remark(int(seconds) if seconds.isdecimal() else 0, f"commit {commit}", message)


def _authors(path: str, identities: tuple[str, ...]) -> list[str]:
    configured = _git(path, "config", "--default=", "--get", "user.email").strip()
    if authors := sorted({name.strip().removeprefix("@") for name in (*identities, configured)} - {""}):
        return authors
    raise WellwornError(
        "only your own commits are kept, and git has no user.email here. Run: wellworn config identities EMAIL"
    )


def _tips(path: str) -> list[str]:
    return sorted(set(_git(path, "rev-list", "--no-walk", *_REVISIONS, "--").split()))


def _log(path: str, authors: list[str], *options: str, known: list[str] | None = None) -> str:
    # A login is known by the addresses that GitHub gives it.
    forms = ("<{}@users.noreply.github.com>", "+{}@users.noreply.github.com>")
    wanted = [f"--author={form.format(name)}" for name in authors for form in (("<{}>",) if "@" in name else forms)]
    fixed = ("--no-merges", "--no-show-signature", "--no-notes", "--no-mailmap", "--encoding=UTF-8", "-i", "-F")
    exclusions = "".join(f"^{tip}\n" for tip in known or ())
    return _git(path, "log", *fixed, *wanted, *options, *_REVISIONS, "--stdin", "--", stdin=exclusions)


def _folder(path: str) -> str:
    """The checkout, unless the repository is bare."""
    return path.removesuffix(os.sep + ".git")


def _git(path: str, *arguments: str, stdin: str = "") -> str:
    # Inside a git hook, the environment names another repository.
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith("GIT_") or "CONFIG_" in name
    }
    environment["GIT_CEILING_DIRECTORIES"] = os.path.dirname(_folder(path))
    try:
        done = subprocess.run(
            ["git", "-C", _folder(path), *arguments],
            env=environment,
            input=stdin.encode(),
            capture_output=True,
            timeout=_SECONDS,
        )
    except FileNotFoundError:
        raise WellwornError("git is not on the PATH. Install git.") from None
    except subprocess.TimeoutExpired:
        raise WellwornError(f"git {arguments[0]} did not finish in {_SECONDS} s.") from None
    if done.returncode:
        raise WellwornError(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout.decode(errors="replace")
