"""The hosts' prompt histories, which outlive their transcripts and stand in for those never archived."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct, field
from msgspec.json import Decoder

from wellworn.transcripts.exports import timestamp
from wellworn.transcripts.kinds import LONGEST_PROMPT
from wellworn.transcripts.lines import read_records, resume
from wellworn.transcripts.model import UNRECORDED, Conversation, Cursor, Reading
from wellworn.transcripts.recorder import Recorder, Turn

_PASTE = re.compile(r"\[Pasted text #(\d+)[^\]]{0,40}\]")
# With so few words after it, a slash command only steers the host.
_HOST_COMMAND = re.compile(r"/[\w:-]+(?:\s+\S+){0,2}\s*")


class Paste(Struct, rename="camel"):
    content: str | None = None
    content_hash: str = ""


class Line(Struct):
    """Claude Code's fields, then Codex's."""

    display: str = ""
    pasted: dict[str, Paste] | None = field(default=None, name="pastedContents")
    timestamp: float = 0
    project: str | None = None
    claude_session: str | None = field(default=None, name="sessionId")
    text: str = ""
    ts: float = 0
    session_id: str | None = None


def read_history(path: str, cursor: Cursor) -> Iterator[Reading]:
    pastes = Path(path).with_name("paste-cache")
    for lines, after in read_records(path, resume(path, cursor), Decoder(Line)):
        recorders: dict[str, Recorder] = {}
        for line in lines:
            # Without its session, a prompt could be neither matched with a transcript nor forgotten with one.
            if session := line.claude_session or line.session_id:
                if session not in recorders:
                    host = "claude-code" if line.claude_session else "codex"
                    recorders[session] = Recorder(Conversation(session, host), Turn())
                _record(recorders[session], line, pastes)
        conversations = [taken for recorder in recorders.values() if (taken := recorder.take()).messages]
        for conversation in conversations:
            for message in conversation.messages:
                message.outcome = UNRECORDED
        yield Reading(conversations, after)


def _record(recorder: Recorder, line: Line, pastes: Path) -> None:
    typed, seconds = line.display or line.text, line.ts or line.timestamp / 1000
    identity = f"history {recorder.conversation.id} {seconds} {typed}"
    recorder.at(timestamp(seconds), line.project)
    if typed.startswith("!"):
        recorder.command(identity, identity, typed[1:], role="user")
    elif not _HOST_COMMAND.fullmatch(typed):
        pasted = dict(line.pasted or {})
        recorder.prompt(identity, _PASTE.sub(lambda mark: _pasted(pasted.pop(mark[1], None), pastes) or mark[0], typed))


def _pasted(paste: Paste | None, folder: Path) -> str | None:
    if paste and paste.content_hash.isalnum():
        with suppress(OSError):
            file = folder / f"{paste.content_hash}.txt"
            if file.stat().st_size <= LONGEST_PROMPT:
                return file.read_text(encoding="utf-8", errors="replace")
    return paste.content if paste else None
