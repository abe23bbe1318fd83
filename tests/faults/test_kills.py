"""WELLWORN_TEST_KILLS=200 is the full run. WELLWORN_TEST_SEED picks other moments."""

import os
import random
import signal

import pytest
from faults.world import OPERATIONS

KILLS = int(os.environ.get("WELLWORN_TEST_KILLS", 24))
SEED = os.environ.get("WELLWORN_TEST_SEED", "0")


@pytest.mark.parametrize("name", OPERATIONS)
def test_a_kill_at_any_moment_loses_nothing_and_the_next_run_recovers(world, nursery, name):
    chance, kills = random.Random(f"{SEED} {name}"), len(range(OPERATIONS.index(name), KILLS, len(OPERATIONS)))
    operation = world.prepare(name)
    seconds = nursery.run(operation.job).seconds
    world.done.append(operation)
    # One moment in each equal part of the working time.
    moments = [(part + chance.random()) / kills for part in range(kills)]
    while moments:
        operation = world.prepare(name)
        outcome = nursery.attempt(operation.job, kill_after=moments[-1] * seconds, with_git=chance.random() < 0.5)
        if outcome.code == -signal.SIGKILL:
            moments.pop()
        else:
            assert outcome.code == 0 and operation.is_done(), outcome.output
            seconds *= 0.8  # it was quicker this time, so that moment is tried again
        world.sweep()
        if not operation.is_done():
            nursery.run(operation.job)
            world.sweep()
        world.done.append(operation)
        world.check()
