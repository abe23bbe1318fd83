"""Whether the files that an entry cites have changed since it was written. Light enough for hooks."""

from __future__ import annotations

import os
import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_READ_AT_MOST = 2 << 20


def checksums(evidence: Sequence[str], folders: Sequence[str]) -> list[str]:
    """A checksum and a path for each piece of evidence that is a file in one of `folders`."""
    home = os.path.expanduser("~") + os.sep
    files = files_named(evidence, folders)
    return [f"{_checksum(file)} {'~/' + file.removeprefix(home) if file.startswith(home) else file}" for file in files]


def files_named(evidence: Sequence[str], folders: Sequence[str]) -> list[str]:
    files = []
    for item in evidence:
        name, _, line = item.rpartition(":")
        name = os.path.expanduser(name if name and line.replace("-", "").isdecimal() else item)
        paths = (os.path.join(folder, name) for folder in (*folders, os.sep))
        files += [os.path.normpath(path) for path in paths if os.path.isfile(path)][:1]
    return files


def changed_files(recorded: Sequence[str]) -> list[str]:
    """The names of those that differ or are gone. A folder that this machine lacks says nothing."""
    changed = []
    for record in recorded[:20]:
        checksum, _, path = record.partition(" ")
        path = os.path.expanduser(path)
        if os.path.isdir(os.path.dirname(path)) and _checksum(path) != checksum:
            changed.append(os.path.basename(path))
    return changed


def _checksum(path: str) -> str:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return "gone"
    with open(path, "rb") as file:
        content = file.read(_READ_AT_MOST).replace(b"\r\n", b"\n")
    return f"{zlib.crc32(content):08x}"
