"""Bringing the archive and the index up to date. Light, so that finding nothing new is quick."""

from __future__ import annotations

import os
import time

from wellworn.archive import backlog, forgetting
from wellworn.archive.projects import folders_of
from wellworn.archive.store import ARCHIVE
from wellworn.base.activity import SESSIONS_ERASED, VAULT_EDITED, Activity
from wellworn.base.background import start_sweep
from wellworn.base.database import PATIENT_MS, Lock, Transaction, column, get_value, scrub, set_value
from wellworn.base.files import stamp
from wellworn.recall import message_index, postings
from wellworn.recall.documents import find_documents
from wellworn.recall.index import INDEX, read_index, write_index
from wellworn.recall.mending import purge, repair
from wellworn.transcripts.locations import transcripts_in, usual_transcripts
from wellworn.vault.layout import entry_stamps, folder_stamps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from apsw import Connection

    from wellworn.base.home import Home

    # Called with a task's name, how much of it is done, and how much there is.
    Progress = Callable[[str, int, int], None]


def no_progress(task: str, done: int, total: int) -> None:
    pass


class Upkeep:
    """One round of catching up, and what it found."""

    def __init__(self, home: Home, patience_ms: int = PATIENT_MS, progress: Progress = no_progress) -> None:
        self._home, self._patience_ms, self._progress = home, patience_ms, progress
        self.files_read = self.bytes_read = self.messages_added = self.files_left = self.notes_read = 0
        self.files_seen = 0
        self._unread: dict[str, str] = {}
        self._failures: list[str] | None = None

    def conversations(self, paths: Sequence[str] = (), *, seconds: float | None = None, parallel: bool = False) -> None:
        """Read what is new at `paths`, or in the hosts' folders, for at most about `seconds`."""
        files = list(transcripts_in(paths, self._home.config.identities) if paths else usual_transcripts())
        self._take_in(files, paths, seconds, parallel)

    def commits(self) -> None:
        """Read the user's new commits in every known project. This runs git, which `conversations` avoids."""
        self._take_in([os.path.join(root, ".git") for root in folders_of(read_index(self._home)).values()])

    def _take_in(
        self, files: list[str], named: Sequence[str] = (), seconds: float | None = None, parallel: bool = False
    ) -> None:
        home, deadline = self._home, time.monotonic() + (seconds or float("inf"))
        db = read_index(home, self._patience_ms)
        self.files_seen += len(files)
        changed = backlog.changed_files(db, home.config, files)
        self.files_left = len(changed)
        if not (changed or self._has_unfinished_work(db)):
            return
        db.close()
        with Lock(home, "archive", self._patience_ms):
            archive, index = self._open_for_writing()
            self._record_pauses(archive)
            if changed:
                self._ingest(archive, index, backlog.changed_files(archive, home.config, changed), deadline, parallel)
            self._settle(archive, index)
            while message_index.is_behind(index) and time.monotonic() < deadline:
                message_index.index_batch(index)
            _tidy_if_due(index)
            if seconds and message_index.is_behind(index):
                start_sweep(home)
        backlog.insist_on(named, files, self._unread)
        # A run that read no transcript says nothing of those that failed before.
        if self._failures or (self._failures is not None and not all(file.endswith(".git") for file in files)):
            Activity(home).report("transcripts", " ".join(self._failures[:3]))

    def forget(self, names: Sequence[str] = ()) -> None:
        """Erase these sessions and projects, and any that were paused."""
        with Lock(self._home, "archive", self._patience_ms):
            archive, index = self._open_for_writing()
            forgetting.condemn(archive, names, self._home.now())
            self._record_pauses(archive)
            self._settle(archive, index)

    def reclassify(self) -> int:
        from wellworn.archive.registers import reclassify

        self.conversations()
        with Lock(self._home, "archive", self._patience_ms):
            moved = reclassify(ARCHIVE.write(self._home), self._home.config)
        self.conversations()
        return moved

    def entries(self, at_most: int | None = None) -> None:
        """Take in what has been edited in the vault."""
        folders = folder_stamps(self._home)
        self._notes("entry", entry_stamps(self._home), {}, at_most)
        if folders.strip() and folders != get_value(INDEX.read(self._home), "index_facts", "folders"):
            set_value(INDEX.write(self._home, self._patience_ms), "index_facts", "folders", folders)

    def written(self, paths: Sequence[str]) -> None:
        """Take in entries that have just been written or removed."""
        from wellworn.recall.note_index import index_notes

        index_notes(self._home, index := write_index(self._home), "entry", dict.fromkeys(paths))
        _tidy_if_due(index)
        self.entries()

    def documents(self) -> None:
        projects = find_documents(self._home, read_index(self._home, self._patience_ms))
        self._notes("document", {path: now for path in projects if (now := stamp(path))}, projects)

    def start_over(self) -> None:
        """Have everything read and indexed again. The archive keeps what it has."""
        from wellworn.archive.ingest import start_over

        repair(self._home)
        with Lock(self._home, "archive", self._patience_ms):
            archive, index = self._open_for_writing()
            start_over(archive)
            with Transaction(index):
                message_index.clear(index)
                index.execute("UPDATE notes SET stamp = ''; UPDATE unreadable SET stamp = ''")

    def _open_for_writing(self) -> tuple[Connection, Connection]:
        index = write_index(self._home)  # first, since it knows an emptied archive from a new one
        return ARCHIVE.write(self._home), index

    def _has_unfinished_work(self, db: Connection) -> bool:
        return bool(
            message_index.is_behind(db)
            or get_value(db, "archive_facts", "ungrouped")
            or get_value(db, "archive_facts", "replaced")
            or get_value(db, "archive_facts", "unscrubbed")
            or forgetting.unrecorded(db, Activity(self._home, self._patience_ms).paused())
            or forgetting.condemned_sessions(db)
        )

    def _record_pauses(self, archive: Connection) -> None:
        if paused := forgetting.unrecorded(archive, Activity(self._home).paused()):
            forgetting.condemn(archive, paused, self._home.now())

    def _ingest(
        self, archive: Connection, index: Connection, changed: dict[str, str], deadline: float, parallel: bool
    ) -> None:
        from wellworn.archive.ingest import Ingestion

        ingestion = Ingestion(self._home, archive, changed, parallel)
        for _ in ingestion:
            if message_index.unindexed(index) > message_index.BATCH:
                message_index.index_batch(index)
            self._progress("Reading transcripts", ingestion.bytes_read, ingestion.bytes_in_all)
            if time.monotonic() > deadline:
                message_index.index_batch(index)
                break
        self.files_read, self.bytes_read = ingestion.files_read, ingestion.bytes_read
        self.messages_added, self.files_left = ingestion.messages_added, len(changed) - ingestion.files_read
        self._unread, self._failures = ingestion.unread, ingestion.failures

    def _settle(self, archive: Connection, index: Connection) -> None:
        """Finish, in an order that can be interrupted anywhere, all that tombstones and new sessions call for."""
        if sessions := forgetting.condemned_sessions(archive):
            Activity(self._home).owe(SESSIONS_ERASED)
            forgetting.erase(archive, sessions, self._home.now())
        if get_value(archive, "archive_facts", "ungrouped"):
            from wellworn.archive.ingest import settle_projects

            settle_projects(archive)
        if get_value(archive, "archive_facts", "replaced"):
            with Transaction(index):
                message_index.drop_forgotten(index)
            set_value(archive, "archive_facts", "replaced", None)
        if get_value(archive, "archive_facts", "unscrubbed"):
            with Transaction(index):
                message_index.drop_forgotten(index)
            self.documents()
            purge(index)
            Activity(self._home).erase(column(archive, "SELECT name FROM forgotten"))
            scrub(archive)
            set_value(archive, "archive_facts", "unscrubbed", None)

    def _notes(
        self, source: str, stamps: dict[str, str], projects: dict[str, str | None], at_most: int | None = None
    ) -> None:
        query = """
            SELECT path, stamp FROM notes WHERE source = ?1
            UNION ALL SELECT path, stamp FROM unreadable WHERE source = ?1"""
        known = dict(INDEX.read(self._home, self._patience_ms).execute(query, (source,)))
        self.files_seen += len(stamps)
        if known == stamps:
            return
        from wellworn.recall.note_index import drop_notes, index_notes

        if source == "entry":
            Activity(self._home).owe(VAULT_EDITED)
        index = write_index(self._home, self._patience_ms)
        paths = [path for path, now in stamps.items() if known.get(path) != now]
        changed = {path: projects.get(path) for path in paths[:at_most]}
        with Transaction(index):
            drop_notes(index, list(known.keys() - stamps.keys()))
        index_notes(self._home, index, source, changed)
        self.notes_read += len(changed)
        _tidy_if_due(index)


def _tidy_if_due(index: Connection) -> None:
    if postings.is_due_for_tidying(index):
        with Transaction(index):
            postings.tidy(index)
