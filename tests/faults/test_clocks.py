import json
import time

import pytest
from builders import Claude
from driving import index, search
from faults.nursery import command, event

from wellworn import Memory
from wellworn.archive import forgetting
from wellworn.archive.store import ARCHIVE
from wellworn.base.dates import DAY


@pytest.mark.parametrize("days", [-3650, 3650])
def test_what_is_written_under_a_wrong_clock_stands(world, nursery, days):
    log = world.memory.add("log", "Counted the dunlins")["id"]
    for name in ("start_hook", "add", "revise", "forget_session", "stop_hook", "sweep"):
        world.done.append(operation := world.prepare(name))
        nursery.run(operation.job, clock=days * DAY)
    for clock in (days * DAY, 0):
        assert "force-push" in nursery.run(event("SessionStart", f"at {clock}"), clock=clock).output
        nursery.run(event("UserPromptSubmit", prompt="How many gannets are on that ledge?"), clock=clock)
        found = json.loads(nursery.run(command("search", "gannets", "--json"), clock=clock).output)
        assert [hit["session"] for hit in found] == [world.expired.id]
    world.check()
    assert [hit.id for hit in search("dunlins")] == [log]


def test_a_clock_set_back_does_not_shorten_a_tombstone(home):
    for now in (2000, 1000):
        forgetting.condemn(db := ARCHIVE.write(home), ["project:/work/shop"], now)
    assert db.execute("SELECT time FROM forgotten").get == 2000


def test_a_project_forgotten_under_a_slow_clock_stays_forgotten():
    session = Claude().exchange("Plan the Zanzibar merger", "It closes in May.")
    Memory(clock=lambda: time.time() - 400 * DAY).forget(project="shop")
    session.user("More on Zanzibar")
    index(rebuild=True)
    assert search("zanzibar") == []


def test_a_project_forgotten_under_a_fast_clock_can_start_afresh(home):
    Claude().exchange("Plan the Zanzibar merger", "It closes in May.")
    Memory(clock=lambda: time.time() + 400 * DAY).forget(project="shop")
    dated = ARCHIVE.read(home).execute("SELECT max(time) FROM forgotten").get

    Claude(at=time.time() - 60).exchange("Count the dunlins", "There are nine.")
    index()
    Claude(at=time.time() - 9 * DAY).exchange("Zanzibar, from a backup", "It closes in May.")
    index(rebuild=True)
    assert len(search("dunlins")) == 1 and search("zanzibar") == []
    assert ARCHIVE.read(home).execute("SELECT max(time) FROM forgotten").get == dated

    Memory().forget(project="shop")
    index(rebuild=True)
    assert search("dunlins") == []


def test_indexing_under_a_slow_clock_does_not_shorten_a_tombstone():
    Claude().exchange("Plan the Zanzibar merger", "It closes in May.")
    Memory().forget(project="shop")
    Claude(at=time.time() - 3600).exchange("Zanzibar, from a backup", "It closes in May.")
    assert Memory(clock=lambda: time.time() - 400 * DAY).search("zanzibar") == []
    index(rebuild=True)
    assert search("zanzibar") == []
