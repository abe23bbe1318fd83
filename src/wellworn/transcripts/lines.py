"""Reading the new records of a JSON Lines file that is still being written."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, TypeVar

import msgspec
from msgspec.json import Decoder

from wellworn.base.errors import WellwornError
from wellworn.transcripts.model import Cursor

LONGEST_LINE = 32 << 20
# The default of a field that is left undecoded.
NULL = msgspec.Raw(b"null")
# Small enough to stay in the processor's cache between reading and decoding.
_BLOCK = 120 << 10
_CHECKED = 256
_UNREADABLE = (ValueError, msgspec.DecodeError, RecursionError)

T = TypeVar("T")


@contextmanager
def open_transcript(path: str) -> Iterator[BinaryIO]:
    with open(path, "rb") as file:
        if not path.endswith(".zst"):
            yield file
            return

        import zstandard

        try:
            yield zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
        except zstandard.ZstdError as error:
            raise WellwornError(str(error)) from None


def resume(path: str, cursor: Cursor) -> Cursor:
    """The cursor, unless the bytes before it have changed: then the file is read again."""
    with open_transcript(path) as file:
        file.seek(max(cursor.offset - _CHECKED, 0))
        intact = zlib.crc32(file.read(min(cursor.offset, _CHECKED))) == cursor.check
    return cursor if intact else Cursor()


def read_records(path: str, cursor: Cursor, decoder: Decoder[T]) -> Iterator[tuple[list[T], Cursor]]:
    """Blocks of records, each with the cursor after it. Half a last line is left for next time."""
    offset, skipped, pending, oversize = cursor.offset, cursor.skipped, b"", False
    with open_transcript(path) as file:
        file.seek(max(offset - _CHECKED, 0))
        recent = file.read(min(offset, _CHECKED))
        # Reads double along a long line, so that joining them is not quadratic, but not past the limit.
        while block := file.read(max(_BLOCK, min(len(pending), LONGEST_LINE - len(pending)))):
            block = pending + block
            start = block.find(b"\n") + 1 if oversize else 0
            end = block.rfind(b"\n") + 1
            if not end and (oversize or len(block) > LONGEST_LINE):
                offset, pending, oversize = offset + len(block), b"", True
                recent = (recent + block[-_CHECKED:])[-_CHECKED:]
                continue
            pending = block[end:]
            if end:
                records, bad = _decode_block(memoryview(block)[start:end], decoder)
                offset, skipped, oversize = offset + end, skipped + bad + oversize, False
                recent = (recent + block[max(end - _CHECKED, 0) : end])[-_CHECKED:]
                yield records, Cursor(offset, zlib.crc32(recent), skipped)
    records, whole = _salvage(pending, decoder)
    if records and whole:
        yield records, Cursor(offset + len(pending), zlib.crc32((recent + pending)[-_CHECKED:]), skipped)


def decode_field(raw: msgspec.Raw | str, decoder: Decoder[T], default: T) -> T:
    """A field left undecoded until it was needed; `default` if it has another shape."""
    with suppress(*_UNREADABLE):
        return decoder.decode(raw)
    records, _ = _salvage(raw.encode() if isinstance(raw, str) else bytes(raw), decoder)
    return records[0] if records else default


def _decode_block(block: memoryview, decoder: Decoder[T]) -> tuple[list[T], int]:
    with suppress(*_UNREADABLE):
        return decoder.decode_lines(block), 0
    records, bad = [], 0
    for line in bytes(block).split(b"\n"):
        try:
            records.append(decoder.decode(line))
        except _UNREADABLE:
            salvaged, whole = _salvage(line, decoder)
            records += salvaged
            bad += not whole
    return records, bad


def _salvage(line: bytes, decoder: Decoder[T]) -> tuple[list[T], bool]:
    """The records of a line that the strict decoder refused, and whether they were all of it."""
    text = line.decode("utf-8-sig", errors="replace")
    lenient = json.JSONDecoder(strict=False)
    records = []
    try:
        while text := text.lstrip("\0 \t\r"):
            value, end = lenient.raw_decode(text)
            records.append(decoder.decode(json.dumps(value, ensure_ascii=False).encode(errors="replace")))
            text = text[end:]
    except _UNREADABLE:
        return records, False
    return records, True
