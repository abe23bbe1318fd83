"""Small things done to files."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

# What `write_atomically` leaves behind if it is killed.
DRAFTS = f".{'[0-9a-f]' * 12}.tmp"
_AT_FDCWD, _STATX_BTIME, _BTIME_OFFSET = -100, 0x800, 80


def stamp(path: str | os.PathLike[str]) -> str:
    """A value that changes when the file does; empty if there is no file."""
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{status.st_size}:{status.st_mtime_ns}"


def created(path: str) -> float:
    """When the file was made. For a copy that kept its dates, when it last changed."""
    status = os.stat(path)
    made = getattr(status, "st_birthtime", 0.0)
    if sys.platform == "linux":
        import ctypes
        import struct

        # Python has no statx. A file system that keeps no birth time leaves the answer zero.
        answer = ctypes.create_string_buffer(256)
        if statx := getattr(ctypes.CDLL(None), "statx", None):
            statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, answer)
        seconds, nanoseconds = struct.unpack_from("qI", answer, _BTIME_OFFSET)
        made = seconds + nanoseconds / 1e9
    return min(made or status.st_mtime, status.st_mtime)


def files_under(folder: str, endings: tuple[str, ...]) -> Iterator[str]:
    """Files at any depth with one of these endings in any letter case, outside hidden folders and packages.

    A path that is not Unicode, which no store could hold, is passed over.
    """
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "node_modules"]
        paths = (parent + os.sep + name for name in names if name.lower().endswith(endings))
        yield from (path for path in paths if path == path.encode(errors="ignore").decode())


def write_atomically(path: str | os.PathLike[str], content: bytes, mode: int = 0o600) -> None:
    """After a crash the file holds either all of the old content or all of the new."""
    draft = os.path.join(os.path.dirname(path), f".{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    finally:
        if os.path.exists(draft):
            os.remove(draft)
    flush_folder(os.path.dirname(os.path.abspath(path)))


def flush_folder(folder: str | os.PathLike[str]) -> None:
    """Until then a power cut can undo a rename or a removal in it."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError:
        return  # not every file system can, and the change itself is made
