"""Projects by name, and the ones that the config fences off."""

from __future__ import annotations

import os

from wellworn.base.database import column, rows
from wellworn.base.repository import find_root, glob_matches, identify, is_path, is_within, portable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterable, Sequence

    from apsw import Connection

_WORKTREES = ("/.worktrees/", "/.claude/worktrees/")
_WORKSPACES = "/conductor/workspaces/"


def checkout_of(folder: str) -> str:
    """The checkout that a folder's path implies, by the layouts that tools give their worktrees."""
    for marker in _WORKTREES:
        folder = folder.partition(marker)[0]
    before, marker, after = folder.partition(_WORKSPACES)
    return before + marker + after.partition("/")[0]


def short_name(key: str) -> str:
    return key.rpartition("/")[2].removesuffix(".git") or key


def free_name(key: str, taken: Container[str]) -> str:
    """The repository's name, with as much of its path as tells it from another of that name."""
    parts = key.removesuffix(".git").strip("/").split("/")
    names = ("/".join(parts[-count:]) for count in range(1, len(parts) + 1))
    return next((name for name in names if name and name not in taken), key)


def project_at(db: Connection, folder: str) -> str | None:
    """The name that the project in `folder` has, or would be given."""
    if not folder:
        return None
    folder = portable(folder)
    repository = identify(folder)
    keys = [repository] if repository else [folder, checkout_of(folder)]
    for key in keys:
        if name := db.execute("SELECT name FROM projects WHERE key = ?", (key,)).get:
            return str(name)
    if not os.path.isdir(folder):
        above = "SELECT project FROM sessions WHERE in_repository AND substr(?, 1, length(folder) + 1) = folder || '/'"
        if name := db.execute(f"{above} ORDER BY length(folder) DESC LIMIT 1", (folder,)).get:
            return str(name)
    return free_name(keys[-1], set(column(db, "SELECT DISTINCT name FROM projects")))


def project_named(db: Connection, given: str) -> str:
    """The project that a user means by a name in any letter case, a remote or a folder."""
    if given.startswith((".", "~")) or is_path(given):
        return project_at(db, os.path.abspath(os.path.expanduser(given))) or given
    query = """
        SELECT name FROM projects WHERE name = ?1 COLLATE NOCASE OR substr(key, -length(?1) - 1) = '/' || ?1
            OR key = lower(?1)
        ORDER BY name = ?1 DESC, name = ?1 COLLATE NOCASE DESC LIMIT 1"""
    return str(db.execute(query, (given,)).get or given)


def folders_of(db: Connection) -> dict[str, str]:
    """For each project that is on this machine, the checkout last worked in."""
    found: dict[str, str] = {}
    query = "SELECT project, folder FROM sessions WHERE project NOT NULL GROUP BY 1, 2 ORDER BY max(ended) DESC"
    for project, folder in db.execute(query):
        if project not in found and os.path.isdir(folder) and (root := find_root(folder)):
            found[project] = root
    return found


def is_listed(patterns: Iterable[str], names: Sequence[str]) -> bool:
    """Whether a pattern from the config covers one of a project's names, remotes or folders."""
    names = [_folded(name) for name in names]
    return any(_covers(portable(os.path.expanduser(pattern.strip())), names) for pattern in patterns)


def _covers(pattern: str, names: list[str]) -> bool:
    if is_path(pattern):
        # Hosts record a folder's real path, and the user may know it by a link.
        folders = {_folded(pattern), _folded(os.path.realpath(pattern))}
        return any(
            is_within(name, folder) or glob_matches(folder, name) or glob_matches(folder, name + "/")
            for folder in folders
            for name in names
        )
    # A project is not named by its subfolders: `api` does not mean all that have a folder `api`.
    matching = (name for name in names if glob_matches(f"*/{_folded(pattern)}", f"/{name}"))
    return any(not any(name.startswith(f"{other}/") for other in names if is_path(other)) for name in matching)


def _folded(text: str) -> str:
    """macOS spells an accent in a path as two characters, and a keyboard as one."""
    if text.isascii():
        return text.lower()
    from unicodedata import normalize

    return normalize("NFC", text).casefold()


def listed_projects(db: Connection, patterns: Sequence[str]) -> set[str]:
    if not patterns:
        return set()
    known: dict[str, list[str]] = {}
    for key, name in rows(db, "SELECT key, name FROM projects"):
        known.setdefault(name, [name]).append(key)
    # An entry can name a project in which there has been no conversation yet.
    return {name for name, keys in known.items() if is_listed(patterns, keys)} | set(patterns)
