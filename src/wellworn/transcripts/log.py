"""What the readers of append-only transcripts have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar, Generic, TypeVar

import msgspec

from wellworn.transcripts.lines import read_records, resume
from wellworn.transcripts.model import Conversation, Cursor, Reading
from wellworn.transcripts.recorder import Recorder, Turn

R = TypeVar("R")


class _State(msgspec.Struct):
    conversation: Conversation
    turn: Turn
    marks: dict[str, str]


class LogReader(ABC, Generic[R]):
    """Reads one file, one record at a time. `marks` are a subclass's notes, kept between readings."""

    host: ClassVar[str]
    decoder: msgspec.json.Decoder[R]

    def __init__(self, path: str, cursor: Cursor) -> None:
        self.path = path
        self._cursor = resume(path, cursor) if cursor.offset else cursor
        if self._cursor.state:
            state = msgspec.json.decode(self._cursor.state, type=_State)
        else:
            state = _State(Conversation("", self.host), Turn(), {})
        self.recorder, self.marks = Recorder(state.conversation, state.turn), state.marks

    @abstractmethod
    def record(self, record: R) -> None:
        """Tell the recorder what this record says."""

    def __iter__(self) -> Iterator[Reading]:
        cursor = None
        for records, cursor in read_records(self.path, self._cursor, self.decoder):  # noqa: B007 (the last is kept)
            for record in records:
                self.record(record)
        if cursor:
            conversation = self.recorder.take()
            cursor.state = msgspec.json.encode(_State(self.recorder.conversation, self.recorder.turn, self.marks))
            yield Reading([conversation] if conversation.id else [], cursor)
