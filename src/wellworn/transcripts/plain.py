"""A plain form of JSON Lines, a message a line, for whatever has no reader of its own."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.json import Decoder

from wellworn.base.errors import NotFoundError
from wellworn.transcripts.exports import timestamp
from wellworn.transcripts.lines import read_records, resume
from wellworn.transcripts.model import Conversation, Cursor, Reading
from wellworn.transcripts.recorder import Recorder, Turn

Name = Annotated[str, Meta(pattern=r"\A[^\x00-\x1f<>]{1,200}\Z")]


class Line(Struct):
    session: Name | int
    time: str | float
    text: str
    role: Literal["user", "assistant"] = "user"
    id: str | int | None = None
    host: Name = "other"
    folder: str | None = None
    title: str | None = None

    def __post_init__(self) -> None:
        written = self.time if isinstance(self.time, str) else timestamp(self.time)
        self.time = datetime.fromisoformat(written or "").isoformat()


def read_plain(path: str, cursor: Cursor) -> Iterator[Reading]:
    cursor = resume(path, cursor)
    folders = msgspec.json.decode(cursor.state or b"{}", type=dict[str, str])
    for lines, after in read_records(path, cursor, Decoder(Line)):
        recorders: dict[str, Recorder] = {}
        for line in lines:
            if (session := str(line.session)) not in recorders:
                recorders[session] = Recorder(Conversation(session, line.host), Turn())
            folders[session] = line.folder or folders.get(session, "")
            _record(recorders[session], line, folders[session])
        if folders:
            after.state = msgspec.json.encode(folders)
            yield Reading([recorder.take() for recorder in recorders.values()], after)
    if not folders:
        raise NotFoundError(
            'no line has the form {"session": "a1", "time": "2026-03-01T09:00:00Z", "role": "user", "text": "…"}.'
        )


def _record(recorder: Recorder, line: Line, folder: str) -> None:
    recorder.at(str(line.time), folder)
    if line.title:
        recorder.title(line.title)
    identity = f"plain {line.session} {(line.time, line.role, line.text) if line.id is None else line.id}"
    if line.role == "user":
        recorder.prompt(identity, line.text)
    else:
        recorder.turn.answering = True  # this form has no tool calls for a reply to narrate
        recorder.reply(identity, line.text)
