from pathlib import Path

import apsw
import pytest

from wellworn.base.database import Lock, Store, column
from wellworn.base.errors import BusyError, WellwornError

FIRST = "CREATE TABLE birds (name); INSERT INTO birds VALUES ('gannet')"
SECOND = "UPDATE birds SET name = upper(name)"


def birds(home, *steps):
    db = Store("birds.db", list(steps)).read(home)
    try:
        return column(db, "SELECT name FROM birds")
    finally:
        db.close()


@pytest.fixture
def path(home):
    Store("birds.db", [FIRST]).write(home).close()
    return Path(home.path("birds.db"))


def test_reading_makes_no_store(home):
    assert birds(home, FIRST) == ["gannet"] and not Path(home.root).exists()


def test_a_migration_follows_a_backup(home, path):
    assert birds(home, FIRST, SECOND) == ["GANNET"]
    assert column(apsw.Connection(f"{path}.backup-1"), "SELECT name FROM birds") == ["gannet"]


def test_a_migration_that_fails_changes_nothing(home, path):
    with pytest.raises(apsw.SQLError):
        birds(home, FIRST, SECOND, "DROP TABLE missing")
    assert birds(home, FIRST) == ["gannet"]


def test_a_newer_store_is_refused_untouched(home, path):
    birds(home, FIRST, SECOND)
    before, older = path.read_bytes(), Store("birds.db", [FIRST])
    for open_it in (older.read, older.write):
        with pytest.raises(WellwornError, match="newer Wellworn"):
            open_it(home)
    assert path.read_bytes() == before


def test_a_lock_has_one_holder_at_a_time(home):
    with Lock(home, "nest"), pytest.raises(BusyError), Lock(home, "nest", patience_ms=0):
        pass
    with Lock(home, "nest", patience_ms=0):
        pass
