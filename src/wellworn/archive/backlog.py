"""Which transcripts have bytes that the archive has not read."""

from __future__ import annotations

import os

from wellworn.base.database import get_value
from wellworn.base.errors import WellwornError
from wellworn.base.files import stamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

    from apsw import Connection

    from wellworn.base.config import Config


def exclusions(config: Config) -> str:
    """The settings that decide what is passed over."""
    return "\n".join([*sorted(config.exclude), *(f"by {name}" for name in sorted(config.identities))])


def exclusions_changed(db: Connection, config: Config) -> bool:
    """If so, what was passed over may now be wanted, and every file is read again."""
    return bool(get_value(db, "archive_facts", "exclusions", "") != exclusions(config))


def changed_files(db: Connection, config: Config, paths: Iterable[str]) -> dict[str, str]:
    """Their stamps, by path."""
    known = {} if exclusions_changed(db, config) else dict(db.execute("SELECT path, stamp FROM sources"))
    return {path: now for path in paths if (now := _stamp(path, config)) and now != known.get(path)}


def insist_on(named: Iterable[str], files: Sequence[str], unread: Mapping[str, str]) -> None:
    """A path that the user named is an error if none of its `files` could be read. `unread` has the reasons."""
    for path in map(os.path.abspath, named if unread else ()):
        own = [file for file in files if file == path or file.startswith(os.path.join(path, ""))]
        if own and all(file in unread for file in own):
            raise WellwornError(unread[own[0]])


def _stamp(path: str, config: Config) -> str:
    if path.endswith(".git"):
        from wellworn.transcripts.commits import repository_stamp

        return repository_stamp(path, config.identities)
    now = stamp(path)
    # A database in use changes only its log.
    return f"{now}:{stamp(path + '-wal')}" if now and path.endswith(".db") else now
