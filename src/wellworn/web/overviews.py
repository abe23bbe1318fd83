"""Topics and the audit, which in a large memory take too long for a request.

There they are made by a process of low priority: a busy thread would slow every query of every page,
since each row that SQLite returns has to wait for the interpreter's lock.
"""

import json
import os
import subprocess
import sys
from collections.abc import Hashable
from typing import Any

from wellworn.base.database import column, get_value
from wellworn.base.errors import WellwornError
from wellworn.memory import Memory, Viewer
from wellworn.recall.index import last_message
from wellworn.recall.scope import Scope
from wellworn.web.background import Kept

KEEPER = Viewer("reader", keeper=True)
FEW_PASSAGES = 500
_TIME_LIMIT = 300


class Overview:
    """The result of one of `Memory`'s methods."""

    def __init__(self, memory: Memory, method: str) -> None:
        self._memory, self._method, self._kept = memory, method, Kept(self._made_apart)

    def latest(self) -> tuple[Any, bool]:
        """None while there is none yet; and whether one is coming that is worth a reload."""
        is_small, edition = self._memory.reading(_size_and_edition)
        return (getattr(self._memory, self._method)(), False) if is_small else self._kept.get(edition)

    def prepare(self) -> None:
        is_small, edition = self._memory.reading(_size_and_edition)
        if not is_small:
            self._kept.get(edition)

    def _made_apart(self) -> Any:
        command = [sys.executable, "-P", "-m", __name__, self._memory.home.root, self._method]
        done = subprocess.run(command, capture_output=True, timeout=_TIME_LIMIT)
        if done.returncode:
            raise WellwornError(f"The {self._method} could not be made. To see why, run: wellworn {self._method}")
        return json.loads(done.stdout)


def _size_and_edition(scope: Scope) -> tuple[bool, Hashable]:
    """The edition changes when something is forgotten, paused or excluded, and must not be shown even once more."""
    fences = scope.parameters["hidden"], scope.parameters["absent"], *column(scope.db, "SELECT count(*) FROM forgotten")
    # The archive is counted too, since an index that is being rebuilt looks small.
    size = max(get_value(scope.db, "index_facts", "passages", 0), last_message(scope.db))
    return size < FEW_PASSAGES, fences


if __name__ == "__main__":
    os.nice(10)
    root, method = sys.argv[1:]
    json.dump(getattr(Memory(root, viewer=KEEPER, catch_up=False), method)(), sys.stdout)
