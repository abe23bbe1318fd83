"""Slow work, kept off the path of requests."""

import logging
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Generic, TypeVar

import apsw

from wellworn.base.errors import WellwornError
from wellworn.memory import Memory

T = TypeVar("T")

_BETWEEN_LOOKS = 2.0
# Work is done again only after a rest of this many times its cost, so it never takes much of a core.
_REST = 50
_WORTH_A_RELOAD = 120


@contextmanager
def catching_up(memory: Memory) -> Iterator[None]:
    """Take in new transcripts and hand edits, now and until the end."""
    stopped = threading.Event()

    def look(embed: bool) -> float:
        started = time.thread_time()
        try:
            memory.reading(lambda scope: None, embed=embed)
        except (WellwornError, OSError, apsw.Error) as error:
            logging.getLogger(__name__).warning("%s", error)
            return _BETWEEN_LOOKS
        return time.thread_time() - started

    def keep_looking() -> None:
        cost = 0.0
        while not stopped.wait(min(max(_REST * cost, _BETWEEN_LOOKS), 60)):
            cost = look(embed=True)

    look(embed=False)
    threading.Thread(target=keep_looking, daemon=True).start()
    try:
        yield
    finally:
        stopped.set()


class Kept(Generic[T]):
    """The latest result of slow work. Asking for it has the work done again when that is due."""

    def __init__(self, work: Callable[[], T]) -> None:
        self._work, self._lock = work, threading.Lock()
        self._edition: Hashable = None
        self._earlier: Future[T] | None = None
        self._latest: Future[T] | None = None
        self._due = 0.0

    def get(self, edition: Hashable) -> tuple[T | None, bool]:
        """The result, if there is one for this `edition`; and whether one is coming that is worth a reload."""
        with self._lock:
            if self._latest is None or edition != self._edition:
                self._edition, self._earlier, self._latest = edition, None, self._start()
            elif self._latest.done():
                done = self._latest
                if done.exception():
                    self._latest = None
                    done.result()
                if time.monotonic() < self._due:
                    return done.result(), False
                self._earlier, self._latest = done, self._start()
            if self._earlier:
                return self._earlier.result(), time.monotonic() > self._due + _WORTH_A_RELOAD
            return None, True

    def _start(self) -> Future[T]:
        future: Future[T] = Future()

        def run() -> None:
            started = time.monotonic()
            try:
                result = self._work()
            except Exception as error:
                future.set_exception(error)
            else:
                self._due = time.monotonic() + _REST * (time.monotonic() - started)
                future.set_result(result)

        threading.Thread(target=run, daemon=True).start()
        return future
