"""All that goes over the network. Nothing here takes a lock, and no error gives credentials away."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from wellworn.base.errors import WellwornError
from wellworn.base.text import clip, one_line
from wellworn.vault.git import Git, GitError

_LISTING_SECONDS, _TRANSFER_SECONDS = 60, 15 * 60
_CREDENTIALS = re.compile(r"(?<=://).*@|\?.*")
_BRANCHES = "refs/heads/"


class RemoteError(WellwornError):
    pass


def address(given: str) -> str:
    """A folder is made absolute, since the sweep runs elsewhere."""
    url = given.strip()
    if not url or url.startswith("-") or not url.isprintable():
        raise WellwornError("The remote must be a git URL or a folder, such as git@github.com:you/memory.git")
    return url if ":" in url.partition("/")[0] else os.path.abspath(os.path.expanduser(url))


def url_of(git: Git) -> str:
    return git("config", "--local", "--default=", "--get", "remote.origin.url").strip()


def shown(url: str) -> str:
    return _CREDENTIALS.sub("", url) if "://" in url else url


class Remote:
    """The remote as one local repository sees it. `refs` is what it had when last asked."""

    def __init__(self, folder: Path, url: str, attended: bool, bare: bool = False) -> None:
        self.url, self.attended, self._git = url, attended, Git(folder, bare, attended)
        self.refs: dict[str, str] = {}
        self.branch = f"{_BRANCHES}main"

    def look(self) -> None:
        listing = self._call("reach", "ls-remote", "--symref", "origin", timeout=_LISTING_SECONDS)
        lines = [line.partition("\t") for line in listing.splitlines()]
        self.refs = {ref: id for id, _, ref in lines if not id.startswith("ref: ")}
        default = [id.removeprefix("ref: ") for id, _, ref in lines if ref == "HEAD"]
        # A default branch that nobody has pushed to yet is not listed.
        choices = [*default, f"{_BRANCHES}main", *sorted(ref for ref in self.refs if ref.startswith(_BRANCHES))]
        self.branch = next((ref for ref in choices if ref in self.refs), f"{_BRANCHES}main")

    def fetch(self, refs: dict[str, str], *options: str) -> None:
        """Copy each remote ref to a local one."""
        specs = [f"+{theirs}:{ours}" for theirs, ours in refs.items()]
        self._call("fetch from", "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", *options, "origin", *specs)

    def push(self, ref: str, commit: str | None, replace: bool = False) -> None:
        """None deletes the ref. It is replaced only if it still is as it was listed."""
        lease = [f"--force-with-lease={ref}:{self.refs.get(ref, '')}"] * replace
        self._call("push to", "push", "--quiet", "--no-follow-tags", *lease, "origin", f"{commit or ''}:{ref}")

    def _call(self, doing: str, *arguments: str, timeout: float = _TRANSFER_SECONDS) -> str:
        try:
            return self._git(*arguments, timeout=timeout)
        except GitError as error:
            raise RemoteError(
                f"Sync could not {doing} {shown(self.url)}: {self._reason(error.cause)}. "
                "Nothing is lost. Try again with: wellworn sync"
            ) from None

    def _reason(self, said: str) -> str:
        """Git quotes pieces of an address that it cannot parse, so each piece is taken out on its own."""
        said = re.sub(r"(?<=://)\S*@", "", said)
        credentials = ":".join(_CREDENTIALS.findall(self.url)) if "://" in self.url else ""
        pieces = {*re.split(r"[:@/?#&=]", credentials), *re.split(r"[:@/?#&=]", unquote(credentials))} - {"", "git"}
        for piece in sorted(pieces, key=len, reverse=True):
            said = re.sub(rf"(?<![a-z\d]){re.escape(piece)}(?![a-z\d])", "…", said, flags=re.I)
        lines = [re.sub(r"^(fatal|error|remote): *", "", line).strip(" .") for line in said.splitlines()]
        telling = [line for line in lines if line and not line.startswith(("hint:", "To ", "Warning:"))]
        return clip(one_line(". ".join(telling[:2])), 200)
