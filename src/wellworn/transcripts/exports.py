"""What the readers of exports have in common. An export is read whole, but never held whole."""

import io
import json
import re
import uuid
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec import structs
from msgspec.json import Decoder

from wellworn.base.dates import local_day
from wellworn.base.errors import WellwornError
from wellworn.transcripts.lines import LONGEST_LINE, decode_field
from wellworn.transcripts.model import Conversation
from wellworn.transcripts.recorder import Recorder, Turn

MOST_VALUES = 3_000_000
_MOST_STRANGERS = 10_000
_BLOCK = 1 << 20
_BETWEEN = re.compile(r"[\s,\]]*(?:\[[\s,\]]*)?")

T = TypeVar("T")
File = Path | zipfile.Path
# Given a file and the user's identities. None stands for a record that could not be understood.
ExportReader = Callable[[File, tuple[str, ...]], Iterable[Conversation | None]]


class Remark(NamedTuple):
    """Something that the user wrote outside any conversation with an agent."""

    time: float
    identity: str
    text: str


def open_text(file: File) -> io.TextIOWrapper:
    return io.TextIOWrapper(file.open("rb"), encoding="utf-8-sig", errors="replace", newline="")


def items(file: File, shape: type[T]) -> Iterator[T | None]:
    """The objects in a file of JSON, whether in arrays or bare, one at a time; None for one of another shape."""
    decoder: Decoder[T | None] = Decoder(shape)
    scanner, text, at, strangers = json.JSONDecoder(strict=False), "", 0, 0
    with open_text(file) as stream:
        while True:
            start = at
            at = between.end() if (between := _BETWEEN.match(text, at)) else at
            try:
                end = scanner.raw_decode(text, at)[1]
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") or error.pos > len(text) - 12
                more = stream.read(min(max(len(text) - at, _BLOCK), 4 * _BLOCK)) if is_cut else ""
                if at == len(text) and not more:
                    return
                if not more:
                    raise WellwornError(f"{file.name} is cut short or is not JSON. Export it again.") from None
                text, at = _bounded(text[start if at < len(text) else at :], more, file), 0
            except (RecursionError, ValueError):
                raise WellwornError(f"{file.name} has JSON nested too deeply, or a number too long.") from None
            else:
                item, at = decode_field(text[at:end], decoder, None), end
                if (strangers := 0 if item else strangers + 1) > _MOST_STRANGERS:
                    raise WellwornError(f"{file.name} has {_MOST_STRANGERS:,} records in a row of an unknown shape.")
                yield item


def _bounded(unfinished: str, more: str, file: File) -> str:
    text = unfinished + more
    if len(unfinished) > LONGEST_LINE or sum(map(text.count, ",[{")) > MOST_VALUES:
        raise WellwornError(f"{file.name} has one record of over {LONGEST_LINE >> 20} MB or {MOST_VALUES:,} values.")
    return text


def timestamp(seconds: float | None) -> str | None:
    """As the recorder takes it; None for a time that is missing or impossible."""
    with suppress(ValueError, OverflowError, OSError):
        return datetime.fromtimestamp(seconds, UTC).isoformat() if seconds else None
    return None


def session_named(name: str) -> str:
    """An id for what has none of its own, the same at every reading and on every machine."""
    return str(uuid.uuid5(uuid.NAMESPACE_URL, name.encode(errors="replace").decode()))


def by_day(place: Conversation, remarks: Iterable[Remark]) -> Iterator[Conversation]:
    """A session like `place` for each local day."""
    for some in _handfuls(remarks):
        for day, own in groupby(sorted(some, key=lambda remark: remark.time), lambda remark: local_day(remark.time)):
            session = session_named(f"{place.host} {place.id} {day}")
            recorder = Recorder(structs.replace(place, id=session), Turn(folder=place.folder))
            recorder.title(place.title or "")
            for remark in own:
                recorder.at(timestamp(remark.time))
                recorder.prompt(remark.identity, remark.text)
            yield recorder.take()


def _handfuls(remarks: Iterable[Remark]) -> Iterator[list[Remark]]:
    some, size = [], 0
    for remark in remarks:
        if timestamp(remark.time):
            some.append(remark)
        size += len(remark.text) + 100
        if size > 4 * _BLOCK:
            yield some
            some, size = [], 0
    yield some
