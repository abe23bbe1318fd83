"""For a longer run: WELLWORN_TEST_SEEDS=100-119 WELLWORN_TEST_STEPS=150 pytest -s -k random tests/sync"""

import os
import random
import re
import subprocess
import sys
from collections import Counter
from itertools import count
from pathlib import Path

import pytest
import yaml
from sync.machines import git, offline, settle

from wellworn.base.errors import WellwornError
from wellworn.journal.sync import checkout
from wellworn.vault.layout import CONFLICT_FLAG

FIRST_SEED, LAST_SEED = map(int, os.environ.get("WELLWORN_TEST_SEEDS", "1-2").split("-"))
STEPS = int(os.environ.get("WELLWORN_TEST_STEPS", "30"))


def facts(text):
    return set(re.findall(r"fact\d+", text))


def check_well_formed(files):
    for text in files.values():
        assert not re.search(r"^(<{7}|={7}|>{7})", text, re.M)
        assert yaml.safe_load(text.split("---\n")[1])["id"]


class Run:
    """Every write is a numbered fact. One may vanish only if a machine that had it replaced or deleted it."""

    def __init__(self, seed, machines, remote):
        self.random, self.machines, self.remote = random.Random(seed), machines, remote
        self.numbers, self.living, self.done = count(), set(), Counter()

    def fact(self):
        self.living.add(fact := f"fact{next(self.numbers)}")
        return f"Line with {fact}."

    def step(self):
        machine = self.random.choice(self.machines)
        weights = {"add": 3, "append": 3, "rewrite": 5, "rename": 1, "delete": 1, "sync": 5, "offline": 1, "kill": 2}
        (action,) = self.random.choices(list(weights), list(weights.values()))
        names = sorted(machine.files())
        action = action if names else "add"
        getattr(self, action)(machine, self.random.choice(names[:4] or [None]))
        self.done[action] += 1
        check_well_formed(machine.files())

    def add(self, machine, _):
        machine.add(self.random.choice(["Queues", "Caches", "Zones"]), f"{self.fact()}\n{self.fact()}")

    def append(self, machine, name):
        machine.write(name, f"{machine.read(name)}{self.fact()}\n")

    def rewrite(self, machine, name):
        old = self.random.choice(sorted(facts(machine.read(name))))
        self.living.discard(old)
        machine.replace(name, f"Line with {old}.", self.fact())

    def rename(self, machine, name):
        (machine.vault / name).rename(machine.vault / f"decisions/Moved {next(self.numbers)}.md")

    def delete(self, machine, name):
        self.living -= facts(machine.read(name))
        (machine.vault / name).unlink()

    def sync(self, machine, _):
        machine.sync()

    def offline(self, machine, _):
        with offline(self.remote), pytest.raises(WellwornError, match="could not reach"):
            machine.sync()

    def kill(self, machine, _):
        when = self.random.randint(1, 55), self.random.uniform(0, 0.006)
        script = Path(__file__).with_name("killed.py")
        done = subprocess.run([sys.executable, "-P", script, machine.root, *map(str, when)], capture_output=True)
        assert done.returncode in (0, -9), done.stderr
        self.done["died"] += bool(done.returncode)
        for lock in machine.vault.glob(".git/**/*.lock"):
            os.utime(lock, (0, 0))  # spares the wait for its holder


@pytest.mark.parametrize("seed", range(FIRST_SEED, LAST_SEED + 1))
def test_random_runs_converge_and_lose_nothing(seed, machine, remote):
    machines = [machine(name) for name in ("laptop", "desktop", "server")]
    run = Run(seed, machines, remote)
    for each in machines:
        run.add(each, None)
        each.sync()
    for _ in range(STEPS):
        run.step()
    files = settle(*machines)
    check_well_formed(files)
    assert run.living <= facts("".join(files.values()))
    for each in machines:
        assert git(each.vault, "status", "--porcelain", "--untracked-files=no") == ""
        assert all("two machines" in problem for problem in each.problems())
    print(seed, dict(run.done), "facts", len(run.living), "boxes", "".join(files.values()).count(CONFLICT_FLAG))


class Killed(BaseException):
    pass


@pytest.mark.parametrize("survivors", range(6))
def test_a_kill_between_two_files_makes_no_conflict(pair, monkeypatch, survivors):
    laptop, desktop = pair
    for name in ("a", "b", "gone"):
        laptop.write(f"{name}.md", "one\ntwo\nthree\n")
    settle(laptop, desktop)
    for name in ("a", "b"):
        laptop.replace(f"{name}.md", "one", "ONE")
        desktop.replace(f"{name}.md", "three", "THREE")
    laptop.write("new.md", "new\n")
    (laptop.vault / "gone.md").unlink()
    laptop.sync()
    calls = count()

    def dying(function):
        def call(*arguments):
            if next(calls) == survivors:
                raise Killed
            return function(*arguments)

        return call

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(checkout, "write_atomically", dying(checkout.write_atomically))
        patch.setattr(checkout.Checkout, "_save_held", dying(checkout.Checkout._save_held))
        patch.setattr(checkout.Git, "stage", dying(checkout.Git.stage))
        desktop.sync()
    desktop.replace("b.md", "two", "TWO")
    assert settle(desktop, laptop) == {"a.md": "ONE\ntwo\nTHREE\n", "b.md": "ONE\nTWO\nTHREE\n", "new.md": "new\n"}


def test_two_homes_150_commits_apart(pair):
    pair[0].write("notes/Shared.md", "Start.\n")
    settle(*pair)
    numbers = count()
    for machine in pair:
        for turn in range(150):
            name = f"notes/{machine.root.name} {turn}.md" if turn % 3 else "notes/Shared.md"
            machine.write(name, f"{'' if turn % 3 else machine.read(name)}fact{next(numbers)}\n")
            if turn % 3:
                git(machine.vault, "add", name)
            git(machine.vault, "commit", "-am", "By hand")
    files = settle(*pair)
    assert (len(files), len(facts("".join(files.values())))) == (201, 300)
    assert CONFLICT_FLAG not in files["notes/Shared.md"]
