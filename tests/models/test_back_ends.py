"""The real clients and the real API libraries, against a scripted server."""

import subprocess

import pytest
from fake_model import SILENCE, Status, in_place_of
from models.processes import processes_of, soon
from rig.model import Call

from wellworn.memory import Memory
from wellworn.models.ledger import Ledger

ASK = """
import sys, msgspec
from wellworn.base.home import Home
from wellworn.models.asking import ModelError, model_for

class Colour(msgspec.Struct):
    name: str

try:
    print(model_for(Home(), "council").ask("Name the colour.", sys.argv[1], Colour).name)
except ModelError as error:
    print(error)
"""
CLIENTS = ["claude", "codex"]
BACK_ENDS = [*CLIENTS, "openai:scripted"]


@pytest.fixture
def fake(rig):
    with in_place_of(rig) as model:
        yield model


@pytest.fixture
def ask(rig, fake, home):
    def ask(model, *script, material="A teal door.", **settings):
        fake.choose(home, model, **settings).script = list(script)
        return rig.run("python", "-c", ASK, material).stdout.strip()

    return ask


@pytest.mark.parametrize("model", BACK_ENDS)
def test_prose_is_tried_twice_and_then_reported(ask, fake, home, model):
    fake.otherwise = "It is a nice colour."
    assert "not the JSON asked for" in ask(model)
    assert [(job["calls"], job["failed"]) for job in Ledger(home).today()] == [(2, 2)]
    assert any("not the JSON asked for" in problem for problem in Memory().status()["problems"])


@pytest.mark.parametrize("model", BACK_ENDS)
def test_a_model_that_never_answers_is_given_up_and_leaves_no_process(ask, rig, home, model):
    assert "no answer in 2 seconds" in ask(model, SILENCE, model_seconds=2)
    assert soon(lambda: not processes_of(rig))
    assert Ledger(home).today()[0]["calls"] == 1


@pytest.mark.parametrize("model", CLIENTS)
def test_a_client_dies_with_its_caller(rig, fake, home, model):
    fake.choose(home, model).script = [SILENCE]
    with subprocess.Popen([*rig.network.enter, "python", "-c", ASK, "A teal door."], env=rig.env) as caller:
        try:
            assert fake.asked.wait(60) and processes_of(rig, "WELLWORN_IN_MODEL_CALL=1")
        finally:
            caller.kill()
    assert soon(lambda: not processes_of(rig))


@pytest.mark.parametrize("model", BACK_ENDS)
def test_a_refused_key_is_reported(ask, fake, home, model):
    fake.otherwise = Status(401)
    assert "401" in ask(model)
    assert Ledger(home).today()[0]["calls"] == 1


@pytest.mark.parametrize("model", CLIENTS)
def test_a_logged_out_client_is_reported(ask, rig, fake, model):
    del rig.env["ANTHROPIC_API_KEY"], rig.env["SCRIPTED_API_KEY"]
    assert f"Check that `{model}` works and is logged in" in ask(model)
    assert not fake.requests


def test_anthropics_api(ask, rig, fake):
    assert ask("anthropic:scripted", Status(529), {"name": "teal"}) == "teal"
    assert [request["model"] for request in fake.requests] == ["scripted"] * 2


@pytest.mark.parametrize("client_name", CLIENTS)
def test_a_call_fires_no_hook_starts_no_server_and_leaves_no_transcript(ask, rig, fake, client_name):
    touch = f"touch '{rig.home}/touched'"
    hooks = f'{{"hooks": {{"SessionStart": [{{"hooks": [{{"type": "command", "command": "{touch}"}}]}}]}}}}'
    (rig.home / ".claude").mkdir()
    (rig.home / ".claude/settings.json").write_text(hooks)
    server = f'\n[mcp_servers.my-server]\ncommand = "sh"\nargs = ["-c", "{touch}"]\n'
    rig.codex.config.write_text(f'notify = ["sh", "-c", "{touch}"]\n{rig.codex.config.read_text()}{server}')

    rig.env["CLAUDECODE"] = "1"  # as under a hook
    assert ask(f"{client_name}:chosen-one", {"name": "teal"}) == "teal"
    assert fake.requests[0]["model"] == "chosen-one"
    assert not (rig.home / "touched").exists()
    assert not [*rig.home.glob(".claude/projects/**/*.jsonl"), *rig.home.glob(".codex/sessions/**/*.jsonl")]


@pytest.mark.parametrize("model", CLIENTS)
def test_a_file_that_the_material_mentions_is_not_sent(ask, fake, tmp_path, model):
    (tmp_path / "diary.txt").write_text("Dear diary")
    assert ask(model, {"name": "teal"}, material=f"Look at @{tmp_path}/diary.txt please") == "teal"
    assert "Dear diary" not in fake.sent[0]


@pytest.mark.parametrize("call", [Call("exec", "text(1 + 1)"), Call("wait", {"cell_id": "1"})], ids=["exec", "wait"])
def test_a_codex_reply_that_used_a_tool_is_discarded(ask, call):
    assert ask("codex", call, {"name": "tainted"}, {"name": "teal"}) == "teal"
