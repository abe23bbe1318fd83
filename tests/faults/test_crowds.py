import os
import time
from contextlib import ExitStack, closing

import apsw
import pytest
from driving import in_home, index, search, traces_of, write
from faults.nursery import event

from wellworn.base.database import Lock, scrub
from wellworn.base.errors import BusyError
from wellworn.recall.index import INDEX

MOST_WAIT = 0.1


def hooks_of(session):
    call = {"tool_name": "Bash", "tool_input": {"command": "git push --force"}}
    return [
        event("SessionStart", session.id, source="compact"),
        event("UserPromptSubmit", session.id, prompt="How many gannets are on that ledge?"),
        event("PreToolUse", session.id, **call),
        event("PostToolUseFailure", session.id, error="Error: the gannets are locked", **call),
        event("SubagentStart", session.id, agent_id="a1"),
        event("PreCompact", session.id),
        event("Stop", session.id, transcript_path=session.path),
        event("SessionEnd", session.id),
    ]


def test_twenty_conversations_beside_an_index_a_sync_and_a_revision(world, nursery):
    sessions = [world.talk("dunlins").run("ls") for _ in range(20)]
    told = set()
    for round in range(3):
        writers = [world.prepare(name) for name in ("sync", "revise", "index")]
        hooks = [hooks_of(session)[(number + round) % 8] for number, session in enumerate(sessions)]
        outcomes = nursery.together(*(writer.job for writer in writers), *hooks)
        assert [outcome.output for outcome in outcomes if outcome.code] == []
        assert all(sum(outcome.naps) <= MOST_WAIT for outcome in outcomes[3:])
        told |= {(session.id, round) for session, outcome in zip(sessions, outcomes[3:], strict=True) if outcome.output}
        world.done += writers
    world.sweep()
    world.check()
    assert told and sorted(each["session"] for each in world.memory.log()) == sorted(id for id, _ in told)
    assert len(search("dunlins", limit=50)) == 20


@pytest.mark.parametrize("held", ["activity.db", "index.db", "archive.db", "vault", "git"])
def test_no_hook_waits_long_whichever_lock_is_held(world, nursery, home, held):
    """A wait inside SQLite would go unnoted, but would last 30 seconds: the lock is never let go."""
    session = world.talk("zanzibar").run("make test").run("make test").run("make test")
    index()
    write(in_home("vault", "rules", "By hand.md"), "Run the linter.")
    with ExitStack() as holding:
        if held == "git":
            os.utime(write(in_home("vault", ".git", "index.lock"), ""), (time.time() + 60,) * 2)
            holding.callback(in_home("vault", ".git", "index.lock").unlink)
        elif held == "vault":
            holding.enter_context(Lock(home, held))
        else:
            holding.enter_context(closing(apsw.Connection(home.path(held)))).execute("BEGIN IMMEDIATE")
        pause = event("UserPromptSubmit", session.id, prompt="pause wellworn")
        outcomes = [nursery.run(job) for job in (*hooks_of(session), pause)]
    assert all(sum(outcome.naps) <= MOST_WAIT and outcome.seconds < 25 for outcome in outcomes)
    assert outcomes[-1].naps, "the pause needs every one of these locks"
    assert ("forgotten" in outcomes[-1].output) == (held != "activity.db")
    assert ("force-push" in outcomes[0].output) == (held != "activity.db")
    session.user("pause wellworn")
    world.sweep()
    world.check()
    assert [path for path in traces_of("zanzibar", history=False) if "/.git/" not in path] == []


def test_a_log_that_a_reader_keeps_is_not_taken_for_wiped(world, home):
    with closing(INDEX.read(home)) as reader:
        reader.execute("BEGIN; SELECT * FROM notes").fetchall()
        with pytest.raises(BusyError, match="not wiped"):
            scrub(INDEX.write(home, patience_ms=0))


def test_an_entry_that_is_saved_is_acknowledged_though_the_index_is_not_writable(world, monkeypatch):
    def full(*_):
        raise apsw.FullError

    with monkeypatch.context() as patch:
        patch.setattr("wellworn.recall.upkeep.Upkeep.written", full)
        id = world.memory.add("rule", "Feed the dunlins")["id"]
    assert [hit.id for hit in search("dunlins")] == [id]
