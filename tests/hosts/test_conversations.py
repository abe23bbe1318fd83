"""What reaches the model after set-up, through the real clients."""

import json
import time
from pathlib import Path

import pytest
from hosts.health import doctor

from wellworn.base.database import Lock
from wellworn.base.home import Home

PROBLEM = "Notarization rejects the macOS build of the menu bar app. Can you fix the code signing?"
SOLUTION = (
    "Notarization rejected the macOS build because the bundled helper was signed without the hardened "
    "runtime. Code signing has to go from the inside out: the helper first, then the app, never with --deep."
)
SAME_NEED = "Set up code signing and notarization for this macOS app"


@pytest.fixture(autouse=True)
def set_up(rig):
    rig.wellworn("setup")


def ready(rig, *clients):
    if rig.codex in clients:
        rig.codex.trust_hooks()


def wait_for_sweep(rig):
    home, deadline = Home(rig.home / ".wellworn"), time.monotonic() + 60
    while Path(home.path("locks", "sweep-wanted")).exists():
        assert time.monotonic() < deadline
        time.sleep(0.05)
    with Lock(home, "sweep", patience_ms=60_000):
        pass


def injections(rig, event="UserPromptSubmit"):
    return [entry for entry in json.loads(rig.wellworn("log", "--json").stdout) if entry["event"] == event]


def test_what_one_host_solved_reaches_the_other_in_another_project(rig, client):
    other = rig.codex if client is rig.claude else rig.claude
    ready(rig, client, other)
    timer, notes = rig.project("menu-timer"), rig.project("sticky-notes")
    other.ask(PROBLEM, other.shell("echo signed"), SOLUTION, cwd=timer)
    rig.wellworn("index", "--no-embed")

    client.ask("fix the tests", cwd=notes)
    assert injections(rig) == []
    assert "without the hardened runtime" in client.ask(SAME_NEED, cwd=notes).text

    for project in timer, notes:
        assert [path.name for path in project.iterdir()] == [".git"]

    assert doctor(rig, code=0)[client.title, "arrival"].startswith("ok")

    # The hook's output is in the transcript in other forms too, which prove nothing.
    transcript = Path(injections(rig)[0]["transcript"])
    kept = transcript.read_text().replace("hook_additional_context", "other").replace("developer", "other")
    transcript.write_text(kept)
    assert doctor(rig, code=1)[client.title, "arrival"].startswith("fault")


def test_hooks_alone_keep_the_memory_current_in_attended_conversations(rig, client):
    ready(rig, client)
    del rig.env["WELLWORN_BACKGROUND"]
    with client.attend(rig.project("menu-timer")) as conversation:
        conversation.say(PROBLEM, SOLUTION, until="--deep")
    wait_for_sweep(rig)
    rig.env["WELLWORN_BACKGROUND"] = "0"
    with client.attend(rig.project("sticky-notes")) as conversation:
        assert "without the hardened runtime" in conversation.say(SAME_NEED, "Will do.").text


def test_a_skill_reaches_the_model_but_not_the_archive(rig, client):
    call = "/wellworn:remember" if client is rig.claude else "$wellworn:remember"
    assert "`guide` tool first" in client.ask(f"{call} our naming scheme", cwd=rig.project("shop")).text
    rig.wellworn("index", "--no-embed")
    assert json.loads(rig.wellworn("status", "--json").stdout)["messages"] > 0
    for kind in [], ["--kind", "harness"]:
        assert "`guide`" not in rig.wellworn("search", "guide tool first", "--keyword", "--json", *kind).stdout


def test_a_decision_saved_over_mcp_answers_a_later_request_for_the_rejected_option(rig, client):
    ready(rig, client)
    if client is rig.claude:
        client.approve_tools()
    shop = rig.project("shop")
    decision = client.mcp(
        "remember",
        type="decision",
        title="Background jobs run on Postgres",
        body="Jobs are rows, claimed with SKIP LOCKED.",
        why="A job must commit in the same transaction as its order.",
        rejected=["Redis with Celery"],
        projects=["shop"],
    )
    rule = client.mcp(
        "remember",
        type="rule",
        title="Never edit an applied migration",
        body="Add a new migration instead.",
        why="Production has already run the old one.",
    )
    client.ask("Save what we settled", decision, rule, "Saved.", cwd=shop)

    request = "Let's move the background jobs to Redis with Celery"
    # In its own project the decision comes with the brief, and elsewhere with the prompt.
    for project in shop, rig.project("warehouse"):
        sent = client.ask(request, cwd=project).text
        assert "same transaction as its order" in sent
        assert sent.index("Never edit an applied migration") < sent.index("Background jobs run on Postgres")
