"""Opening SQLite stores: versions, migrations, transactions and locks."""

from __future__ import annotations

import os

import apsw

from wellworn.base.errors import BusyError, WellwornError
from wellworn.base.files import stamp
from wellworn.base.patience import wait_when_busy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from wellworn.base.home import Home

PATIENT_MS = 30_000
HOOK_PATIENCE_MS = 80
DAMAGE = (apsw.CorruptError, apsw.NotADBError)
UNWRITABLE = (
    OSError,
    BusyError,
    apsw.BusyError,
    apsw.ReadOnlyError,
    apsw.CantOpenError,
    apsw.FullError,
    apsw.IOError,
)
_READ = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI


class Store:
    """A database file in the home. Its format version is the number of `steps` applied to it.

    A commit to a `durable` store outlasts a power cut. A `derived` one in any other format is emptied.
    """

    def __init__(self, name: str, steps: list[str], *, durable: bool = False, derived: bool = False) -> None:
        self.name, self.steps, self._durable, self._derived = name, steps, durable, derived

    def write(self, home: Home, patience_ms: int = PATIENT_MS) -> apsw.Connection:
        """A connection for writing. Makes the store, or migrates it, if need be."""
        path = home.path(self.name)
        if not os.path.exists(path):
            home.folder()
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
        db = apsw.Connection(path, flags=apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_URI)
        wait_when_busy(db, patience_ms)
        if self._version(db, path) != len(self.steps):
            with Lock(home, f"{self.name}-migration", patience_ms):
                self._migrate(db, path)
        db.pragma("secure_delete", True)
        db.pragma("synchronous", "FULL" if self._durable else "NORMAL")
        return db

    def read(self, home: Home, patience_ms: int = PATIENT_MS) -> apsw.Connection:
        """A connection for reading, also in a read-only home. A store not yet made reads as empty."""
        path = home.path(self.name)
        if os.path.exists(path):
            db = _open_for_reading(path, patience_ms)
            version = self._version(db, path)
            if version == len(self.steps):
                return db
            if version:
                return self.write(home, patience_ms)
        db = apsw.Connection(":memory:", flags=apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_URI)
        db.execute(";".join(self.steps))
        return db

    def attach(self, home: Home, db: apsw.Connection, patience_ms: int = PATIENT_MS) -> None:
        """Make this store's tables readable through `db`."""
        own, alias = self.read(home, patience_ms), self.name.partition(".")[0] + "_store"
        if own.filename:
            frozen = own.pragma("journal_mode") != "wal"
            db.execute(f"ATTACH ? AS {alias}", (_uri(own.filename, frozen),))
        else:
            db.execute(f"ATTACH ':memory:' AS {alias}")
            db.deserialize(alias, own.serialize("main"))

    def is_sound(self, home: Home, thorough: bool = True) -> bool:
        """A `thorough` check reads every page; otherwise the store need only open."""
        try:
            db = self.read(home)
            db.execute("SELECT count(*) FROM sqlite_schema").fetchall()
            return not thorough or db.pragma("quick_check") == "ok"
        except DAMAGE:
            return False

    def _version(self, db: apsw.Connection, path: str) -> int:
        version: int = db.pragma("user_version")
        if version > len(self.steps) and not self._derived:
            raise WellwornError(
                f"{path} was written by a newer Wellworn (format {version}; this one reads up to "
                f"{len(self.steps)}) and was left untouched. Upgrade: uv tool upgrade wellworn"
            )
        return version

    def _migrate(self, db: apsw.Connection, path: str) -> None:
        version = self._version(db, path)
        if version == len(self.steps):
            return
        if version and self._derived:
            _empty(db)
            version = 0
        elif version:
            backup = apsw.Connection(f"{path}.backup-{version}")
            with backup.backup("main", db, "main") as copy:
                copy.step()
            backup.close()
        db.pragma("journal_mode", "wal")
        with Transaction(db):
            db.execute(";".join(self.steps[version:]))
            db.pragma("user_version", len(self.steps))


