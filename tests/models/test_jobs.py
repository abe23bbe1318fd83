"""The jobs that are not the journal's own, through each real back end; and what a silent model leaves running."""

import json
import time

import pytest
from builders import Claude
from fake_model import SILENCE, in_place_of
from models.processes import processes_of, soon

from wellworn.base.home import Home
from wellworn.journal.annotations import annotate
from wellworn.memory import Memory
from wellworn.models.ledger import Ledger

BACK_ENDS = ["claude", "codex", "openai:scripted"]
OPINION = {"position": "Stay with Postgres.", "reasons": ["The load is small."]}
OUTCOME = {"title": "Stay with Postgres", "why": "Small.", "agreement": [], "dissent": [], "rejected": [], "test": ""}
JUDGE = """
from wellworn import Memory
from wellworn.journal.judge import judge
print(judge(Memory().home, "What is signed first?", "The helper", Memory().search("signing")).correct)
"""
CYCLES = """
for cycle in $(seq 50); do
    for event in SessionStart UserPromptSubmit Stop; do
        echo '{"hook_event_name": "'$event'", "session_id": "'$cycle'", "prompt": "hello"}' | wellworn hook
    done
done
"""


@pytest.fixture(params=BACK_ENDS)
def fake(request, rig, home):
    with in_place_of(rig) as model:
        yield model.choose(home, request.param)


@pytest.fixture
def note():
    return Memory().add("note", "Signing", "Sign the helper first.")


def test_the_council(rig, fake):
    fake.script = [*[OPINION] * 6, OUTCOME]
    saved = json.loads(rig.wellworn("council", "--json", "Should the queue move to Redis?").stdout)
    assert (saved["type"], saved["title"]) == ("hypothesis", "Stay with Postgres") and not fake.script


def test_the_judge(rig, fake, note):
    fake.script = [{"is_known": True, "answer": "The helper."}, {"reason": "The same.", "is_correct": True}]
    assert rig.run("python", "-c", JUDGE).stdout == "True\n"
    assert "Sign the helper first." in fake.sent[0]


def test_folding_annotations(rig, fake, note):
    annotate(Home(clock=lambda: time.time() - 3600), note["id"], "Never with --deep.")
    fake.script = [{"body": "Sign the helper first. Never use --deep."}]
    rig.wellworn("sweep")
    assert Memory().show(note["id"])["body"] == "Sign the helper first. Never use --deep."


def test_fifty_conversations_with_a_silent_model_leave_no_process(rig, home):
    Claude().exchange("How do we release?", "Fetch the signing key from the safe, tag the commit, and upload it. " * 9)
    del rig.env["WELLWORN_BACKGROUND"]
    with in_place_of(rig, otherwise=SILENCE) as fake:
        fake.choose(home, "claude", model_seconds=2)
        rig.run("sh", "-c", CYCLES)
        assert soon(lambda: not processes_of(rig), seconds=60)
    assert [(job["calls"], job["failed"]) for job in Ledger(home).today()] in ([(1, 1)], [(1, 1)] * 2)
    assert any("no answer in 2 seconds" in problem for problem in Memory().problems())
