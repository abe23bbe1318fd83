"""Reading changed transcripts in batches, on several cores when there is much to read."""

import gc
import os
import signal
import sys
from collections import deque
from collections.abc import Iterator
from threading import Thread

from apsw import Connection
from msgspec import Struct, structs

from wellworn.archive.writer import review_of
from wellworn.base.errors import NotFoundError, WellwornError
from wellworn.base.secrets import Review
from wellworn.transcripts.model import Conversation, Cursor, Reading
from wellworn.transcripts.readers import birth, reader_for

_BATCH_BYTES = 24 << 20
_WORTH_WORKERS = 4 * _BATCH_BYTES


class Source(Struct):
    """A file, and what was read from it."""

    path: str
    stamp: str
    cursor: Cursor
    unread: int
    conversations: list[Conversation] = []
    review: Review | None = None
    failure: str | None = None
    is_foreign: bool = False  # it failed only by holding nothing of the user's
    is_partial: bool = False  # more of it follows


def plan(db: Connection, changed: dict[str, str]) -> tuple[list[Source], list[Source]]:
    """The transcripts to read in batches, and the other sources, to read in steps after them."""
    transcripts: list[Source] = []
    others: list[Source] = []
    for (rank, *_), path in sorted((birth(path), path) for path in changed):
        row = db.execute('SELECT offset, "check", skipped, state FROM sources WHERE path = ?', (path,)).fetchone()
        cursor, size = Cursor(*row or ()), int(changed[path].partition(":")[0])
        (others if rank else transcripts).append(Source(path, changed[path], cursor, max(size - cursor.offset, 0)))
    return transcripts, others


def read_in_steps(sources: list[Source], identities: tuple[str, ...]) -> Iterator[list[Source]]:
    """A reading at a time, since one export can be larger than memory."""
    for source in sources:
        for reading in _readings(source, identities):
            yield [structs.replace(source, conversations=reading.conversations, stamp="", unread=0, is_partial=True)]
        yield [source]


def read_batches(sources: list[Source], parallel: bool) -> Iterator[list[Source]]:
    """In the order given."""
    workers = min(os.cpu_count() or 1, 4)
    if not parallel or workers == 1 or sum(source.unread for source in sources) < _WORTH_WORKERS:
        yield from map(_read, _batches(sources))
        return

    from concurrent.futures import Future, ProcessPoolExecutor

    with ProcessPoolExecutor(workers, initializer=_serve_parent) as pool:
        ahead: deque[Future[list[Source]]] = deque()
        for batch in _batches(sources):
            ahead.append(pool.submit(_read, batch))
            if len(ahead) > 2 * workers:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()


def _batches(sources: list[Source]) -> Iterator[list[Source]]:
    batch, size = [], 0
    for source in sources:
        batch.append(source)
        size += source.unread
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _read(batch: list[Source]) -> list[Source]:
    read = [Source(source.path, source.stamp, source.cursor, source.unread) for source in batch]
    for source in read:
        source.conversations = [each for reading in _readings(source) for each in reading.conversations]
        source.review = review_of(source.conversations)
    return read


def _readings(source: Source, identities: tuple[str, ...] = ()) -> Iterator[Reading]:
    """Moves the source's cursor on, and notes its failure."""
    try:
        for reading in reader_for(source.path, identities)(source.path, source.cursor):
            source.cursor = reading.cursor
            yield reading
    except FileNotFoundError:
        return  # the host has just moved or deleted it
    except (OSError, WellwornError) as error:
        source.failure = f"{source.path} could not be read: {getattr(error, 'strerror', None) or error}"
        source.is_foreign = isinstance(error, NotFoundError)


def _serve_parent() -> None:
    """A worker leaves interrupts to its parent, and ends with it however it ends."""
    from multiprocessing import parent_process

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    gc.disable()  # records hold no cycles, and looking for them takes a fifth of the time
    if sys.platform != "win32":
        os.nice(5)  # the parent, which writes and compiles the secret scanner, is what the run waits for
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=watch, daemon=True).start()
