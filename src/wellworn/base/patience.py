"""How long to wait for locks: so long for each, or in a hook so long for all of them together."""

from __future__ import annotations

import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from apsw import Connection

_NAP = 0.002
_seconds_left: float | None = None


def limit_waiting(milliseconds: int) -> None:
    """From now on all of this process's waits share one allowance, whatever patience their callers ask for."""
    global _seconds_left
    _seconds_left = milliseconds / 1000


def nap() -> bool:
    """Wait a moment for a lock, or say False if the allowance is spent."""
    global _seconds_left
    if _seconds_left is not None and _seconds_left < _NAP:
        return False
    started = time.monotonic()
    time.sleep(_NAP)
    if _seconds_left is not None:
        _seconds_left -= time.monotonic() - started
    return True


def wait_when_busy(db: Connection, patience_ms: int) -> None:
    if _seconds_left is None or not patience_ms:
        db.set_busy_timeout(patience_ms)
    else:
        db.set_busy_handler(lambda _: nap())
