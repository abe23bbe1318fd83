"""OpenCode's database. Its rows change in place, so a session that has changed is read again from its start."""

import os
import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import apsw
import msgspec
from msgspec import Raw, Struct, field
from msgspec.json import Decoder

from wellworn.base.errors import WellwornError
from wellworn.transcripts.exports import timestamp
from wellworn.transcripts.lines import LONGEST_LINE, NULL, decode_field
from wellworn.transcripts.model import Conversation, Cursor, Reading
from wellworn.transcripts.recorder import Recorder, Turn, patched_files

_SESSIONS_A_READING = 50
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"', re.S)
_REFUSAL = re.compile(r"(?:Error: )?(?:The user (?:rejected|has specified a rule)|Tool execution aborted)")
_SESSIONS = """
    SELECT id, parent_id, directory, title, time_updated + ifnull(changes, 0) FROM session LEFT JOIN (
        SELECT session_id, sum(time_updated) AS changes FROM (
            SELECT session_id, time_updated FROM message UNION ALL SELECT session_id, time_updated FROM part
        ) GROUP BY 1
    ) ON session_id = id ORDER BY time_created, id"""
_PARTS = """
    SELECT message.time_created, CAST(message.data AS BLOB), CAST(part.data AS BLOB)
    FROM part JOIN message ON message.id = message_id
    WHERE part.session_id = ? AND octet_length(part.data) <= ? ORDER BY message.time_created, message.id, part.id"""


class Times(Struct):
    created: float | None = None
    completed: float | None = None
    start: float | None = None
    end: float | None = None


class Post(Struct):
    role: str = ""
    time: Times = field(default_factory=Times)
    summary: Raw = NULL


class Input(Struct, rename="camel"):
    command: str = ""
    file_path: str = ""
    patch_text: str = ""


class Ending(Struct):
    exit: int | None = None


class State(Struct):
    status: str = ""
    input: Raw = NULL
    metadata: Raw = NULL
    output: str = ""
    error: str = ""


class Part(Struct):
    type: str = ""
    text: str = ""
    synthetic: bool | None = None
    ignored: bool | None = None
    time: Times | None = None
    tool: str = ""
    call: str = field(default="", name="callID")
    state: State | None = None


_post, _part, _input, _ending = Decoder(Post), Decoder(Part), Decoder(Input), Decoder(Ending)


def read_opencode(path: str, cursor: Cursor) -> Iterator[Reading]:
    versions = msgspec.json.decode(cursor.state or b"{}", type=dict[str, int])
    # With no log beside it the file is the whole store, and opening it otherwise would leave one there.
    address = f"{Path(path).as_uri()}?mode=ro&immutable={int(not os.path.exists(path + '-wal'))}"
    try:
        with closing(apsw.Connection(address, flags=apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI)) as db:
            db.set_busy_timeout(1000)
            changed = [row for row in db.execute(_SESSIONS) if versions.get(row[0]) != row[4]]
            for start in range(0, len(changed), _SESSIONS_A_READING):
                conversations = []
                for session, parent, folder, title, version in changed[start : start + _SESSIONS_A_READING]:
                    conversation = Conversation(session, "opencode", parent=parent)
                    conversations.append(_read_session(db, conversation, folder, title or ""))
                    versions[session] = version
                yield Reading(conversations, Cursor(state=msgspec.json.encode(versions)))
    except apsw.Error as error:
        raise WellwornError(f"it is not a database of OpenCode's that this version knows ({error}).") from None


def _read_session(db: apsw.Connection, conversation: Conversation, folder: str, title: str) -> Conversation:
    recorder = Recorder(conversation, Turn())
    if not title.startswith(("New session - ", "Child session - ")):
        recorder.title(title)
    for created, post_data, part_data in db.execute(_PARTS, (conversation.id, LONGEST_LINE)):
        post, part = decode_field(Raw(post_data), _post, Post()), decode_field(Raw(part_data), _part, Part())
        # A fork gives its copies new ids, and keeps their times.
        created = post.time.created or created
        recorder.at(timestamp(created / 1000), folder)
        if part.state:
            _call(recorder, f"opencode {created} {part.call}", part, part.state)
        elif part.type == "text" and not (part.synthetic or part.ignored):
            _say(recorder, f"opencode {created} {post.role} {part.text}", post, part)
    taken = recorder.take()
    # An earlier reading may have stored these before the call that they announce.
    taken.narration = [message.key for message in taken.messages if message.kind == "procedural"]
    return taken


def _say(recorder: Recorder, identity: str, post: Post, part: Part) -> None:
    if post.role == "user" and recorder.conversation.parent:
        recorder.notice(identity, part.text)
    elif post.role == "user":
        quoted = _QUOTED.fullmatch(part.text)  # as `opencode run` stores its argument
        recorder.prompt(identity, quoted[1].replace('\\"', '"') if quoted else part.text)
    elif part.time and not (part.time.end or post.time.completed):
        return  # still being written
    elif bytes(post.summary) == b"true":
        recorder.notice(identity, part.text, role="assistant")
    else:
        recorder.reply(identity, part.text)


def _call(recorder: Recorder, identity: str, part: Part, state: State) -> None:
    recorder.tool_call()
    if state.status not in ("completed", "error"):
        return
    given = decode_field(state.input, _input, Input())
    if part.tool == "bash":
        recorder.command(identity, part.call, given.command)
    elif part.tool in ("edit", "multiedit", "write", "patch", "apply_patch"):
        recorder.edit(identity, part.call, [given.file_path] if given.file_path else patched_files(given.patch_text))
    if state.status == "error":
        recorder.result(part.call, "refused" if _REFUSAL.match(state.error) else "failed", state.error)
    else:
        failed = decode_field(state.metadata, _ending, Ending()).exit
        recorder.result(part.call, "failed" if failed else "ok", state.output)
