"""Starting the sweep."""

from __future__ import annotations

import os
import sys

from wellworn.base.database import Lock
from wellworn.base.errors import BusyError
from wellworn.base.home import Home

_WANTED = "sweep-wanted"


def start_sweep(home: Home) -> None:
    """Start a detached sweep, or have the running one go round once more."""
    if os.environ.get("WELLWORN_BACKGROUND") == "0":
        return
    with open(os.path.join(home.folder("locks"), _WANTED), "wb"):
        pass
    try:
        with Lock(home, "sweep", patience_ms=0):
            pass
    except BusyError:
        return
    command = [sys.executable, "-EP", "-m", "wellworn", "sweep", "--quiet"]
    environment = {**os.environ, "WELLWORN_HOME": home.root}
    if sys.platform == "linux":
        # Importing subprocess would cost a hook more than all its other work.
        silence = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in range(3)]
        os.posix_spawn(command[0], command, environment, file_actions=silence, setsid=True)
    else:
        from subprocess import DEVNULL, Popen

        Popen(command, env=environment, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True)


def is_sweep_wanted(home: Home) -> bool:
    return os.path.exists(home.path("locks", _WANTED))


def claim_sweep_request(home: Home) -> bool:
    """Whether a sweep has been asked for since the last claim."""
    try:
        os.remove(home.path("locks", _WANTED))
    except FileNotFoundError:
        return False
    return True
