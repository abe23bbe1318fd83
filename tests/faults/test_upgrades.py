"""Every memory in stores/ was written by a released format, and must open whole for ever."""

import subprocess
from contextlib import closing
from pathlib import Path

import apsw
import pytest
from builders import Claude
from driving import git, hook, in_home, index, search, texts
from faults.make_store import TARGET

from wellworn import Memory
from wellworn.archive.store import ARCHIVE
from wellworn.base.activity import ACTIVITY, Activity
from wellworn.base.errors import WellwornError

STORES = sorted(TARGET.parent.iterdir())


def restore(kept):
    (vault := in_home("vault")).mkdir(parents=True)
    for dump in kept.glob("*.sql"):
        with closing(apsw.Connection(str(in_home(f"{dump.stem}.db")))) as db:
            db.execute(f"PRAGMA journal_mode = wal; {dump.read_text('utf-8')}").fetchall()
    git(vault, "init", "--quiet", "--initial-branch=main")
    subprocess.run(["git", "fast-import", "--quiet"], input=(kept / "vault.fast-export").read_bytes(), cwd=vault)
    git(vault, "reset", "--hard")


def shape(db):
    query = """
        SELECT part.name, columns.name FROM sqlite_schema part LEFT JOIN pragma_table_info(part.name) columns"""
    return set(db.execute(query))


def test_the_present_formats_are_kept():
    assert TARGET in STORES, f"Run {Path(__file__).with_name('make_store.py')}"


@pytest.mark.parametrize("kept", STORES, ids=lambda kept: kept.name)
def test_a_kept_store_opens_whole(kept, home):
    restore(kept)
    for store in (ARCHIVE, ACTIVITY):  # a change to the tables needs a step of its own
        (fresh := apsw.Connection(":memory:")).execute(";".join(store.steps))
        assert shape(store.read(home)) == shape(fresh)
    for name in ("forgotten", "paused"):
        Claude(session=name).user("Back to Zanzibar")
    index()
    memory = Memory()
    assert memory.problems(thorough=True) == [] and memory.status()["messages"] == 8
    assert {session["id"] for session in memory.sessions()} == {"uploads", "sizes"}
    assert "Welche Größe hat der Puffer?" in texts("grösse") and search("zanzibar") == []
    assert memory.fix("Error: body too large")[0].session == "uploads"
    assert Activity(home).paused() == ["paused"] and "force-push" in memory.log()[0]["text"]

    entries = {entry["title"]: entry for entry in memory.entries(bodies=True, archived=True)}
    assert entries["Queue in Redis"]["state"] == "superseded" and entries["Never force-push"]["guard"]
    assert search("gannets") == [] and Memory(agent="scout").search("gannets", keyword=True)
    note = entries["Signing Mac apps"]
    memory.revise(note["id"], f"{note['body']}\n\nCheck with spctl.", why="Checking was missing")
    history = git(in_home("vault"), "log", "--format=%s", "--", note["path"]).splitlines()
    assert history == ["Checking was missing", "Stapling was missing", "Add note: Signing Mac apps"]


@pytest.mark.parametrize("store", [ARCHIVE, ACTIVITY], ids=lambda store: store.name)
def test_a_newer_store_of_truth_is_refused_untouched(store):
    restore(TARGET)
    with closing(apsw.Connection(str(in_home(store.name)))) as db:
        db.pragma("user_version", len(store.steps) + 1)
    before = in_home(store.name).read_bytes()
    with pytest.raises(WellwornError, match="newer Wellworn"):
        index()
    assert hook("SessionStart") == "" and any("newer Wellworn" in problem for problem in Memory().status()["problems"])
    assert in_home(store.name).read_bytes() == before


@pytest.mark.parametrize("ours", [1, 3], ids=["newer", "older"])
def test_an_index_in_another_format_is_made_again(monkeypatch, ours):
    from wellworn.recall.index import INDEX

    restore(TARGET)
    with closing(apsw.Connection(str(in_home(INDEX.name)))) as db:
        db.execute("PRAGMA journal_mode = wal; CREATE TABLE notes (other); PRAGMA user_version = 2").fetchall()
    monkeypatch.setattr(INDEX, "steps", [";".join(INDEX.steps), *["SELECT 1 WHERE 0"] * (ours - 1)])
    assert search("uploads") and search("notarytool")
    assert Memory().problems(thorough=True) == [] and not list(in_home().glob("*.backup-*"))
