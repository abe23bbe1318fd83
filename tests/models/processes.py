"""What a test has left running."""

import time
from contextlib import suppress
from pathlib import Path


def processes_of(rig, *variables):
    """The ids of those started in the rig, with these settings too in their environment."""
    wanted, found = {setting.encode() for setting in (f"TMPDIR={rig.env['TMPDIR']}", *variables)}, []
    for environment in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if wanted <= set(environment.read_bytes().split(b"\0")):
                found.append(environment.parent.name)
    return found


def soon(condition, seconds=10):
    deadline = time.monotonic() + seconds
    while not (is_met := condition()) and time.monotonic() < deadline:
        time.sleep(0.1)
    return is_met
