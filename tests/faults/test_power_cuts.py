"""A power cut cannot be staged, so these check that what is acknowledged has been flushed to the disk."""

import os

from driving import in_home

from wellworn import Memory
from wellworn.archive.store import ARCHIVE
from wellworn.base.activity import Activity

FULL = 2


def test_the_archive_flushes_every_commit(home):
    assert ARCHIVE.write(home).pragma("synchronous") == FULL


def test_a_pause_is_flushed(home):
    db, modes = (activity := Activity(home)).writer, []
    db.exec_trace = lambda _, sql, __: modes.append(db.pragma("synchronous")) or True if "pauses" in sql else True
    activity.pause("shy")
    assert modes == [FULL] and db.pragma("synchronous") < FULL


def test_an_entry_and_its_folder_are_flushed(monkeypatch):
    flushed, fsync = [], os.fsync
    monkeypatch.setattr(os, "fsync", lambda file: (flushed.append(os.fstat(file).st_ino), fsync(file)))
    entry = Memory().add("rule", "Never force-push")
    folder = in_home("vault", "rules").stat().st_ino
    assert flushed[-2:] == [os.stat(entry["path"]).st_ino, folder]
    flushed.clear()
    Memory().forget(entry["id"])
    assert folder in flushed
