import json
import subprocess
import sys

import pytest
from builders import Claude, Codex
from driving import TOKEN, configure, traces_of
from fake_model import FakeModel

from wellworn.base.activity import Activity
from wellworn.hooks.event import Event
from wellworn.hooks.lifecycle import stop as stop_hook
from wellworn.journal.checkpoints import claimed_until, counts, skips
from wellworn.journal.sweep import sweep
from wellworn.memory import Memory
from wellworn.transcripts.tally import count_calls


class OlderCodex(Codex):
    def run(self, command, output=""):
        call = {"name": "exec_command", "arguments": json.dumps({"cmd": command}), "call_id": "call"}
        self.line("response_item", {"type": "function_call", **call})
        return self.line("response_item", {"type": "function_call_output", "call_id": "call", "output": output})


class BothWays(OlderCodex):
    """As the current Codex writes a call: from the model's side, and as an event."""

    def run(self, command, output=""):
        return Codex.run(super().run(command, output), command, output)


def work(transcript, calls):
    for _ in range(calls):
        transcript.run("cat log", json.dumps({"type": "tool_use", "payload": {"type": "function_call"}}))
    return transcript


def payload(transcript, **fields):
    about = {"session_id": transcript.id, "transcript_path": str(transcript.path), "cwd": transcript.cwd}
    return {"hook_event_name": "Stop", **about, **fields}


def stop(transcript, **fields):
    """The request, if one is made."""
    host = "codex" if isinstance(transcript, Codex) else "claude-code"
    if output := stop_hook(Event(payload(transcript, **fields), host, None)):
        return output["reason"] if host == "codex" else output["hookSpecificOutput"]["additionalContext"]
    return None


def answer(transcript, reply):
    assert stop(transcript, stop_hook_active=True, last_assistant_message=reply) is None


@pytest.mark.parametrize("kind", [Claude, Codex, OlderCodex, BothWays])
def test_the_fortieth_call_gives_one_checkpoint(kind):
    transcript = work(kind().user("Fix it"), 39)
    assert not stop(transcript) and not stop(transcript)
    request = stop(work(transcript, 1))
    assert request.startswith("<wellworn-checkpoint>\nSaving nothing is the normal outcome.")
    assert str(transcript.path) in request
    assert not stop(transcript) and not stop(work(transcript, 39)) and stop(work(transcript, 1))
    assert [injection["text"] for injection in Memory().log()] == [request] * 2


def test_a_stop_that_a_hook_continued_is_never_continued_again():
    transcript = work(Claude(), 100)
    answer(transcript, "Done.")
    assert stop(transcript)
    answer(work(transcript, 100), "Nothing to keep: routine.")
    assert not stop(transcript)


def test_a_subagents_calls_are_not_counted():
    transcript = Claude()
    call = transcript.record("assistant", [{"type": "tool_use", "id": "a", "name": "Read", "input": {}}])
    for _ in range(40):
        transcript.write(call | {"isSidechain": True}).write({"type": "progress", "data": {"message": call}})
    assert not stop(transcript)


def test_half_a_line_is_counted_once_it_is_whole():
    transcript = work(Claude(), 39)
    line = json.dumps(transcript.record("assistant", [{"type": "tool_use", "id": "a", "name": "Read", "input": {}}]))
    for half, is_due in (line[:-10], False), (line[-10:], True):
        with transcript.path.open("a") as file:
            file.write(half)
        assert bool(stop(transcript)) == is_due


def test_a_replaced_transcript_is_counted_afresh():
    transcript = work(Claude(), 100)
    assert stop(transcript)
    transcript.path.write_bytes(b'\xff\x00 "tool_use" not JSON\n["tool_use"]\n')
    assert stop(work(transcript, 40))


def test_a_huge_transcript_is_read_a_part_at_a_time_and_no_call_is_missed():
    transcript = Claude()
    for _ in range(40):
        transcript.run("cat dump", "x" * 250_000)
    assert count_calls(str(transcript.path), 0, 40)[1] < transcript.path.stat().st_size / 2
    assert [bool(stop(transcript)) for _ in range(4)] == [False, False, True, False]


@pytest.mark.parametrize("variable", ["CLAUDE_CODE_SESSION_ATTENDED=0", "CLAUDE_CODE_ENTRYPOINT=sdk-py"])
def test_none_in_a_headless_claude(monkeypatch, variable):
    monkeypatch.setenv(*variable.split("="))
    assert not stop(work(Claude(), 40))


def test_none_in_a_headless_codex():
    assert not stop(work(Codex(meta={"source": "exec"}), 40))


@pytest.mark.parametrize(("began", "resumed", "is_asked"), [("cli", "exec", False), ("exec", "user", True)])
def test_the_latest_turn_tells_whether_codex_is_attended(began, resumed, is_asked):
    transcript = Codex(meta={"source": began})
    with transcript.path.open("a") as file:
        file.write(f'{{"type":"event_msg","payload":{{"turn_attribution":{{"turn_trigger":"{resumed}"}}}}}}\n')
    assert bool(stop(work(transcript, 40))) == is_asked


