import json

import zstandard
from builders import Codex
from driving import ask, index, search, stored, write

from wellworn import Memory

EXPECTED = [
    ("thought", "Why does the build fail?"),
    ("procedural", "Building it first."),
    ("command", "make"),
    ("error", "ld: zlib not found"),
    ("edit", "/work/shop/Makefile"),
    ("thought", "The linker was never told where zlib is. " * 5 + "Fixed."),
]


def test_the_paginated_format():
    session = Codex().user(EXPECTED[0][1]).assistant(EXPECTED[1][1], phase="commentary")
    session.line("response_item", {"type": "function_call", "name": "exec_command", "arguments": '{"cmd": "make"}'})
    session.run("make", "ld: zlib not found", 2).edit("Makefile").assistant(EXPECTED[5][1])
    assert stored(session) == EXPECTED


def test_the_older_format_stores_each_message_once():
    session = Codex(meta={"history_mode": "legacy"})

    def say(role, event, text):
        session.line("response_item", {"type": "message", "role": role, "content": [{"text": text}]})
        session.line("event_msg", {"type": event, "message": text})

    say("user", "user_message", EXPECTED[0][1])
    say("assistant", "agent_message", EXPECTED[1][1])
    for item in (
        {"type": "function_call", "name": "exec_command", "call_id": "1", "arguments": json.dumps({"cmd": "make"})},
        {"type": "function_call_output", "call_id": "1", "output": "Exit code: 2\nOutput:\nld: zlib not found"},
        {"type": "custom_tool_call", "name": "apply_patch", "call_id": "2", "input": "*** Update File: Makefile\n"},
    ):
        session.line("response_item", item)
    say("assistant", "agent_message", EXPECTED[5][1])
    assert stored(session) == EXPECTED


def test_a_rollout_that_is_archived_and_compressed_is_not_stored_twice(user_home):
    session = Codex().user("Why does the build fail?")
    index()
    session.assistant("The linker cannot find zlib.")
    archived = user_home / ".codex/archived_sessions" / f"{session.path.name}.zst"
    write(archived, zstandard.compress(session.path.read_bytes()))
    session.path.unlink()
    assert [text for _, text in stored(session)] == ["Why does the build fail?", "The linker cannot find zlib."]


def test_a_damaged_compressed_file_is_reported_and_costs_no_other(user_home):
    write(user_home / ".codex/sessions/rollout-broken.jsonl.zst", b"not zstandard")
    Codex().user("Why does the build fail?")
    index()
    status = Memory().status()
    assert status["messages"] == 1 and "rollout-broken" in status["problems"][0]


def test_a_subagent_adds_only_its_own_turns():
    parent = Codex().user("Audit the zanzibar importer")
    meta = {"source": {"subagent": {}}, "parent_thread_id": parent.id, "subagent_history_start_ordinal": 2}
    child = Codex(meta=meta).user("Audit the zanzibar importer").assistant("The importer drops leap days. " * 8)
    assert [hit.session for hit in search("zanzibar", per_session=0)] == [parent.id]
    assert search("leap days")[0].session == child.id
    assert [session["id"] for session in ask("sessions")] == [parent.id]


def test_the_approval_reviewer_only_quotes_and_is_harness():
    reviewer = Codex(meta={"source": {"subagent": {"other": "guardian"}}}).exchange("Review zanzibar " * 99, "Allow")
    assert {kind for kind, _ in stored(reviewer)} == {"harness"} and search("zanzibar") == []


def test_the_hosts_folders_can_be_moved(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    Codex(path=tmp_path / "codex/sessions/rollout-a.jsonl").user("Here")
    Codex().user("In the usual place")
    assert [session["title"] for session in ask("sessions")] == ["Here"]
