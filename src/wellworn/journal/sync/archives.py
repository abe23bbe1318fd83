"""Sharing conversations. Each machine's are one commit without parents, so a replaced one leaves no history.

The local repository is only a cache of the remote's refs, and may be deleted at any time.
"""

import shutil
from collections import defaultdict
from pathlib import Path

import msgspec

from wellworn.archive.backlog import exclusions
from wellworn.archive.store import ARCHIVE
from wellworn.archive.writer import Writer
from wellworn.base.activity import Activity
from wellworn.base.database import Lock, Transaction, column, set_value
from wellworn.base.errors import WellwornError
from wellworn.base.home import Home
from wellworn.journal.sync import parcels
from wellworn.journal.sync.machines import tombstone_count
from wellworn.journal.sync.parcels import LABEL, Label
from wellworn.journal.sync.remote import Remote
from wellworn.vault.entry import digest
from wellworn.vault.git import Git, GitError

REFS = "refs/wellworn/archive/"
CACHE = "sync.git"
_DRAFT = "refs/draft"
_BATCH_BYTES, _BATCH_CONVERSATIONS = 16 << 20, 50
_PRUNED = "sync pruned"  # how many tombstones there were when the cache last held nothing forgotten


class _Parcel(msgspec.Struct):
    label: Label
    version: str
    blobs: list[str]


def drop_cache(home: Home) -> None:
    cache, discarded = Path(home.path(CACHE)), home.path(f"{CACHE}.discarded")
    shutil.rmtree(discarded, ignore_errors=True)
    if cache.exists():
        shutil.rmtree(cache.rename(discarded))


def is_cache_tainted(home: Home) -> bool:
    """Whether it may hold something that has been forgotten."""
    return Path(home.path(CACHE)).exists() and Activity(home).marked(_PRUNED, 0) != tombstone_count(home)


