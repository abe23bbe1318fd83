"""Which transcripts have bytes that the archive has not read."""

from __future__ import annotations

from wellworn.base.database import get_value
from wellworn.base.files import stamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from apsw import Connection

    from wellworn.base.config import Config


def exclusions(config: Config) -> str:
    return "\n".join(sorted(config.exclude))


def exclusions_changed(db: Connection, config: Config) -> bool:
    """If so, what was passed over may now be wanted, and every file is read again."""
    return bool(get_value(db, "archive_facts", "exclusions", "") != exclusions(config))


def changed_files(db: Connection, config: Config, paths: Iterable[str]) -> dict[str, str]:
    """Their stamps, by path."""
    known = {} if exclusions_changed(db, config) else dict(db.execute("SELECT path, stamp FROM sources"))
    return {path: now for path in paths if (now := stamp(path)) and now != known.get(path)}
