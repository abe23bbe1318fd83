"""Fixes and guards, through the real clients."""

import json

import pytest
from driving import write

# One line with no usual mark of an error, so that on Codex only the exit code can tell.
DEPLOY = """\
[ -f .stack ] && echo deployed && exit
echo "the staging stack of $PWD is locked by an unfinished rollout"; exit 3
"""
EXPLANATION = "An interrupted rollout never releases its lease, so the stack has to be claimed again first."


@pytest.fixture(autouse=True)
def set_up(rig):
    rig.wellworn("setup")


def test_a_failure_fixed_by_one_host_is_answered_by_the_other_in_another_project(rig, client):
    other = rig.codex if client is rig.claude else rig.claude
    rig.codex.trust_hooks()
    shop, blog = rig.project("shop"), rig.project("blog")
    for project in shop, blog:
        write(project / "deploy.sh", DEPLOY)
    steps = map(other.shell, ["sh deploy.sh", "touch .stack", "sh deploy.sh"])
    other.ask("Ship it", *steps, EXPLANATION, cwd=shop)
    rig.wellworn("index", "--no-embed")

    turn = client.ask("Go on", client.shell("sh deploy.sh"), client.shell("sh deploy.sh"), "Stuck.", cwd=blog)
    last = json.dumps(turn.requests[-1])
    assert last.count("touch .stack") == last.count(EXPLANATION) == 1


def test_a_guarded_command_runs_only_when_it_is_repeated(rig, client):
    if client is rig.codex:
        client.trust_hooks()
    rule = ("--type", "rule", "--title", "Leave the ledger alone", "--why", "Auditors read it", "--guard", "tee*ledger")
    rig.wellworn("add", *rule, stdin="Write to the journal instead.")
    shop, call = rig.project("shop"), client.shell("echo entry | tee -a ledger")

    before, after = client.ask("Go on", call, "Stopped.", cwd=shop).requests
    assert json.dumps(after).count("Auditors read it") > json.dumps(before).count("Auditors read it")
    assert not (shop / "ledger").exists()
    client.ask("Go on", call, call, "Done.", cwd=shop)
    assert (shop / "ledger").read_text() == "entry\n"

    stops = [entry for entry in json.loads(rig.wellworn("log", "--json").stdout) if entry["event"] == "PreToolUse"]
    (report,) = json.loads(rig.wellworn("audit", "--json").stdout)["rules"]
    assert (len(stops), report["stopped"], report["repeated"], report["came_back"]) == (2, 2, 1, 1)
