"""Bringing the archive up to date with the transcripts."""

from collections.abc import Iterable, Iterator
from itertools import chain

from apsw import Connection
from msgspec import structs

from wellworn.archive import backlog, intake
from wellworn.archive.grouping import regroup
from wellworn.archive.intake import Source
from wellworn.archive.writer import Writer
from wellworn.base.database import Transaction, set_value
from wellworn.base.home import Home
from wellworn.base.secrets import prepare


class Ingestion:
    """Iterating stores one batch at a time. Stopping early, or being killed, loses nothing."""

    def __init__(self, home: Home, db: Connection, changed: dict[str, str], parallel: bool = False) -> None:
        if backlog.exclusions_changed(db, home.config):
            with Transaction(db):
                start_over(db)
                set_value(db, "archive_facts", "exclusions", backlog.exclusions(home.config))
        self._home, self._db, self._parallel, self._writer = home, db, parallel, Writer(home, db)
        self._transcripts, self._others = intake.plan(db, changed)
        self.bytes_in_all = sum(source.unread for source in self._transcripts + self._others)
        self.bytes_read = self.files_read = 0
        self.failures: list[str] = []
        self.unread: dict[str, str] = {}  # why, by path; also where nothing is wrong, but nothing is the user's

    @property
    def messages_added(self) -> int:
        return self._writer.added

    def __iter__(self) -> Iterator[None]:
        transcripts = self._when_redactable(intake.read_batches(self._transcripts, self._parallel))
        for batch in chain(transcripts, intake.read_in_steps(self._others, self._home.config.identities)):
            with Transaction(self._db):
                for source in batch:
                    self._writer.write([(each, source.path) for each in source.conversations], source.review)
                self._db.executemany(
                    "INSERT OR REPLACE INTO sources VALUES (?, ?, ?, ?, ?, ?)",
                    [(s.path, "" if s.failure else s.stamp, *structs.astuple(s.cursor)) for s in batch],
                )
                if self._writer.needs_regrouping:
                    set_value(self._db, "archive_facts", "ungrouped", 1)
            self.bytes_read += sum(source.unread for source in batch)
            self.files_read += sum(not source.is_partial for source in batch)
            self.unread |= {source.path: source.failure for source in batch if source.failure}
            self.failures += [source.failure for source in batch if source.failure and not source.is_foreign]
            yield

    def _when_redactable(self, batches: Iterable[list[Source]]) -> Iterator[list[Source]]:
        """The few files that need the secret scanner wait, with their forks, while it loads on another core."""
        waiting: list[Source] = []
        keys: set[int] = set()
        for batch in batches:
            if waiting and all(source.review and source.review.ready for source in waiting):
                batch, waiting, keys = waiting + batch, [], set()
            ready = []
            for source in batch:
                own = {message.key for each in source.conversations for message in each.messages}
                if (source.review and not source.review.ready) or not keys.isdisjoint(own):
                    if not waiting:
                        prepare(self._home)
                    waiting.append(source)
                    keys |= own
                else:
                    ready.append(source)
            yield ready
        if waiting:
            yield waiting


def settle_projects(db: Connection) -> None:
    with Transaction(db):
        regroup(db)
        set_value(db, "archive_facts", "ungrouped", None)


def start_over(db: Connection) -> None:
    """Have every transcript read again. What is already stored stays, and is not stored twice."""
    db.execute("DELETE FROM sources")
