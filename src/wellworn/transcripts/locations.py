"""Where transcripts are, and which reader each needs. Light, so that finding nothing new is quick."""

from __future__ import annotations

import os

from wellworn.base.errors import WellwornError
from wellworn.base.files import files_under

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

_ENDINGS = (".jsonl", ".jsonl.zst")


def claude_folder() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"))


def codex_folder() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("CODEX_HOME") or "~/.codex"))


def usual_transcripts() -> Iterator[str]:
    """The files that the hosts on this machine have written."""
    yield from files_under(os.path.join(claude_folder(), "projects"), _ENDINGS)
    for name in ("sessions", "archived_sessions"):
        yield from files_under(os.path.join(codex_folder(), name), _ENDINGS)


def transcripts_in(paths: Iterable[str | os.PathLike[str]]) -> Iterator[str]:
    """The files at `paths`: each a transcript, a host's folder or a copy of a home folder."""
    for path in map(os.path.abspath, paths):
        if os.path.isfile(path):
            yield path
        elif os.path.isdir(path):
            for below in ("", ".claude", ".codex"):
                yield from files_under(os.path.normpath(os.path.join(path, below)), _ENDINGS)
        else:
            raise WellwornError(f"{path} does not exist. Name a transcript or a folder of them.")
