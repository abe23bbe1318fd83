import os
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from builders import Claude
from faults.nursery import event
from models.processes import soon

from wellworn import Memory


def processes_of(home):
    found = []
    for environment in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            found += [environment.parent.name] * (os.fsencode(f"HOME={home}\0") in environment.read_bytes())
    return found


@pytest.mark.skipif(sys.platform != "linux", reason="finds processes through /proc")
def test_after_fifty_cycles_the_archive_is_current_and_every_sweep_has_ended(nursery, user_home, monkeypatch):
    monkeypatch.setenv("WELLWORN_BACKGROUND", "1")
    session = Claude()
    for cycle in range(50):
        session.user(f"Question {cycle}")
        for name in ("SessionStart", "UserPromptSubmit", "Stop"):
            nursery.run(event(name, prompt="Hello"))
    assert soon(lambda: not processes_of(user_home), seconds=120)
    assert Memory().status()["messages"] == 50