def test_none_in_a_paused_conversation(home):
    transcript = work(Claude(), 40)
    Activity(home).pause(transcript.id)
    assert not stop(transcript)


@pytest.mark.parametrize(
    "setting", ['exclude = ["shop"]', 'exclude = ["/work/*"]', "checkpoint_every = 0", "checkpoint_every = 41"]
)
def test_none_where_the_config_says_so(setting):
    configure(setting)
    assert not stop(work(Claude(cwd="/work/shop"), 40))


def test_a_skip_is_recorded_without_secrets_and_forgotten_with_its_session(home):
    transcript = work(Claude().user("Rotate the token"), 40)
    assert stop(transcript) and claimed_until(home, transcript.id) == 0
    answer(transcript, f"Nothing to keep: only rotated {TOKEN}.")
    assert counts(home) == {"skips": 1, "new_entries": 0, "revisions": 0}
    assert skips(home)[0]["reason"].startswith("Nothing to keep: only rotated [REDACTED")
    assert claimed_until(home, transcript.id) == pytest.approx(home.now(), abs=60)
    assert traces_of("only rotated") and not traces_of(TOKEN)
    Memory().forget(transcript.id)
    assert not traces_of("only rotated") and claimed_until(home, transcript.id) == 0


def test_new_entries_and_revisions_are_counted_but_not_the_sweeps(home):
    old = Memory(clock=lambda: home.now() - 60).add("note", "Signing Mac apps", "Sign the helper first.")
    transcript = work(Claude(), 40)
    assert stop(transcript)
    Memory().revise(old["id"], "Sign the helper first. Never use --deep.", why="A pitfall")
    Memory().add("rule", "Never force-push")
    Memory().add("decision", "Queue in Postgres", why="One less server", author="reviewer")
    answer(transcript, "Saved a rule, and added a pitfall.")
    assert counts(home) == {"skips": 0, "new_entries": 1, "revisions": 1}


def test_an_interrupted_checkpoint_claims_nothing(home):
    transcript = work(Claude(), 40)
    assert stop(transcript) and not stop(transcript)
    answer(transcript, "An answer to some other hook.")
    assert claimed_until(home, transcript.id) == 0 and not counts(home)["skips"]


def test_asking_imports_nothing_heavy(home):
    configure("checkpoint_every = 1")
    assert home.config.checkpoint_every == 1
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", "from wellworn.hooks import run; run([])"],
        input=json.dumps(payload(work(Claude(), 1))),
        capture_output=True,
        text=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.partition("| site\n")[2].splitlines()}
    assert "wellworn-checkpoint" in done.stdout and "wellworn.hooks.checkpoint" in imported
    assert not imported & {"re", "json", "typing", "pathlib", "subprocess", "msgspec"}


def test_a_key_in_the_environment_causes_no_model_call(home, monkeypatch):
    with FakeModel() as fake:
        for provider in ("OPENAI", "ANTHROPIC"):
            monkeypatch.setenv(f"{provider}_API_KEY", "dummy")
            monkeypatch.setenv(f"{provider}_BASE_URL", fake.url)
        transcript = Claude().exchange("How do we sign the app?", "From the inside out, and never with --deep.")
        asked = [stop(work(transcript, 1)) for _ in range(200)]
        sweep(home)
    assert len(list(filter(None, asked))) == 5 and not fake.requests
    assert not Activity(home).reader.execute("SELECT count(*) FROM model_calls").get


def test_through_a_real_client_the_fortieth_call_leads_to_one_checkpoint_and_a_note(rig, client, home):
    rig.wellworn("setup")
    rig.codex.trust_hooks() if client is rig.codex else rig.claude.approve_tools()
    save = client.mcp("remember", type="note", title="Signing Mac apps", body="Sign the helper first.")
    with client.attend(rig.project("shop")) as conversation:
        turn = conversation.say("Look around", *[client.shell("pwd")] * 39, "That was thirty-nine.")
        assert "wellworn-checkpoint" not in turn.text
        turn = conversation.say("Once more", client.shell("pwd"), "That was forty.", save, "Saved the signing note.")
        assert "Saving nothing is the normal outcome" in turn.text
        conversation.wait(lambda: counts(home)["new_entries"])
        conversation.say("Thanks", "You are welcome.")

    memory = Memory()
    assert [injection["event"] for injection in memory.log()].count("Stop") == 1
    assert [entry["title"] for entry in memory.entries(type="note")] == ["Signing Mac apps"]
    said = [message["text"] for session in memory.sessions() for message in memory.show(session["id"])["messages"]]
    assert "That was forty." in said and not [text for text in said if "signing note" in text or "normal outc" in text]


def test_a_real_headless_run_keeps_its_answer(rig, client, home):
    rig.wellworn("setup")
    if client is rig.codex:
        rig.codex.trust_hooks()
    configure("checkpoint_every = 1")
    turn = client.ask("Look around", client.shell("pwd"), "Done.", cwd=rig.project("shop"))
    assert "wellworn-checkpoint" not in turn.text
    assert Activity(home).reader.execute("SELECT count(*) FROM tallies").get == 1
