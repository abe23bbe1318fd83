"""The vault's git repository. Callers that change it hold the vault's lock."""

import os
import subprocess
import time
from pathlib import Path

from wellworn.base.errors import WellwornError

# The user's own settings must not sign, rewrite, hook into or outlive what is done here.
_SETTINGS = (
    "commit.gpgsign=false",
    "core.autocrlf=false",
    "core.excludesFile=",
    "core.fsmonitor=false",
    f"core.hooksPath={os.devnull}",
    "core.quotePath=false",
    "gc.autoDetach=false",
    "maintenance.auto=false",
    "user.name=Wellworn",
    "user.email=wellworn@localhost",
)
# Set when Wellworn is called from a git hook, and then they name the user's repository.
_OTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")
_ABANDONED_AFTER = 3.0


class GitError(WellwornError):
    pass


class Git:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __call__(self, *arguments: str, stdin: bytes = b"", timeout: float = 120) -> str:
        return self.raw(*arguments, stdin=stdin, timeout=timeout).decode(errors="surrogateescape")

    def raw(self, *arguments: str, stdin: bytes = b"", timeout: float = 120) -> bytes:
        environment = {name: value for name, value in os.environ.items() if name not in _OTHER_REPOSITORY}
        settings = [part for setting in _SETTINGS for part in ("-c", setting)]
        try:
            done = subprocess.run(
                ["git", "--literal-pathspecs", *settings, *arguments],
                cwd=self.folder,
                env=environment | {"GIT_TERMINAL_PROMPT": "0", "GIT_CEILING_DIRECTORIES": str(self.folder.parent)},
                input=stdin,
                capture_output=True,
                timeout=timeout,
            )
        except FileNotFoundError:
            raise GitError("git is not on the PATH, and the vault's history needs it. Install git.") from None
        except subprocess.TimeoutExpired:
            raise GitError(f"git {arguments[0]} did not finish in {timeout:.0f} s.") from None
        if done.returncode:
            cause = (done.stderr or done.stdout).decode(errors="replace").strip()
            raise GitError(f"git {arguments[0]} failed in {self.folder}: {cause}")
        return done.stdout

    def prepare(self) -> None:
        """Make the repository if need be, and clear what a killed git left in the way."""
        git = self.folder / ".git"
        for lock in (*git.glob("*.lock"), *git.glob("refs/**/*.lock")):
            deadline = time.monotonic() + _ABANDONED_AFTER
            while lock.exists() and time.monotonic() < deadline and _age(lock) < _ABANDONED_AFTER:
                time.sleep(0.05)
            lock.unlink(missing_ok=True)
        if not all((git / part).exists() for part in ("HEAD", "config", "objects", "refs")):
            self("init", "--quiet", "--template=", "--initial-branch=main")

    def changed(self) -> list[str]:
        """Files that differ from the last commit, new and deleted ones included."""
        status = self("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames")
        return [line[3:] for line in status.split("\0") if line]

    def commit(self, names: list[str], message: str) -> None:
        listing = os.fsencode("".join(f"{name}\0" for name in names))
        self("update-index", "--add", "--remove", "-z", "--stdin", stdin=listing)
        staged = set(self("diff", "--cached", "--name-only", "--no-renames", "-z").split("\0")) & set(names)
        if staged:
            only = ("--pathspec-from-file=-", "--pathspec-file-nul")
            self("commit", "--quiet", "-m", message, *only, stdin=os.fsencode("\0".join(staged)))


def _age(path: Path) -> float:
    try:
        return time.time() - path.stat().st_mtime
    except FileNotFoundError:
        return 0
