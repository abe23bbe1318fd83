"""Writes a small memory in today's formats to stores/, as text. Run it when a format changes, and keep the older ones.

python tests/faults/make_store.py
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import apsw
from apsw.shell import Shell

sys.path.insert(0, str(Path(__file__).parents[1]))

from builders import Claude, Codex
from driving import git, hook, in_home

from wellworn import Memory
from wellworn.archive.store import ARCHIVE
from wellworn.base.activity import ACTIVITY
from wellworn.vault.store import FORMAT

THEN = 1_780_000_000
TARGET = Path(__file__).with_name("stores") / f"archive{len(ARCHIVE.steps)}-activity{len(ACTIVITY.steps)}-vault{FORMAT}"


def fill():
    memory = Memory(clock=lambda: THEN + 3600)
    uploads = Claude(session="uploads", at=THEN).exchange("Why do uploads stall?", "The proxy buffers the whole body.")
    uploads.run("make test", "Error: body too large", 1).edit("proxy.conf").run("make test", "ok")
    Codex(session="sizes", at=THEN).exchange("Welche Größe hat der Puffer?", "Der Puffer fasst 8 MB.")
    for name in ("forgotten", "paused"):
        Claude(session=name, at=THEN).exchange(f"Zanzibar is to be {name}", "Noted.")
    memory.forget("forgotten")
    memory.pause("paused")
    memory.add("rule", "Never force-push", guard=["git push*--force*"])
    old = memory.add("decision", "Queue in Redis", why="It is fast.")["id"]
    memory.add("decision", "Queue in Postgres", why="One less server.", supersedes=old)
    note = memory.add("note", "Signing Mac apps", "Use notarytool.", tags=["macos"])["id"]
    memory.revise(note, "Use notarytool.\n\nStaple the ticket.", why="Stapling was missing")
    Memory(agent="scout").add("note", "Leads", "Ask about gannets.", private=True)
    memory.index(embed=False)
    hook("SessionStart")


def save(scratch):
    shutil.rmtree(TARGET, ignore_errors=True)
    TARGET.mkdir(parents=True)
    for store in (ARCHIVE, ACTIVITY):
        dump = TARGET / store.name.replace(".db", ".sql")
        with dump.open("w", encoding="utf-8") as file:
            Shell(stdout=file, db=apsw.Connection(str(in_home(store.name)))).process_command(".dump")
        # The comments at the top name the machine.
        lines = [line for line in dump.read_text("utf-8").splitlines() if line and not line.startswith("--")]
        dump.write_text("\n".join(lines).replace(scratch, "/home/user") + "\n", "utf-8")
    (TARGET / "vault.fast-export").write_text(git(in_home("vault"), "fast-export", "main"), "utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.clear()
        programs = os.pathsep.join([os.path.dirname(sys.executable), os.defpath])
        os.environ.update(HOME=scratch, PATH=programs, WELLWORN_BACKGROUND="0")
        os.chdir(scratch)
        fill()
        save(scratch)
