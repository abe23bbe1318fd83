import json
import os
import shutil
import subprocess
from datetime import datetime

import pytest
from builders import Claude
from driving import ask, configure, contents, in_home, run

LEGACY_CONSOLE = {"LANG": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": "cp1252"}


@pytest.fixture
def session():
    session = Claude()
    for turn in range(9):
        session.exchange(f"Question {turn}", "The proxy buffers uploads." if turn == 4 else f"Answer {turn}")
    return session


@pytest.mark.parametrize(
    "command", ["search uploads", "sessions", "list", "log", "secrets", "brief", "status", "audit"]
)
def test_an_empty_memory_says_so(command):
    assert run(*command.split()).stdout.strip()
    assert isinstance(report := ask(*command.split()), dict) or report == []


def test_reports_have_the_promised_fields(session):
    (hit,) = ask("search", "proxy")
    expected = {
        "source": "message",
        "session": session.id,
        "project": "shop",
        "kind": "thought",
        "substrate": "episodic",
    }
    assert expected.items() <= hit.items() and {"id", "title", "text", "score"} <= hit.keys()
    assert datetime.fromisoformat(hit["time"]).tzinfo
    assert {"id", "time", "role", "kind", "text"} <= ask("show", session.id[:8])["messages"][0].keys()
    assert {"sessions": 1, "messages": 18, "entries": 0, "problems": []}.items() <= ask("status").items()
    assert ask("search", "xylophone") == []


def test_show_gives_the_turns_around_a_message(session):
    id = ask("search", "proxy")[0]["id"]

    def around(turns):
        return [message["text"] for message in ask("show", id[:10], "-C", turns)["messages"]]

    assert around(1) == ["Question 4", "The proxy buffers uploads.", "Question 5"]
    assert around(0) == ["The proxy buffers uploads."]
    assert "▶ assistant" in run("show", id).stdout


def test_an_unknown_or_ambiguous_id_says_what_to_do():
    for name in ("abc-1", "abc-2"):
        Claude(session=name).user("Hello")
    assert "abc-1, abc-2" in run("show", "abc-", code=1).stderr
    missing = run("show", "nothing", "--json", code=1)
    assert "wellworn search" in missing.stderr and missing.stdout == ""


@pytest.mark.parametrize(
    ("option", "value"), [("--since", "soonish"), ("--until", "01/02/2026"), ("--kind", "musing"), ("--type", "memo")]
)
def test_a_bad_filter_is_named(option, value):
    assert value in run("search", "proxy", option, value, code=1).stderr


def test_stored_text_cannot_drive_the_terminal():
    session = Claude().user("Zanzibar \x9b2J").write({"customTitle": "Zanzibar \x1b]0;title\x07"})
    entry = ask("add", "--type", "rule", "--title", "Zanzibar \x1b]0;title\x07", stdin="Body \x1b]52;c;x\x07")
    for command in (
        ["search", "zanzibar"],
        ["sessions"],
        ["list"],
        ["brief"],
        ["show", session.id],
        ["show", entry["id"]],
    ):
        assert not set(run(*command).output) & set("\x1b\x07\x9b"), command


def test_any_script_survives_a_legacy_console(cli):
    title = "Größe der 队列 🚲"
    cli("add", "--type", "rule", "--title", title, stdin="Ça déborde.", env=LEGACY_CONSOLE)
    (hit,) = json.loads(cli("search", "队列", "--keyword", "--json", env=LEGACY_CONSOLE).stdout)
    assert (hit["title"], hit["text"]) == (title, "Ça déborde.")
    told = cli("hook", stdin='{"hook_event_name": "SessionStart", "session_id": "é"}', env=LEGACY_CONSOLE).stdout
    assert title in json.loads(told)["hookSpecificOutput"]["additionalContext"]


def test_input_that_is_not_utf8_is_refused():
    assert "UTF-8" in run("show", "Gr\udcf6\udcdfe", code=1).stderr
    assert "UTF-8" in run("add", "--type", "rule", "--title", "Gr\udcf6\udcdfe", code=1).stderr
    assert "UTF-8" in run("add", "--title", "Size", stdin="Größe".encode("utf-16"), code=1).stderr


def test_config_sets_and_unsets_one_key_and_keeps_the_rest():
    written = '# mine\nBrief-Bytes = 10\n\n[[registers]]\nname = "cooking"\n'
    path = configure(written)
    run("config", "exclude", "client", "~/work/*")
    assert ask("config", "brief_bytes", "4000") == {"brief_bytes": 4000}
    assert ask("config")["exclude"] == ["client", "~/work/*"] and path.read_text().startswith("# mine")
    assert ask("config", "brief_bytes", "--unset") == {"brief_bytes": 6000}
    for arguments in (["brief_bytes", "lots"], ["colour", "red"], ["model", "gpt"]):
        before = path.read_text()
        assert run("config", *arguments, code=1).stderr and path.read_text() == before


@pytest.fixture
def read_only():
    """Runs a command where the memory's home cannot be written, not even by root."""
    wrapper = []
    if os.geteuid() == 0:
        script = 'mount --bind "$0" "$0" && mount -o remount,ro,bind "$0" && exec "$@"'
        wrapper = [shutil.which("unshare") or "false", "-m", "sh", "-c", script]
        if subprocess.run([*wrapper, os.getcwd(), "true"], capture_output=True).returncode:
            pytest.skip("root cannot make a read-only mount here")

    def run_there(*arguments, stdin=""):
        subprocess.run(["chmod", "-R", "a-w", in_home()], check=True)
        try:
            command = [*wrapper, *[in_home()] * bool(wrapper), "wellworn", *arguments]
            return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8")
        finally:
            subprocess.run(["chmod", "-R", "u+w", in_home()], check=True)

    return run_there


def test_search_and_show_work_in_a_read_only_home(cli, session, read_only):
    entry = json.loads(cli("add", "--title", "Proxy", "--json", stdin="Turn buffering off.").stdout)
    cli("index", "--no-embed")
    session.user("A turn that cannot be taken in")
    configure("brief_bytes = 5000")
    before = contents(in_home())
    for arguments, expected in (
        (["search", "proxy"], "buffers uploads"),
        (["show", session.id], "Question 8"),
        (["show", entry["id"]], "buffering off"),
        (["status"], "read-only"),
    ):
        done = read_only(*arguments)
        assert (done.returncode, done.stderr.count("Error")) == (0, 0) and expected in done.stdout, done.stderr
    hooked = read_only("hook", stdin='{"hook_event_name": "SessionStart", "cwd": "/work/shop"}')
    assert (hooked.returncode, hooked.stderr) == (0, "")
    refused = read_only("add", "--type", "rule", "--title", "Never force-push")
    assert refused.returncode == 1 and "Traceback" not in refused.stderr
    assert contents(in_home()) == before