def _empty(db: apsw.Connection) -> None:
    """In place, so that other processes' connections stay valid, and whatever tables it has."""
    db.config(apsw.SQLITE_DBCONFIG_RESET_DATABASE, 1)
    db.execute("VACUUM")
    db.config(apsw.SQLITE_DBCONFIG_RESET_DATABASE, 0)


def _uri(path: str, frozen: bool) -> str:
    escaped = path.replace("%", "%25").replace("?", "%3f").replace("#", "%23")
    return f"file:{escaped}?mode=ro&immutable={int(frozen)}"


def _open_for_reading(path: str, patience_ms: int) -> apsw.Connection:
    db = apsw.Connection(_uri(path, frozen=False), flags=_READ)
    wait_when_busy(db, patience_ms)
    try:
        db.pragma("user_version")
    except (apsw.CantOpenError, apsw.ReadOnlyError, apsw.IOError) as error:
        if isinstance(error, apsw.IOError) and stamp(f"{path}-wal").partition(":")[0] not in ("", "0"):
            raise
        # No write-ahead log exists and none can be made here, so the file itself is the whole store.
        return apsw.Connection(_uri(path, frozen=True), flags=_READ)
    return db


def scrub(db: apsw.Connection) -> None:
    """Leave no trace of deleted rows: in the file's free space, its log or a migration's backup."""
    folder, name = os.path.split(db.filename)
    was_blocked, *_ = db.execute("VACUUM main; PRAGMA main.wal_checkpoint(TRUNCATE)").get
    if was_blocked:
        raise BusyError(f"Another process is reading {name}, so its log is not wiped yet. Run: wellworn index")
    for other in os.listdir(folder):
        if other.startswith(f"{name}.backup-"):
            os.remove(os.path.join(folder, other))


def rows(db: apsw.Connection, query: str, parameters: apsw.Bindings = ()) -> list[Any]:
    return db.execute(query, parameters).fetchall()


def column(db: apsw.Connection, query: str, parameters: apsw.Bindings = ()) -> list[Any]:
    return [value for (value,) in db.execute(query, parameters)]


def records(db: apsw.Connection, query: str, parameters: apsw.Bindings = ()) -> list[dict[str, Any]]:
    cursor = db.execute(query, parameters)
    return [dict(zip((name for name, _ in cursor.get_description()), row, strict=True)) for row in cursor]


def listed(values: Iterable[int | str]) -> bytes:
    """A parameter for `IN (SELECT value FROM json_each(?))`."""
    return apsw.jsonb_encode(list(values))


def get_value(db: apsw.Connection, table: str, key: str, default: Any = None) -> Any:
    """A value from a table of `key` and `value`."""
    value = db.execute(f"SELECT value FROM {table} WHERE key = ?", (key,)).get
    return default if value is None else value


def set_value(db: apsw.Connection, table: str, key: str, value: str | float | bytes | None) -> None:
    db.execute(f"INSERT OR REPLACE INTO {table} VALUES (?, ?)", (key, value))


class Transaction:
    """Takes the write lock at the start, so that a busy store is waited for and never deadlocks."""

    def __init__(self, db: apsw.Connection) -> None:
        self._db = db

    def __enter__(self) -> None:
        self._db.execute("BEGIN IMMEDIATE")

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if self._db.in_transaction:
            self._db.execute("ROLLBACK" if failure else "COMMIT")


class Lock:
    """One holder at a time across processes and threads, and released if the holder dies."""

    def __init__(self, home: Home, name: str, patience_ms: int = PATIENT_MS) -> None:
        self._home, self._name, self._patience_ms = home, name, patience_ms

    def __enter__(self) -> None:
        self._db = apsw.Connection(os.path.join(self._home.folder("locks"), self._name))
        wait_when_busy(self._db, self._patience_ms)
        try:
            self._db.execute("PRAGMA journal_mode = OFF; BEGIN IMMEDIATE").fetchall()
        except apsw.BusyError:
            self._db.close()
            raise BusyError(f"The {self._name} is in use by another Wellworn process. Try again.") from None

    def __exit__(self, *_: object) -> None:
        self._db.close()
