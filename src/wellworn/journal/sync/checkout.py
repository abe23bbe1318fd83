"""Taking a fetched commit into the vault, in an order that can be killed anywhere.

The merge is made in git's object store, and noted as pending. Then each file is replaced whole, and the
branch moves last. If that is cut short, the files already replaced pass for edits made by hand, and the
next sync merges the pending commit before anything else.
"""

from pathlib import Path

import msgspec

from wellworn.base.database import Lock
from wellworn.base.errors import WellwornError
from wellworn.base.files import write_atomically
from wellworn.journal.sync.trees import Files, folded, forgotten_in, merge_files
from wellworn.vault.git import Git, GitError
from wellworn.vault.store import FORMAT, FORMAT_FILE, Vault

_PENDING = "refs/wellworn/pending"


class _Held(msgspec.Struct):
    """A file that was not replaced, because it has edits that are not in git, such as a secret."""

    base: str | None  # the blob that those edits started from
    missed: list[str | None]  # the blobs that the branch has had since


def check_format(git: Git, commit: str, where: str) -> None:
    blob = git.resolve(f"{commit}:{FORMAT_FILE}")
    if blob and (version := git.read([blob])[blob].decode("utf-8-sig", "replace").strip()) != str(FORMAT):
        raise WellwornError(
            f"The vault at {where} was written by a newer Wellworn (format {version[:20]}; this one reads {FORMAT}), "
            "so nothing was synced. Upgrade: uv tool upgrade wellworn"
        )


class Checkout:
    def __init__(self, vault: Vault) -> None:
        self._vault, self._git = vault, vault.git
        self._record = vault.git.directory / "held.json"
        self._held: dict[str, _Held] = {}
        self.received: set[str] = set()

    def take_in(self, theirs: str | None) -> None:
        with Lock(self._vault.home, "vault"):
            self._git.prepare()
            if self._record.exists():
                self._held = msgspec.json.decode(self._record.read_bytes(), type=dict[str, _Held])
            if pending := self._git.resolve(_PENDING):
                self._merge(pending)
                self._git("update-ref", "-d", _PENDING)
            self._catch_up_on_held()
            if theirs:
                self._merge(theirs)

    def committed_past_a_merge(self) -> bool:
        """Whether a held file has been committed since `take_in`, which undoes what it missed until the next one."""
        files = self._git.files("HEAD") if self._held else {}
        return any(files.get(name) not in held.missed for name, held in self._held.items())

    def _merge(self, theirs: str) -> None:
        git = self._git
        ours = git.head()
        base = ours if ours == theirs else self._common_ancestor(ours, theirs)
        if base == theirs:
            return
        here, there = git.files(ours), git.files(theirs)
        if base == ours:
            self._move(ours, theirs, here, there)
            return
        forgettings = forgotten_in(git, ours, since=theirs), forgotten_in(git, theirs, since=ours)
        merged = merge_files(git, git.files(base), here, there, *forgettings)
        commit = git.compose(theirs, _differences(there, merged), (ours, theirs), "Merge another machine's changes")
        self._move(ours, commit, here, merged)

    def _common_ancestor(self, ours: str, theirs: str) -> str | None:
        try:
            return self._git("merge-base", ours, theirs).strip()
        except GitError as error:
            if error.cause:
                raise
            return None  # it fails without a word when the histories are unrelated

    def _catch_up_on_held(self) -> None:
        """Once a held file's own edits are committed, merge in what it missed."""
        git = self._git
        for name, held in list(self._held.items()):
            ours = git.head()
            here = git.files(ours)
            blob = here.get(name)
            if blob in held.missed and not self._matches(name, git.read([blob])[blob] if blob else None):
                continue
            del self._held[name]
            others = {other: each for other, each in here.items() if other != name}
            sides = [others | ({name: each} if each else {}) for each in (held.base, blob, held.missed[-1])]
            merged = merge_files(git, sides[0], sides[1], sides[2], {}, {})
            if changes := _differences(here, merged):
                self._move(ours, git.compose(ours, changes, [ours], "Merge what a held file missed"), here, merged)
            self._save_held()

    def _move(self, ours: str, commit: str, before: Files, after: Files) -> None:
        changes = _differences(before, after)
        self._git("update-ref", _PENDING, commit)
        self._replace_files({name: blob for name, blob in changes.items() if _belongs_on_disk(name)}, before)
        self._save_held()
        self._git.stage(changes)
        self._git("update-ref", "HEAD", commit, ours)
        self._git("update-ref", "-d", _PENDING)

    def _replace_files(self, changes: dict[str, str | None], before: Files) -> None:
        contents: dict[str | None, bytes] = {}
        contents.update(self._git.read(filter(None, [*changes.values(), *map(before.get, changes)])).items())
        arriving = {folded(name): name for name, blob in changes.items() if blob and name not in before}
        before, changes = dict(before), dict(changes)
        for name in [name for name, blob in changes.items() if not blob and folded(name) in arriving]:
            # Where letter case does not count, writing one name and removing the other would leave neither.
            old, new = self._path(name), self._path(arriving[folded(name)])
            if old.exists() and new.exists() and old.samefile(new):
                old.rename(new)
                before[arriving[folded(name)]] = before[name]
                del changes[name]
        # New files first and removals last, so that an entry on the move is always somewhere.
        for name in sorted(changes, key=lambda name: (not changes[name], name in before)):
            path, content = self._path(name), contents.get(changes[name])
            if self._matches(name, content):
                continue
            if not self._matches(name, contents.get(before.get(name))):
                self._held.setdefault(name, _Held(before.get(name), [])).missed.append(changes[name])
                continue
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                write_atomically(path, content)
            if not name.startswith("."):
                self.received.add(name)

    def _matches(self, name: str, content: bytes | None) -> bool:
        path = self._path(name)
        if path.is_symlink() or not path.is_file():
            return content is None and not (path.is_symlink() or path.exists())
        return content is not None and path.read_bytes().replace(b"\r\n", b"\n") == content.replace(b"\r\n", b"\n")

    def _path(self, name: str) -> Path:
        return self._vault.folder / name

    def _save_held(self) -> None:
        if self._held:
            write_atomically(self._record, msgspec.json.encode(self._held))
        else:
            self._record.unlink(missing_ok=True)


def _differences(before: Files, after: Files) -> dict[str, str | None]:
    return {name: after.get(name) for name in before | after if before.get(name) != after.get(name)}


def _belongs_on_disk(name: str) -> bool:
    """Other hidden files configure git or an editor, and `..` leads out of the vault."""
    return all(part and not part.startswith(".") for part in name.removeprefix(".wellworn/").split("/"))
