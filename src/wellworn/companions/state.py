"""A companion's bookkeeping, which outlives its process and is no part of the memory."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import apsw

DAY = 86_400
_KEPT_FOR = 30 * DAY
_KEPT_TURNS = 10
_SCHEMA = """
    CREATE TABLE IF NOT EXISTS marks (name TEXT PRIMARY KEY, count INTEGER, time REAL);
    CREATE TABLE IF NOT EXISTS turns (no INTEGER PRIMARY KEY, conversation TEXT, said TEXT, reply TEXT, time REAL);
    CREATE TABLE IF NOT EXISTS watches (id TEXT, chat INT, wish TEXT, since REAL, failing INT, UNIQUE (id, chat));
    CREATE TABLE IF NOT EXISTS outbox (no INTEGER PRIMARY KEY, chat INTEGER, text TEXT)"""


class State:
    """It holds nothing open, so threads and processes can share it."""

    def __init__(self, folder: str, now: Callable[[], float]) -> None:
        self._path, self._now = str(Path(folder, "state.db")), now
        self.run(_SCHEMA)
        self._prune()

    def run(self, query: str, *values: Any) -> list[Any]:
        with self._transaction() as db:
            return db.execute(query, values).fetchall()

    def take(self, name: str, wanted: int, cap: int) -> int:
        """Count up to `wanted` more under `name`, as far as `cap` allows. Returns how many that was."""
        with self._transaction() as db:
            used: int = db.execute("SELECT count FROM marks WHERE name = ?", (name,)).get or 0
            taken = max(min(wanted, cap - used), 0)
            db.execute("REPLACE INTO marks VALUES (?, ?, ?)", (name, used + taken, self._now()))
        return taken

    def give_back(self, name: str, count: int) -> None:
        self.run("UPDATE marks SET count = count - ? WHERE name = ?", count, name)

    def once(self, name: str) -> bool:
        """True for the first caller only."""
        return bool(self.take(name, 1, 1))

    def mark(self, names: Iterable[str]) -> int:
        """Returns how many of them were new."""
        with self._transaction() as db:
            db.executemany("INSERT OR IGNORE INTO marks VALUES (?, 1, ?)", [(name, self._now()) for name in names])
            return db.total_changes()

    def marked(self, kind: str) -> set[str]:
        """What has been marked under the name "`kind` THING"."""
        rows = self.run("SELECT name FROM marks WHERE count AND name > ?1 || ' ' AND name < ?1 || '!'", kind)
        return {name.removeprefix(f"{kind} ") for (name,) in rows}

    def turns(self, conversation: str) -> list[tuple[str, str]]:
        """Oldest first: the person's own words, and everything else that was said in that turn."""
        return self.run("SELECT said, reply FROM turns WHERE conversation = ? ORDER BY no", conversation)

    def add_turn(self, conversation: str, said: str, reply: str) -> None:
        self.run("INSERT INTO turns VALUES (NULL, ?, ?, ?, ?)", conversation, said, reply, self._now())
        latest = f"SELECT no FROM turns WHERE conversation = ?1 ORDER BY no DESC LIMIT {_KEPT_TURNS}"
        self.run(f"DELETE FROM turns WHERE conversation = ?1 AND no NOT IN ({latest})", conversation)
        self._prune()

    def queue(self, chat: int, texts: Iterable[str], answered: str = "") -> None:
        """Put messages in the outbox, and in the same step mark what they answer."""
        with self._transaction() as db:
            db.executemany("INSERT INTO outbox VALUES (NULL, ?, ?)", [(chat, text) for text in texts])
            if answered:
                db.execute("REPLACE INTO marks VALUES (?, 1, ?)", (answered, self._now()))

    @contextmanager
    def _transaction(self) -> Iterator[apsw.Connection]:
        with closing(apsw.Connection(self._path)) as db:
            db.set_busy_timeout(30_000)
            db.execute("PRAGMA secure_delete = ON; BEGIN IMMEDIATE").fetchall()
            yield db
            db.execute("COMMIT")

    def _prune(self) -> None:
        for table in ("marks", "turns"):
            self.run(f"DELETE FROM {table} WHERE time < ?", self._now() - _KEPT_FOR)
