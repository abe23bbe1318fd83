"""Whatever is wrong, a hook exits 0 without waiting, and leaves nothing running."""

import json
import subprocess
import sys
import time

import apsw
import pytest
from builders import Claude
from driving import configure, hook, in_home, index, write

from wellworn import Memory
from wellworn.base.database import PATIENT_MS

EVENTS = ("SessionStart", "UserPromptSubmit", "PreCompact", "Stop", "SessionEnd")
HEAVY = {"re", "json", "typing", "pathlib", "dataclasses", "subprocess", "click", "msgspec", "numpy", "yaml", "rich"}


@pytest.fixture
def filled(cli):
    session = Claude().exchange("Why do uploads stall?", "The proxy buffers the whole body.")
    cli("add", "--type", "rule", "--title", "Never force-push")
    return session


def fire_all():
    started = time.monotonic()
    for event in EVENTS:
        hook(event, prompt="Why do uploads stall?")
    assert time.monotonic() - started < PATIENT_MS / 1000


def doctor():
    return subprocess.run(["wellworn", "doctor"], capture_output=True, encoding="utf-8").stdout


@pytest.mark.parametrize(
    "stdin",
    ["", "not json", "[]", "[" * 100_000, '{"hook_event_name": "FromTheFuture"}', '{"hook_event_name": ["Stop"]}'],
    ids=lambda stdin: stdin[:36],
)
def test_odd_input_and_unknown_flags_get_silence(cli, stdin):
    done = cli("hook", "--unknown", "--host", stdin=stdin)
    assert done.stdout + done.stderr == ""


def test_fields_of_the_wrong_type_are_no_fault(filled):
    for event in EVENTS:
        hook(event, prompt=7, cwd=None, session_id=[], transcript_path={})
    assert Memory().problems() == []


def test_half_an_emoji_in_a_prompt_is_no_fault(filled, cli):
    cli(
        "hook",
        stdin='{"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "force-push \\ud83d \\u0000"}',
    )
    assert Memory().problems() == []


@pytest.mark.parametrize("store", ["archive.db", "index.db", "activity.db"])
def test_a_damaged_store_is_named_by_doctor(filled, store):
    for log in in_home().glob(f"{store}-*"):
        log.unlink()
    write(in_home(store), b"\xa5" * 8192)
    fire_all()
    assert f"{store} is damaged" in doctor()


def test_a_broken_config_is_named_by_doctor(filled):
    configure("exclude = [")
    fire_all()
    assert "config.toml is not valid" in doctor()


def test_locked_stores_are_not_waited_for(filled):
    holders = [apsw.Connection(str(path)) for path in in_home().glob("*.db")]
    for db in holders:
        db.execute("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE").fetchall()
    fire_all()


def test_the_brief_is_given_while_an_indexer_writes(filled):
    holders = [apsw.Connection(str(in_home(store))) for store in ("archive.db", "index.db")]
    for db in holders:
        db.execute("BEGIN IMMEDIATE")
    assert "force-push" in hook("SessionStart")


def test_a_home_that_cannot_be_made(monkeypatch, tmp_path):
    monkeypatch.setenv("WELLWORN_HOME", str(write(tmp_path / "file", "") / "home"))
    fire_all()


@pytest.mark.parametrize("event", [*EVENTS, "SubagentStart"])
def test_hooks_import_nothing_heavy(filled, event):
    configure("brief_bytes = 5000")
    index()
    payload = {"hook_event_name": event, "session_id": "s", "cwd": "/work/shop", "prompt": "Why do uploads stall?"}

    def imported(*arguments):
        command = [sys.executable, "-X", "importtime", *arguments]
        done = subprocess.run(command, input=json.dumps(payload), capture_output=True, text=True, check=True)
        return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

    ours = imported("-c", "from wellworn.__main__ import main; main()", "hook") - imported("-c", "pass")
    assert "wellworn.hooks" in ours and not ours & HEAVY and Memory().problems() == []
