from pathlib import Path

import pytest
from driving import Clock, hook

from wellworn import Memory


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def memory(clock):
    return Memory(clock=clock)


def found(memory, query, **filters):
    return [hit.id for hit in memory.search(query, keyword=True, **filters)]


def test_rules_and_failures_never_expire(memory, clock):
    memory.add("rule", "Never force-push")
    memory.add("failure", "Dropped the orders table", "Back up before migrating.", why="No backup")
    clock.advance(days=5000)
    assert [(entry["state"], entry["due_for_review"]) for entry in memory.entries()] == [("active", False)] * 2
    assert len(memory.brief()[1]) == 2


def test_a_strategic_entry_comes_up_for_review_and_stays_recallable(memory, clock):
    id = memory.add("decision", "Queue in Postgres", why="One less server")["id"]
    clock.advance(days=89)
    assert memory.audit()["due_for_review"] == []
    clock.advance(days=2)
    assert [finding["id"] for finding in memory.audit()["due_for_review"]] == found(memory, "queue") == [id]
    memory.revise(id, why="Still true")
    assert memory.audit()["due_for_review"] == []


def test_an_operational_entry_is_archived_but_never_deleted(memory, clock):
    entry = memory.add("log", "Staging runs on the old cluster")
    clock.advance(days=29)
    assert found(memory, "staging") == [entry["id"]]
    clock.advance(days=2)
    memory.index(embed=False)
    assert found(memory, "staging") == memory.entries() == memory.brief()[1] == []
    assert found(memory, "staging", archived=True) == [entry["id"]] and Path(entry["path"]).exists()


def test_each_opening_adds_a_week_without_rewriting_the_file(memory, clock):
    entry = memory.add("log", "Staging runs on the old cluster")
    written = Path(entry["path"]).read_bytes()
    for _ in range(2):
        clock.advance(days=1)
        memory.show(entry["id"])
    clock.advance(days=41)
    assert found(memory, "staging") == [entry["id"]]
    clock.advance(days=2)
    assert found(memory, "staging") == [] and Path(entry["path"]).read_bytes() == written


def test_being_injected_or_found_is_not_use(memory, clock):
    memory.add("log", "Staging runs on the old cluster")
    assert "Staging" in hook("SessionStart") and found(memory, "staging")
    clock.advance(days=31)
    assert found(memory, "staging") == []
