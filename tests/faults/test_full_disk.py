import os
import subprocess
import sys
from contextlib import contextmanager, suppress

import pytest
from driving import in_home
from faults.nursery import command
from faults.world import OPERATIONS, World

INSIDE = "WELLWORN_TEST_SMALL_DISK"
PAGE = 4096


@pytest.mark.skipif(INSIDE in os.environ, reason="this is the run inside the namespace")
def test_on_a_small_disk():
    enter = ["unshare", "--map-root-user", "--mount"]
    probe = ["sh", "-c", '"$@" mount -t tmpfs none "$HOME"', "sh", *enter]
    if (refusal := subprocess.run(probe, capture_output=True, text=True)).returncode and os.getenv("CI") != "true":
        pytest.skip(f"a disk of our own cannot be mounted here: {refusal.stderr.strip()}")
    again = [*enter, sys.executable, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", __file__]
    done = subprocess.run([*again, "--basetemp=inside"], env=os.environ | {INSIDE: "1"}, capture_output=True, text=True)
    assert done.returncode == 0 and "1 passed" in done.stdout, done.stdout + done.stderr


@contextmanager
def disk_with(room):
    filler = in_home("filler")
    with filler.open("wb", buffering=0) as file:
        with suppress(OSError):
            while True:
                file.write(bytes(64 * PAGE))
        file.truncate(max(file.tell() - room, 0))
    try:
        yield
    finally:
        filler.unlink()


def fill_the_disk(nursery, tmp_path):
    in_home().mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m,mode=700", "none", in_home()], check=True)
    world, refused = World(nursery, tmp_path), set()
    rooms = [int(pages) * PAGE for pages in os.getenv("WELLWORN_TEST_FREE_PAGES", "0 12 40").split()]
    for name in OPERATIONS:
        operation = world.prepare(name)
        for room in rooms:
            with disk_with(room):
                outcome = nursery.attempt(operation.job)
                reading = nursery.run(command("search", "gannets", "--keyword", "--json")).output
            is_hook = name.endswith("hook")
            assert outcome.code in (0, not is_hook) and "Traceback" not in outcome.output, (name, outcome.output)
            assert world.expired.id in reading, (name, room)
            is_acknowledged = outcome.output if is_hook else not outcome.code and "failed" not in outcome.output
            if is_acknowledged:
                assert operation.is_done(), (name, room, outcome.output)
            if outcome.code:
                refused.add(name)
            if operation.is_done():
                break
        else:
            nursery.run(operation.job)
        world.sweep()
        world.done = [operation]
        world.check()
    assert {"index", "add", "revise", "config"} <= refused


if INSIDE in os.environ:
    test_a_full_disk_refuses_clearly_and_loses_nothing = fill_the_disk
