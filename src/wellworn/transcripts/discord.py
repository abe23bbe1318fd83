"""Discord's data package, which holds only what its owner wrote: a file a channel, as JSON or once as CSV."""

import csv
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import repeat
from typing import cast

import msgspec
from msgspec import Struct

from wellworn.base.errors import WellwornError
from wellworn.transcripts.exports import File, Remark, by_day, items, open_text
from wellworn.transcripts.model import Conversation


class Post(Struct, rename={"id": "ID", "time": "Timestamp", "text": "Contents"}):
    id: int | str
    time: datetime
    text: str | None = None


class Guild(Struct):
    name: str | None = None


class Channel(Struct):
    name: str | None = None
    guild: Guild | None = None


def read_discord(file: File, identities: tuple[str, ...]) -> Iterator[Conversation | None]:
    unreadable = 0

    def remarks() -> Iterator[Remark]:
        nonlocal unreadable
        for post in _rows(file) if file.name.lower().endswith(".csv") else items(file, Post):
            if post:
                time = post.time.replace(tzinfo=post.time.tzinfo or UTC).timestamp()
                yield Remark(time, f"discord {post.id}", post.text or "")
            unreadable += not post

    # Older packages name a channel's folder without the `c`.
    yield from by_day(Conversation(_folder(file).name.removeprefix("c"), "discord", title=_title(file)), remarks())
    yield from repeat(None, unreadable)


def _rows(file: File) -> Iterator[Post | None]:
    with open_text(file) as stream:
        try:
            for row in csv.DictReader(iter(lambda: stream.readline(csv.field_size_limit() + 1), ""), restkey="rest"):
                try:
                    yield msgspec.convert(row, Post)
                except msgspec.ValidationError:
                    yield None
        except csv.Error as error:
            raise WellwornError(f"{file.name} is not the CSV that Discord writes: {error}.") from None


def _folder(file: File) -> File:
    return cast(File, file.parent)


def _title(file: File) -> str:
    about = _folder(file) / "channel.json"
    channel = next(items(about, Channel), None) if about.exists() else None
    if not channel or not channel.name:
        return "Direct messages" if channel and not channel.guild else "Discord"
    return f"#{channel.name} in {channel.guild.name}" if channel.guild else channel.name