class Archives:
    def __init__(self, home: Home, machine: str, listed: Remote) -> None:
        folder = Path(home.folder(CACHE))
        self._home, self._own, self._git = home, REFS + machine, Git(folder, bare=True)
        self._remote = Remote(folder, listed.url, listed.attended, bare=True)
        self._remote.refs = {ref: commit for ref, commit in listed.refs.items() if ref.startswith(REFS)}
        self._db, self._activity = ARCHIVE.write(home), Activity(home)
        self.sent = self.received = 0

    def exchange(self) -> None:
        try:
            tombstones, commits = tombstone_count(self._home), self._fetch()
            contents = {ref: self._parcels(commits.get(ref)) for ref in {*commits, self._own}}
            self._take_in(contents)
            for ref, held in contents.items():
                self._replace(ref, commits.get(ref), held)
            is_tainted = self._activity.marked(_PRUNED, 0) != tombstones
            self._git("gc", "--quiet", "--prune=now", *["--auto"] * (not is_tainted), timeout=15 * 60)
            self._activity.mark(_PRUNED, tombstones)
        except GitError:
            drop_cache(self._home)
            raise
        except msgspec.DecodeError:
            advice = "The vault was synced. Upgrade: uv tool upgrade wellworn"
            raise WellwornError(f"Another machine's conversations are in an unknown form. {advice}") from None

    def _fetch(self) -> dict[str, str]:
        git, theirs = self._git, self._remote.refs
        git.prepare()
        git("config", "remote.origin.url", self._remote.url)
        git("config", "gc.cruftPacks", "false")
        ours = self._refs()
        for ref in ours.keys() - theirs.keys():
            git("update-ref", "-d", ref)
        if changed := {ref: ref for ref, commit in theirs.items() if ours.get(ref) != commit}:
            # Git compares the files of unrelated commits only for a shallow repository. Otherwise it sends them all.
            self._remote.fetch(changed, "--depth=1")
        self._remote.refs = self._refs()
        return self._remote.refs

    def _refs(self) -> dict[str, str]:
        return dict(
            line.split() for line in self._git("for-each-ref", "--format=%(refname) %(objectname)").splitlines()
        )

    def _parcels(self, commit: str | None) -> dict[str, _Parcel]:
        labels, messages = {}, defaultdict(list)
        for path, blob in self._git.files(commit).items():
            place, _, name = path.rpartition("/")
            if name == LABEL:
                labels[place] = blob
            else:
                messages[place].append(blob)
        contents = self._git.read(labels.values())
        return {
            place: _Parcel(msgspec.json.decode(contents[blob], type=Label), blob, messages[place])
            for place, blob in labels.items()
        }

    def _take_in(self, contents: dict[str, dict[str, _Parcel]]) -> None:
        db, config = self._db, self._home.config
        stored = set(column(db, "SELECT id FROM sessions"))

        def version(parcel: _Parcel) -> str:
            """What was passed over as excluded is looked at again when the exclusions change."""
            return digest(parcel.version + exclusions(config))

        wanted = [
            parcel
            for ref, held in contents.items()
            for parcel in held.values()
            if not (ref == self._own and parcel.label.id in stored)
            and (not parcel.label.confined or parcel.label.is_in(config.confine))
            and not parcels.has_arrived(db, parcel.label, version(parcel))
        ]
        wanted.sort(key=lambda parcel: parcel.label.started)
        for start in range(0, len(wanted), _BATCH_CONVERSATIONS):
            batch = wanted[start : start + _BATCH_CONVERSATIONS]
            files = self._git.read(blob for parcel in batch for blob in parcel.blobs)
            with Lock(self._home, "archive"), Transaction(db):
                writer = Writer(self._home, db)
                for parcel in batch:
                    added = writer.added
                    parcels.unpack(db, writer, parcel.label, version(parcel), [files[blob] for blob in parcel.blobs])
                    self.received += writer.added > added
                if writer.needs_regrouping:
                    set_value(db, "archive_facts", "ungrouped", 1)

    def _replace(self, ref: str, commit: str | None, held: dict[str, _Parcel]) -> None:
        """Any machine takes what is forgotten out of any ref, since the one that sent it may never be back."""
        labels, excluded = parcels.own_labels(self._db, self._home.config) if ref == self._own else ([], set())
        unwanted = {*column(self._db, "SELECT name FROM forgotten"), *self._activity.paused(), *excluded}
        removed = [place for place, parcel in held.items() if {parcel.label.id, parcel.label.parent} & unwanted]
        changed = [
            label
            for label in labels
            if not {label.id, label.parent} & unwanted and (label.place not in held or held[label.place].label != label)
        ]
        if not (removed or changed):
            return
        if removed:
            self._activity.mark(_PRUNED, -1)
        commands = bytearray("".join(f"D {place}\n" for place in removed).encode())
        for label in changed:
            commands += f"D {label.place}\n".encode()
            for name, content in parcels.pack(self._db, label):
                commands += f"M 100644 inline {label.place}/{name}\ndata {len(content)}\n".encode() + content + b"\n"
            if len(commands) > _BATCH_BYTES:
                commit, commands = self._commit(commit, commands), bytearray()
        commit = self._commit(commit, commands)
        (self._git.directory / "shallow").touch()  # as for fetching; an empty list of cut-off commits will do
        self._remote.push(ref, commit, replace=True)
        self._git("update-ref", ref, commit)
        self._git("update-ref", "-d", _DRAFT)
        self.sent += len(changed)

    def _commit(self, start: str | None, commands: bytearray) -> str:
        """The tree of `start` with these changes, without a parent."""
        head = (
            f"commit {_DRAFT}\ncommitter Wellworn <wellworn@localhost> {self._home.now():.0f} +0000\ndata 7\nArchive\n"
        )
        if start:
            head += f'M 040000 {self._git.resolve(start + "^{tree}")} ""\n'
        self._git("fast-import", "--quiet", "--force", "--done", stdin=head.encode() + commands + b"done\n")
        return self._git("rev-parse", _DRAFT).strip()
