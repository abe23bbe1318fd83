"""Where the hosts keep their transcripts. Light, so that finding nothing new is quick."""

from __future__ import annotations

import os

from wellworn.base.files import files_under
from wellworn.base.host_folders import claude_folder, codex_folder, gemini_folder, opencode_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

LOG_ENDINGS = (".jsonl", ".jsonl.zst")


def usual_transcripts() -> Iterator[str]:
    """The files that the hosts on this machine have written."""
    yield from _claude_code(claude_folder())
    yield from _codex(codex_folder())
    yield from _gemini(gemini_folder())
    yield from _opencode(opencode_folder())


def transcripts_in(paths: Iterable[str | os.PathLike[str]], identities: tuple[str, ...] = ()) -> Iterator[str]:
    """What can be read at `paths`: each a file, an export's zip, a repository or a folder."""
    from wellworn.transcripts.backups import sources_at

    for path in paths:
        yield from sources_at(os.path.abspath(path), identities)


def hosts_files(folder: str) -> Iterator[str]:
    """The files that hosts would have written, if `folder` were a home or a host's own folder."""
    layouts = {".claude": _claude_code, ".codex": _codex, ".gemini": _gemini, ".local/share/opencode": _opencode}
    for below, layout in layouts.items():
        yield from layout(folder)
        yield from layout(os.path.normpath(os.path.join(folder, below)))


def is_opencode(name: str) -> bool:
    return name.startswith("opencode") and name.endswith(".db")


def _claude_code(folder: str) -> Iterator[str]:
    yield from files_under(os.path.join(folder, "projects"), LOG_ENDINGS)
    yield from _history(folder)


def _codex(folder: str) -> Iterator[str]:
    for name in ("sessions", "archived_sessions"):
        yield from files_under(os.path.join(folder, name), LOG_ENDINGS)
    yield from _history(folder)


def _history(folder: str) -> Iterator[str]:
    if os.path.isfile(path := os.path.join(folder, "history.jsonl")):
        yield path


def _gemini(folder: str) -> Iterator[str]:
    for project in _names(os.path.join(folder, "tmp")):
        yield from files_under(os.path.join(folder, "tmp", project, "chats"), (".jsonl", ".json"))


def _opencode(folder: str) -> Iterator[str]:
    return (os.path.join(folder, name) for name in _names(folder) if is_opencode(name))


def _names(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []
