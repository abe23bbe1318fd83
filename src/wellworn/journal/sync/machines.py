"""What each machine tells the others, in a file of the vault that it alone writes: tombstones and use counts."""

import os
from collections import Counter
from contextlib import suppress
from pathlib import Path

import msgspec
from apsw import Connection

from wellworn.archive import forgetting
from wellworn.archive.forgetting import PROJECT
from wellworn.archive.store import ARCHIVE, message_id
from wellworn.base.activity import Activity
from wellworn.base.database import Lock, Transaction, column
from wellworn.base.files import write_atomically
from wellworn.base.home import Home
from wellworn.journal.erasure import forget_sessions
from wellworn.recall.index import read_index
from wellworn.vault.entry import digest
from wellworn.vault.store import Vault

_FOLDER = (".wellworn", "machines")
_SYSTEM_ID = Path("/etc/machine-id")


class Notice(msgspec.Struct, omit_defaults=True):
    forgotten: set[str] = set()
    paused: set[str] = set()
    # When each was forgotten, by a digest of its folder or remote: the name may be what was to be forgotten.
    projects: dict[str, float] = {}
    erased: set[str] = set()  # ids of messages, which keep out their copies in forks
    uses: dict[str, int] = {}


def machine_id(home: Home) -> str:
    """A copy of the home is another folder, or on another system, and so has another id."""
    activity = Activity(home)
    if not (seed := activity.marked("machine seed")):
        activity.mark("machine seed", seed := os.urandom(8).hex())
    system = _SYSTEM_ID.read_text() if _SYSTEM_ID.is_file() else ""
    id = digest(f"{seed} {os.stat(home.root).st_ino} {system}")
    if (former := activity.marked("machine")) != id:
        if former:
            # The uses that came with the copy are the original's to report.
            activity.mark("inherited uses", msgspec.json.encode(_notices(home).get(former, Notice()).uses).decode())
        activity.mark("machine", id)
    return id


def take_notice(home: Home, machine: str) -> None:
    """Forget what was forgotten anywhere, and count the uses elsewhere."""
    notices, activity = _notices(home), Activity(home)
    everyone = _together(list(notices.values()))
    uses = Counter(everyone.uses) - Counter(notices.get(machine, Notice()).uses) - _inherited(activity)
    if uses != Counter(dict(activity.reader.execute("SELECT key, value FROM uses_elsewhere"))):
        with Transaction(activity.writer):
            activity.writer.execute("DELETE FROM uses_elsewhere")
            activity.writer.executemany("INSERT INTO uses_elsewhere VALUES (?, ?)", uses.items())
    for session in everyone.paused - set(activity.paused()):
        activity.pause(session)

    db = ARCHIVE.read(home)
    here = _tombstones(db)
    projects = {
        key: time
        for key in column(db, "SELECT key FROM projects")
        if (time := everyone.projects.get(digest(key), 0)) > here.projects.get(digest(key), 0)
    }
    query = "SELECT id FROM sessions JOIN projects ON name = project WHERE key = ? AND started < ?"
    sessions = (everyone.forgotten | everyone.paused) - here.forgotten
    sessions.update(session for project in projects.items() for session in column(db, query, project))
    keys = [(int(id, 16),) for id in everyone.erased - here.erased]
    db.close()
    if keys or projects:
        with Lock(home, "archive"):
            db = ARCHIVE.write(home)
            forgetting.condemn(db, sessions, home.now())
            for key, time in projects.items():
                forgetting.condemn(db, [PROJECT + key], time)
            with Transaction(db):
                db.executemany("INSERT OR IGNORE INTO erased VALUES (?)", keys)
    if sessions:
        forget_sessions(home, sorted(sessions))


def give_notice(vault: Vault, machine: str) -> None:
    """Commit this machine's file. It leaves out what others already say, and never takes a tombstone back."""
    home, activity = vault.home, Activity(vault.home)
    notices, db = _notices(home), read_index(home)
    before = notices.pop(machine, Notice())
    here, others = _tombstones(db), _together(list(notices.values()))
    entries = set(column(db, "SELECT id FROM notes WHERE source = 'entry'"))
    uses = Counter(activity.openings()) - _inherited(activity)
    notice = Notice(
        forgotten=before.forgotten | (here.forgotten - others.forgotten),
        paused=before.paused | (set(activity.paused()) - others.paused),
        projects=before.projects | {key: t for key, t in here.projects.items() if t > others.projects.get(key, 0)},
        erased=before.erased | (here.erased - others.erased),
        uses={id: times for id, times in uses.items() if id in entries},
    )
    path = vault.folder.joinpath(*_FOLDER, f"{machine}.json")
    if notice != before:
        with Lock(home, "vault"):
            home.folder("vault", *_FOLDER)
            write_atomically(path, msgspec.json.format(msgspec.json.encode(notice, order="sorted"), indent=1) + b"\n")
    if path.exists():
        with Lock(home, "vault"):
            # Not through the vault's check for secrets: it holds only ids, and they look like keys.
            vault.git.commit([vault.name_of(path)], "Record what was used and forgotten")


def tombstone_count(home: Home) -> int:
    return int(ARCHIVE.read(home).execute("SELECT count(*) FROM forgotten").get) + len(Activity(home).paused())


def _notices(home: Home) -> dict[str, Notice]:
    notices = {}
    for path in Path(home.path("vault", *_FOLDER)).glob("*.json"):
        with suppress(ValueError, msgspec.DecodeError):  # its machine writes it afresh at its next sync
            notice = msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=Notice)
            notice.erased = {message_id(int(id, 16)) for id in notice.erased}
            notices[path.stem] = notice
    return notices


def _together(notices: list[Notice]) -> Notice:
    return Notice(
        forgotten={session for notice in notices for session in notice.forgotten},
        paused={session for notice in notices for session in notice.paused},
        projects=dict(sorted(project for notice in notices for project in notice.projects.items())),
        erased={id for notice in notices for id in notice.erased},
        uses=sum((Counter(notice.uses) for notice in notices), Counter[str]()),
    )


def _tombstones(db: Connection) -> Notice:
    times: dict[str, float] = dict(db.execute("SELECT name, time FROM forgotten"))
    return Notice(
        forgotten={name for name in times if not name.startswith(PROJECT)},
        projects={digest(name.removeprefix(PROJECT)): t for name, t in times.items() if name.startswith(PROJECT)},
        erased=set(map(message_id, column(db, "SELECT key FROM erased"))),
    )


def _inherited(activity: Activity) -> Counter[str]:
    return Counter(msgspec.json.decode(activity.marked("inherited uses", "{}"), type=dict[str, int]))
