"""Looking through an export's zip, and the zips inside it, within limits."""

import io
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from wellworn.base.errors import WellwornError

DEEPEST = 3
MOST_FILES = 200_000
# Exports shrink about tenfold. Only what is read counts, so pictures and analytics take no room.
GREATEST_EXPANSION = 200
ALWAYS_ALLOWED = 64 << 20
_LARGEST_LISTING = 32 << 20
_ADVICE = "If you trust it, unpack it and name the folder."


class _Zipped(io.BufferedReader):
    """`zipfile` takes in a zip's whole listing with one read."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > _LARGEST_LISTING:
            raise WellwornError(f"it holds more than {MOST_FILES:,} files. {_ADVICE}")
        return super().read(size)


class Zip:
    def __init__(self, path: str) -> None:
        self._path, self._files = path, 0
        self._room = max(os.path.getsize(path) * GREATEST_EXPANSION, ALWAYS_ALLOWED)

    def __iter__(self) -> Iterator[zipfile.Path]:
        """Its files at every depth, each readable until the next is asked for."""
        with io.FileIO(self._path) as file:
            yield from self._members(file, 1)

    def allow(self, member: zipfile.Path) -> None:
        """Call before reading a file whole. `zipfile` yields no more than the size that is declared."""
        self._room -= member.root.getinfo(member.at).file_size
        if self._room < 0:
            raise WellwornError(f"it expands to more than {GREATEST_EXPANSION} times its size. {_ADVICE}")

    def _members(self, file: io.RawIOBase, depth: int) -> Iterator[zipfile.Path]:
        if depth > DEEPEST:
            raise WellwornError(f"it has zips nested more than {DEEPEST} deep. {_ADVICE}")
        with zipfile.ZipFile(_Zipped(file)) as archive:
            self._files += len(archive.filelist)
            if self._files > MOST_FILES:
                raise WellwornError(f"it holds more than {MOST_FILES:,} files. {_ADVICE}")
            root = zipfile.Path(archive)
            for info in archive.filelist:
                if not info.filename.lower().endswith((".json", ".csv", ".zip")) or "__MACOSX/" in info.filename:
                    continue
                # Other methods are expanded without a bound.
                if info.flag_bits & 1 or info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise WellwornError(f"it is encrypted, or compressed in an unusual way. {_ADVICE}")
                member = zipfile.Path(root.root, info.filename)
                if not info.filename.lower().endswith(".zip"):
                    yield member
                    continue
                self.allow(member)
                # A zip is read from its end, and seeking in a compressed stream starts it again each time.
                with archive.open(info) as inner, tempfile.TemporaryFile() as copy:
                    shutil.copyfileobj(inner, copy)
                    copy.flush()
                    yield from self._members(io.FileIO(copy.fileno(), closefd=False), depth + 1)


@contextmanager
def damage_explained() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError) as error:
        raise WellwornError(f"it is not a sound zip ({error}). Download it again.") from None
