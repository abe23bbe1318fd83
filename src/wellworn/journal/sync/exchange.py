"""One sync: commit, fetch, merge, obey tombstones, push. The vault is locked only while files change."""

from pathlib import Path

from msgspec import Struct

from wellworn.base.activity import Activity
from wellworn.base.database import Lock, column
from wellworn.base.errors import BusyError, WellwornError
from wellworn.base.home import Home
from wellworn.journal.sync import JOINED, archives, has_joined
from wellworn.journal.sync.checkout import Checkout, check_format
from wellworn.journal.sync.machines import give_notice, machine_id, take_notice, tombstone_count
from wellworn.journal.sync.remote import Remote, RemoteError, address, shown, url_of
from wellworn.journal.sync.trees import forgotten_in
from wellworn.recall.index import last_message, read_index, write_index
from wellworn.recall.mending import purge
from wellworn.recall.upkeep import Upkeep
from wellworn.vault.entry import digest
from wellworn.vault.git import Git
from wellworn.vault.layout import CONFLICT_FLAG
from wellworn.vault.store import Vault

# With nothing to send, and after a failure, the sweep leaves the network alone for this long.
QUIET_SECONDS, RETRY_SECONDS = 5 * 60, 60
_ATTEMPTS = 5
_FETCHED = "refs/wellworn/fetched"


class Report(Struct):
    remote: str
    files_received: int = 0
    files_sent: int = 0
    conversations_received: int = 0
    conversations_sent: int = 0
    conflicts: list[str] = []


def sync(home: Home, remote: str | None = None, attended: bool = False) -> Report:
    """Join `remote` if one is given, and sync. A failure is also kept for `status` until a sync succeeds."""
    vault, activity = Vault(home), Activity(home)
    given = None if remote is None else address(remote)
    if not (given or (vault.git.directory.exists() and url_of(vault.git))):
        raise WellwornError("This memory has no remote yet. Join a private git repository: wellworn sync --remote URL")
    with Lock(home, "sync"):
        activity.mark("sync tried", home.now())
        activity.mark("synced", None)
        try:
            vault.commit_hand_edits()
            _join(vault, given)
            report = _Exchange(vault, Remote(vault.folder, url_of(vault.git), attended)).run()
        except BusyError:
            raise
        except (WellwornError, OSError) as error:
            activity.report("sync", str(error) if isinstance(error, WellwornError) else f"Sync failed: {error}")
            if archives.is_cache_tainted(home):
                archives.drop_cache(home)  # without the remote, what was forgotten cannot be taken out of it
            raise
        activity.report("sync", None)
    return report


def sync_in_background(home: Home) -> None:
    activity = Activity(home)
    waited = abs(home.now() - activity.marked("sync tried", 0))
    if "sync" in activity.problems():
        is_due = waited >= RETRY_SECONDS or archives.is_cache_tainted(home)
    else:
        head = Git(Path(home.path("vault"))).resolve("HEAD")
        is_due = waited >= QUIET_SECONDS or activity.marked("synced") != f"{head} {_archive_state(home)}"
    if is_due:
        try:
            sync(home)
        except (WellwornError, OSError):
            if "sync" not in activity.problems():
                raise


def leave(home: Home) -> None:
    """Stop syncing. The vault and the remote keep all that they have."""
    with Lock(home, "sync"), Lock(home, "vault"):
        if has_joined(home):
            git = Vault(home).git
            if url_of(git):
                git("remote", "remove", "origin")
            git("config", "--remove-section", JOINED)
        archives.drop_cache(home)
        Activity(home).report("sync", None)


def _join(vault: Vault, url: str | None) -> None:
    if url or not has_joined(vault.home):
        with Lock(vault.home, "vault"):
            if url:
                vault.git("config", "--replace-all", "remote.origin.url", url)
            vault.git("config", f"{JOINED}.sync", "true")


def _archive_state(home: Home) -> str:
    """Changes when the archive has something to send."""
    config = home.config
    shared = (last_message(read_index(home)), config.exclude, config.confine) if config.sync_archive else ()
    return f"{tombstone_count(home)} {digest(repr(shared))}"


class _Exchange:
    def __init__(self, vault: Vault, remote: Remote) -> None:
        self._vault, self._home, self._git, self._remote = vault, vault.home, vault.git, remote
        self._machine, self._checkout = machine_id(vault.home), Checkout(vault)
        self._activity, self._report = Activity(vault.home), Report(shown(remote.url))

    def run(self) -> Report:
        self._checkout.take_in(None)  # what a kill cut short is finished even offline
        self._remote.look()
        for attempts_left in reversed(range(_ATTEMPTS)):
            try:
                state = self._vaults()
                self._archives()
                self._activity.mark("synced", state)
                break
            except RemoteError:
                # Another machine may have pushed meanwhile.
                listed = self._remote.refs
                self._remote.look()
                if self._remote.refs == listed or not attempts_left:
                    raise
        with Lock(self._home, "vault"):
            self._git("gc", "--auto", "--quiet")
        query = "SELECT path FROM notes WHERE source = 'entry' AND instr(char(10) || text, char(10) || ?) ORDER BY path"
        self._report.conflicts = column(read_index(self._home), query, (CONFLICT_FLAG,))
        self._report.files_received = len(self._checkout.received)
        return self._report

    def _vaults(self) -> str:
        """Returns the state that is being sent, so that any later change calls for another sync."""
        theirs = self._fetch()
        while True:
            self._checkout.take_in(theirs)
            Upkeep(self._home).entries()
            self._purge_forgotten_entries()
            take_notice(self._home, self._machine)
            archived = _archive_state(self._home)
            give_notice(self._vault, self._machine)
            ours = self._git.head()
            if not self._checkout.committed_past_a_merge():
                break
        if ours != theirs:
            self._remote.push(self._remote.branch, ours)
            sent = self._git.files(ours).items() ^ self._git.files(theirs).items()
            self._report.files_sent += len({name for name, _ in sent if not name.startswith(".")})
        return f"{ours} {archived}"

    def _fetch(self) -> str | None:
        listed = self._remote.refs.get(self._remote.branch)
        if listed and listed not in (self._git.resolve("HEAD"), self._git.resolve(_FETCHED)):
            self._remote.fetch({self._remote.branch: _FETCHED})
            listed = self._git.resolve(_FETCHED)
            self._vault.commit_hand_edits()  # any that were made while the network was waited for
        if listed:
            check_format(self._git, listed, shown(self._remote.url))
        return listed

    def _purge_forgotten_entries(self) -> None:
        """As `forget` did on the machine where it was run."""
        head, since = self._git.head(), self._activity.marked("sync purged")
        if head != since:
            forgotten = forgotten_in(self._git, head, since and self._git.resolve(since))
            if gone := forgotten.keys() - set(column(read_index(self._home), "SELECT id FROM notes")):
                purge(write_index(self._home))
                self._activity.erase(gone)
            self._activity.mark("sync purged", head)

    def _archives(self) -> None:
        home, own = self._home, archives.REFS + self._machine
        if not home.config.sync_archive:
            archives.drop_cache(home)
            if own in self._remote.refs:
                self._remote.push(own, None, replace=True)
            return
        shared = archives.Archives(home, self._machine, self._remote)
        try:
            shared.exchange()
        finally:
            self._report.conversations_sent += shared.sent
            self._report.conversations_received += shared.received
            if shared.received:
                Upkeep(home).conversations()
