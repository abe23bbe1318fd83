"""The user's own documents. They are searched, and never written to."""

from __future__ import annotations

import os

from wellworn.archive.projects import folders_of, is_listed, listed_projects, project_at
from wellworn.base.files import files_under
from wellworn.base.host_folders import claude_folder, codex_folder
from wellworn.base.repository import find_root, is_within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from apsw import Connection

    from wellworn.base.home import Home

# The hosts load these by themselves.
INSTRUCTIONS = ("claude.md", "claude.local.md", "agents.md", "memory.md")
_ENDINGS = (".md", ".mdx", ".markdown", ".rst", ".txt")
_MOST_PER_PROJECT = 300


def find_documents(home: Home, db: Connection) -> dict[str, str | None]:
    """The project of each, by path."""
    everywhere = [os.path.join(claude_folder(), "CLAUDE.md"), os.path.join(codex_folder(), "AGENTS.md")]
    found: dict[str, str | None] = dict.fromkeys(everywhere)
    found |= dict.fromkeys(files_under(os.path.join(codex_folder(), "memories"), (".md",)))
    for folder in map(os.path.expanduser, home.config.documents):
        project = project_at(db, folder) if find_root(folder) else None
        found |= dict.fromkeys([folder] if os.path.isfile(folder) else files_under(folder, _ENDINGS), project)
    query = """
        SELECT max(transcript), project FROM sessions
        WHERE host = 'claude-code' AND transcript NOT NULL GROUP BY folder"""
    for transcript, project in db.execute(query):
        found |= dict.fromkeys(files_under(os.path.join(os.path.dirname(transcript), "memory"), (".md",)), project)
    for project, folder in folders_of(db).items():
        found |= dict.fromkeys(documents_of(folder), project)
    excluded = listed_projects(db, home.config.exclude)
    by_path = [pattern for pattern in home.config.exclude if pattern.startswith(("/", "~"))]
    return {
        path: project
        for path, project in found.items()
        if project not in excluded and not is_listed(by_path, [path]) and not is_within(path, home.root)
    }


def documents_of(folder: str) -> list[str]:
    """A project's README, instructions and docs."""
    # A link in a stranger's repository could point at any file of the user's.
    inside = os.path.realpath(folder)
    paths = sorted(_candidates(folder), key=lambda path: (path.count(os.sep), path))[:_MOST_PER_PROJECT]
    return [path for path in paths if not os.path.islink(path) or is_within(os.path.realpath(path), inside)]


def _candidates(folder: str) -> Iterator[str]:
    for name in os.listdir(folder) if os.access(folder, os.R_OK) else ():
        path = os.path.join(folder, name)
        if name.lower() in ("docs", "doc") and not os.path.islink(path):
            yield from files_under(path, _ENDINGS[:4])
        elif (name.lower() in INSTRUCTIONS or name.lower().startswith("readme")) and os.path.isfile(path):
            yield path
