"""`setup`, `doctor` and `demo` on a machine without a client."""

import json
import shutil
import time

import pytest

from wellworn.cli.demo_history import write_history


@pytest.fixture(autouse=True)
def no_clients(user_home, tmp_path, monkeypatch):
    """A client in a system folder is someone's real one."""
    (programs := tmp_path / "bin").mkdir()
    for name in ("wellworn", "git"):
        (programs / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(programs))


@pytest.fixture
def transcripts(user_home):
    write_history(user_home / ".claude", time.time())
    return sorted(user_home.glob(".claude/projects/*/*.jsonl"))


def test_the_demo_shows_a_recall_a_silence_and_a_search(cli, user_home):
    recall, rest = " ".join(cli("demo").stdout.split()).split("fix the tests", 1)
    assert "signed without the hardened runtime" in recall
    assert rest.startswith(" The agent is told nothing.")
    assert "Stripe retries a webhook" in rest
    assert list(user_home.iterdir()) == []


def test_setup_ends_with_something_from_the_history(cli, transcripts):
    said = " ".join(cli("setup").stdout.split())
    assert "7 conversations in 4 projects" in said
    assert "signed without the hardened runtime" in said


def test_setup_without_history_points_to_the_demo(cli):
    assert "wellworn demo" in cli("setup").stdout


def test_setup_and_uninstall_report_as_json(cli, transcripts):
    report = json.loads(cli("setup", "--json").stdout)
    assert report["ok"] and report["indexed"]["files_read"] == len(transcripts)
    report = json.loads(cli("uninstall", "--json").stdout)
    assert report["ok"] and {check["subject"] for check in report["checks"]} >= {"Claude Code", "Codex"}


def test_doctor_shows_skipped_lines_without_failing(cli, transcripts):
    transcripts[0].write_text("not json\n" + transcripts[0].read_text())
    cli("index", "--no-embed")
    assert f"1 unreadable line in {transcripts[0]}" in cli("doctor").stdout


@pytest.mark.parametrize("store", ["archive.db", "activity.db", "index.db", "config.toml"])
def test_doctor_names_a_damaged_store(cli, transcripts, user_home, store):
    cli("index", "--no-embed")
    for log in user_home.glob(f".wellworn/{store}-*"):
        log.unlink()
    (user_home / ".wellworn" / store).write_text("damage " * 1000)
    report = json.loads(cli("doctor", "--json", code=1).stdout)
    assert not report["ok"]
    assert any(check["state"] == "fault" and store in check["detail"] for check in report["checks"])
