"""Finding what can be read at a path that the user has named."""

import os
from collections.abc import Iterator
from contextlib import suppress

from wellworn.base.errors import WellwornError
from wellworn.transcripts.commits import check_repository
from wellworn.transcripts.locations import LOG_ENDINGS, hosts_files, is_opencode
from wellworn.transcripts.readers import recognise

_ENDINGS = (*LOG_ENDINGS, ".json", ".zip", "messages.csv")
_HOSTS = (".claude", ".codex", ".gemini", ".local")


def sources_at(path: str, identities: tuple[str, ...]) -> list[str]:
    """Never none: that is an error, which says why."""
    if not os.path.exists(path):
        raise WellwornError(f"{path} does not exist. Name a transcript, an export, a repository or a folder.")
    candidates = [path] if os.path.isfile(path) else list(dict.fromkeys(_candidates(path)))
    found = list(filter(_is_readable, candidates))
    if repository := _repository(path):
        try:
            check_repository(repository, identities)
            found.append(repository)
        except WellwornError as error:
            if not found:
                raise WellwornError(f"{path} could not be read: {error}") from None
    if not found:
        raise WellwornError(f"{path} holds nothing that Wellworn can read. For what it can, see: wellworn index --help")
    return found


def _candidates(top: str) -> Iterator[str]:
    for parent, folders, names in os.walk(top):
        is_repository = ".git" in folders or ".git" in names
        if is_repository or any(name in _HOSTS for name in folders):
            yield from hosts_files(parent)
        # A repository's other files are its work, however much a test's fixture looks like an export.
        if is_repository:
            folders.clear()
            continue
        folders[:] = [name for name in folders if not name.startswith(".") and name != "node_modules"]
        for name in names:
            if not name.startswith(".") and (name.lower().endswith(_ENDINGS) or is_opencode(name)):
                yield os.path.join(parent, name)


def _is_readable(path: str) -> bool:
    with suppress(OSError, WellwornError):
        return os.path.isfile(path) and recognise(path) is not None
    return True  # reading it will report why not


def _repository(path: str) -> str | None:
    """A checkout's `.git`, or a bare repository."""
    if os.path.exists(git := os.path.join(path, ".git")):
        return git
    return path if path.endswith(".git") and os.path.exists(os.path.join(path, "HEAD")) else None
