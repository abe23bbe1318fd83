"""The vault's git repository. Callers that change it hold the vault's lock."""

import io
import os
import signal
import subprocess
import time
from collections.abc import Iterable, Mapping
from pathlib import Path

from wellworn.base.errors import WellwornError
from wellworn.base.patience import nap

# The user's own settings must not sign, rewrite, hook into or outlive what is done here.
_SETTINGS = (
    "commit.gpgsign=false",
    f"core.attributesFile={os.devnull}",
    "core.autocrlf=false",
    "core.excludesFile=",
    "core.fsmonitor=false",
    "core.fsync=added",  # by default a power cut can leave a commit's objects empty
    f"core.hooksPath={os.devnull}",
    "core.quotePath=false",
    "gc.autoDetach=false",
    "maintenance.auto=false",
    "push.gpgSign=false",
    "user.name=Wellworn",
    "user.email=wellworn@localhost",
)
# Set when Wellworn is called from a git hook, and then they name the user's repository.
_OTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")
_NO_QUESTIONS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS": "false",
    "SSH_ASKPASS_REQUIRE": "never",
}
_ABANDONED_AFTER = 3.0


class GitError(WellwornError):
    """`cause` is what git itself said, if it ran to its end."""

    def __init__(self, message: str, cause: str | None = None) -> None:
        super().__init__(message)
        self.cause = message if cause is None else cause


class Git:
    """An `attended` git may ask for a password on the terminal. Any other has no way to ask."""

    def __init__(self, folder: Path, bare: bool = False, attended: bool = False) -> None:
        self.folder, self._bare, self._attended = folder, bare, attended
        self.directory = folder if bare else folder / ".git"

    def __call__(self, *arguments: str, stdin: bytes = b"", timeout: float = 120) -> str:
        return self.raw(*arguments, stdin=stdin, timeout=timeout).decode(errors="surrogateescape")

    def raw(self, *arguments: str, stdin: bytes = b"", timeout: float = 120, index: Path | None = None) -> bytes:
        environment = {name: value for name, value in os.environ.items() if name not in _OTHER_REPOSITORY}
        environment["GIT_CEILING_DIRECTORIES"] = str(self.folder.parent)
        environment |= {} if self._attended else _NO_QUESTIONS
        environment |= {"GIT_DIR": str(self.folder)} if self._bare else {}
        environment |= {"GIT_INDEX_FILE": str(index)} if index else {}
        settings = [part for setting in _SETTINGS for part in ("-c", setting)]
        try:
            process = subprocess.Popen(
                ["git", "--literal-pathspecs", *settings, *arguments],
                cwd=self.folder,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=not self._attended,  # ssh asks on the terminal whenever there is one
            )
        except FileNotFoundError:
            raise GitError("git is not on the PATH, and the vault's history needs it. Install git.") from None
        with process:
            try:
                output, errors = process.communicate(stdin, timeout)
            except subprocess.TimeoutExpired:
                raise GitError(f"git {arguments[0]} did not finish in {timeout:.0f} s.") from None
            finally:
                if process.poll() is None:
                    (os.kill if self._attended else os.killpg)(process.pid, signal.SIGTERM)
        if process.returncode:
            cause = (errors or output).decode(errors="replace").strip()
            raise GitError(f"git {arguments[0]} failed in {self.folder}: {cause}", cause)
        return output

    def prepare(self) -> None:
        """Make the repository if need be, and clear what a killed git left in the way."""
        git = self.directory
        for lock in (*git.glob("*.lock"), *git.glob("refs/**/*.lock")):
            deadline = time.monotonic() + _ABANDONED_AFTER
            while lock.exists() and time.monotonic() < deadline and _age(lock) < _ABANDONED_AFTER:
                if not nap():
                    raise GitError(f"Another git is at work in {self.folder}.")
            lock.unlink(missing_ok=True)
        if not all((git / part).exists() for part in ("HEAD", "config", "objects", "refs")):
            self("init", "--quiet", "--template=", "--initial-branch=main", *["--bare"] * self._bare)

    def changed(self) -> list[str]:
        """Files that differ from the last commit, new and deleted ones included."""
        status = self("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames")
        return [line[3:] for line in status.split("\0") if line]

    def commit(self, names: list[str], message: str) -> None:
        # A link means nothing on another machine.
        names = [name for name in names if not (self.folder / name).is_symlink()]
        listing = os.fsencode("".join(f"{name}\0" for name in names))
        self("update-index", "--add", "--remove", "-z", "--stdin", stdin=listing)
        staged = set(self("diff", "--cached", "--name-only", "--no-renames", "-z").split("\0")) & set(names)
        if staged:
            only = ("--pathspec-from-file=-", "--pathspec-file-nul")
            self("commit", "--quiet", "-m", message, *only, stdin=os.fsencode("\0".join(staged)))

    def head(self) -> str:
        return self("rev-parse", "HEAD").strip()

    def resolve(self, name: str) -> str | None:
        """The id of an object, if it is here."""
        answer = self("cat-file", "--batch-check=%(objectname)", stdin=f"{name}\n".encode()).strip()
        return None if answer.endswith(" missing") else answer

    def files(self, commit: str | None) -> dict[str, str]:
        """The blob of each regular file."""
        listing = self("ls-tree", "-r", "-z", commit) if commit else ""
        lines = (line.partition("\t") for line in listing.split("\0"))
        return {name: about.split()[2] for about, _, name in lines if about.startswith("100")}

    def read(self, blobs: Iterable[str]) -> dict[str, bytes]:
        wanted, contents = list(dict.fromkeys(blobs)), {}
        request = "".join(f"{blob}\n" for blob in wanted).encode()
        answer = io.BytesIO(self.raw("cat-file", "--batch=%(objectsize)", stdin=request) if wanted else b"")
        for blob in wanted:
            size = answer.readline().strip()
            if not size.isdigit():
                raise GitError(f"{self.directory} is damaged: it lacks the object {blob}.")
            contents[blob] = answer.read(int(size))
            answer.readline()
        return contents

    def store(self, content: bytes) -> str:
        return self("hash-object", "-w", "--stdin", stdin=content).strip()

    def stage(self, changes: Mapping[str, str | None], index: Path | None = None) -> None:
        """Give files these blobs, or with None remove them, whatever the work tree has."""
        lines = (f"100644 {blob}\t{name}\0" if blob else f"0 {'0' * 40}\t{name}\0" for name, blob in changes.items())
        self.raw("update-index", "-z", "--index-info", stdin=os.fsencode("".join(lines)), index=index)

    def compose(self, start: str, changes: Mapping[str, str | None], parents: Iterable[str], message: str) -> str:
        """A commit of `start` with these changes, which touches no branch, index or file."""
        index = self.directory / "draft-index"
        self.raw("read-tree", start, index=index)
        self.stage(changes, index)
        tree = self.raw("write-tree", index=index).decode().strip()
        index.unlink()
        return self("commit-tree", tree, "-m", message, *(part for each in parents for part in ("-p", each))).strip()


def _age(path: Path) -> float:
    try:
        return time.time() - path.stat().st_mtime
    except FileNotFoundError:
        return 0
