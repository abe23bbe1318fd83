"""Nothing is lost, and nothing is stored twice."""

import shutil
import subprocess
import sys

import pytest
from builders import Claude, Codex
from driving import ask, git, in_home, index, run, search, stored, texts, write

from wellworn import Memory
from wellworn.archive.store import ARCHIVE

BIRDS = ["albatross", "bittern", "cormorant", "dunlin", "egret", "fulmar", "gannet", "hoopoe"]
WRITER = """
import sys
from wellworn import Memory
for number in range(int(sys.argv[2])):
    print(Memory().add("rule", f"Rule {number} of {sys.argv[1]}")["id"], flush=True)
    Memory().index(embed=False)
"""


def counts():
    status = Memory().status()
    return status["sessions"], status["messages"], status["entries"], status["problems"]


def delete_index():
    for path in in_home().glob("index.db*"):
        path.unlink()


def test_the_archive_outlives_its_transcripts(monkeypatch):
    sessions = [(Claude, Codex)[number % 2]().user(f"Count the {bird}") for number, bird in enumerate(BIRDS)]
    forgotten = Claude().user("Count the ibis")
    index()
    Memory().forget(forgotten.id)
    for session in sessions[:6]:
        session.path.unlink()
    index()
    index(rebuild=True)
    monkeypatch.setattr(ARCHIVE, "steps", [*ARCHIVE.steps, "CREATE TABLE later (x)"])
    index()
    assert [search(bird)[0].session for bird in BIRDS] == [session.id for session in sessions]
    assert search("ibis") == [] and counts() == (8, 8, 0, [])


def test_a_finished_tail_is_read_once_and_only_new_bytes_are_read():
    session = Claude().exchange("Count the albatross", "There are four.")
    whole_lines = session.path.stat().st_size
    content = session.user("Count the bittern").path.read_bytes()
    session.path.write_bytes(content[:-40])
    assert index()["messages_added"] == 2
    session.path.write_bytes(content)
    session.user("Count the cormorant")
    assert index()["bytes_read"] == session.path.stat().st_size - whole_lines
    assert len(stored(session)) == 4 and Memory().skipped_lines() == []
    assert index()["files_read"] == 0


def test_a_bad_line_is_counted_and_shown_by_doctor(cli):
    session = Claude().user("Count the albatross")
    write(session.path, session.path.read_bytes() + b"garbage\n")
    assert len(stored(session.user("Count the bittern"))) == 2
    assert ask("status")["skipped_lines"] == 1
    assert session.path.name in subprocess.run(["wellworn", "doctor"], capture_output=True, text=True).stdout


def test_history_in_forks_is_stored_once_with_its_first_date():
    original = Claude().exchange("Count the albatross", "There are four.")
    first = search("albatross")[0].time
    fork = Claude()
    write(fork.path, original.path.read_text().replace(original.id, fork.id))
    fork.user("Count the bittern")
    subagent = Claude(session=original.id, path=original.path.with_suffix("") / "subagents/agent-a1.jsonl")
    write(subagent.path, original.path.read_bytes())
    subagent.assistant("The cormorant was counted twice.", isSidechain=True, agentId="a1")
    (hit,) = [hit for hit in search("albatross", per_session=0) if "albatross" in hit.text]
    assert (hit.session, hit.time) == (original.id, first)
    assert (search("bittern")[0].session, search("cormorant")[0].session) == (fork.id, original.id)
    assert counts()[1] == 4


def test_a_path_is_indexed_beside_the_hosts_folders(tmp_path):
    Claude(path=tmp_path / "backup/.claude/projects/shop/old.jsonl").user("Count the albatross")
    assert ask("index", tmp_path / "backup", "--no-embed")["messages_added"] == 1
    assert "does not exist" in run("index", tmp_path / "nowhere", code=1).stderr


def test_deleting_the_index_loses_nothing():
    def everything():
        return ask("search", "albatross", "--keyword"), ask("list", "--all"), ask("sessions"), ask("log")

    session = Claude().exchange("Count the albatross", "There are four.").run("count albatross")
    old = Memory().add("decision", "Count each albatross by hand", why="Few of them")
    Memory().add("decision", "Count albatross from photographs", why="Too many", supersedes=old["id"])
    Memory().show(old["id"])
    index()
    session.path.unlink()
    before = everything()
    delete_index()
    index()
    assert everything() == before


@pytest.mark.parametrize("start", [0, 4096])
def test_a_damaged_index_is_rebuilt_with_the_same_counts(cli, start):
    session = Claude().exchange("Count the albatross", "There are four.")
    cli("add", "--type", "rule", "--title", "Never disturb a nest")
    cli("index", "--no-embed")
    session.path.unlink()
    before = cli("status", "--json").stdout
    content = in_home("index.db").read_bytes()
    write(in_home("index.db"), content[:start] + b"\xa5" * (len(content) - start))
    assert "index.db is damaged" in cli("status").stdout
    assert "Count the albatross" in cli("search", "albatross", "--keyword").stdout
    assert '"sessions": 1, "messages": 2' in before and counts()[:2] == (1, 2) and counts()[3] == []
    assert texts("nest") == [""]


@pytest.mark.parametrize("damage", [b"\xa5" * 8192, b""], ids=["overwritten", "emptied"])
def test_a_damaged_archive_is_never_replaced(cli, damage):
    Claude().user("Count the albatross")
    cli("index", "--no-embed")
    for log in in_home().glob("archive.db-*"):
        log.unlink()
    write(in_home("archive.db"), damage)
    for command in (
        ["add", "--type", "rule", "--title", "Leave nests"],
        ["index"],
        ["index", "--rebuild"],
        ["search", "albatross"],
        ["reclassify"],
    ):
        assert "archive.db is damaged" in run(*command, code=1).stderr
    assert in_home("archive.db").read_bytes() == damage
    assert "archive.db" in ask("status")["problems"][0]


def test_eight_writers_on_a_new_store_survive_one_being_killed():
    for bird in BIRDS:
        Claude().user(f"Count the {bird}")
    victim, *others = (
        subprocess.Popen(
            [sys.executable, "-c", WRITER, bird, "1" if number else "99"], stdout=subprocess.PIPE, text=True
        )
        for number, bird in enumerate(BIRDS)
    )
    acknowledged = [victim.stdout.readline().strip()]
    victim.kill()
    acknowledged += [id for writer in (victim, *others) for id in writer.communicate(timeout=120)[0].split()]
    assert [writer.returncode for writer in others] == [0] * 7
    index()
    ids = [entry["id"] for entry in Memory().entries()]
    assert [ids.count(id) for id in acknowledged] == [1] * len(acknowledged)
    assert counts()[:2] == (8, 8) and Memory().problems(thorough=True) == []
    assert git(in_home("vault"), "status", "--porcelain", "*.md") == ""


def test_a_home_can_be_moved(tmp_path):
    entry = Memory().add("rule", "Never disturb a nest")
    moved = Memory(shutil.copytree(in_home(), tmp_path / "moved"))
    assert moved.show(entry["id"])["path"].startswith(str(tmp_path / "moved")) and len(moved.entries()) == 1
