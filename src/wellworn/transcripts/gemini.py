"""Gemini CLI's chats: JSON Lines in which a message is written again as it grows, or once a single document."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Raw, Struct, field
from msgspec.json import Decoder

from wellworn.transcripts.exports import items
from wellworn.transcripts.lines import NULL, decode_field
from wellworn.transcripts.log import LogReader
from wellworn.transcripts.model import Cursor, Reading, message_key

_HOOK_CONTEXT = re.compile(r"<hook_context>.*?(?:</hook_context>|\Z)", re.S)
_ATTACHED = "--- Content from referenced files ---"
_EXIT_CODE = re.compile(r"^Exit Code: (-?\d{1,9})$", re.M)
_WRAPPING = re.compile(r"^(?:</?untrusted_context>\n?|Output: |Process Group PGID: .*\n?)", re.M)


class Output(Struct):
    output: str = ""
    error: str = ""


class Response(Struct):
    response: Output = field(default_factory=Output)


class Part(Struct, rename="camel"):
    text: str | None = None
    thought: bool | None = None
    function_response: Response | None = None


class Arguments(Struct):
    command: str = ""
    file_path: str = ""


class Call(Struct):
    id: str = ""
    name: str = ""
    status: str = ""
    args: Raw = NULL
    result: Raw = NULL


class Record(Struct, rename="camel"):
    """A header, a message, or a change to the header."""

    session_id: str = ""
    kind: str | None = None
    summary: str | None = None
    messages: "list[Record]" = []
    change: "Record | None" = field(default=None, name="$set")
    id: str = ""
    type: str = ""
    timestamp: str | None = None
    content: Raw = NULL
    display_content: Raw = NULL
    tool_calls: list[Call] | None = None


_arguments = Decoder(Arguments)
_parts: Decoder[str | Part | list[str | Part]] = Decoder(str | Part | list[str | Part])


class GeminiReader(LogReader[Record]):
    host = "gemini-cli"
    decoder = Decoder(Record)

    def __init__(self, path: str, cursor: Cursor) -> None:
        super().__init__(path, cursor)
        self._latest: dict[str, int] = {}
        self._drafts: set[int] = set()

    def __iter__(self) -> Iterator[Reading]:
        for reading in self._document() if self.path.endswith(".json") else super().__iter__():
            for conversation in reading.conversations:
                conversation.messages = [each for each in conversation.messages if each.key not in self._drafts]
            yield reading

    def _document(self) -> Iterator[Reading]:
        for record in filter(None, items(Path(self.path), Record)):
            self.record(record)
            if self.recorder.conversation.id:
                yield Reading([self.recorder.take()], Cursor())

    def record(self, record: Record) -> None:
        record, conversation = record.change or record, self.recorder.conversation
        if record.session_id and not conversation.id:
            self._begin(record)
        if record.summary:
            self.recorder.title(record.summary)
        for message in record.messages:
            self.record(message)
        self.recorder.at(record.timestamp)
        if record.type in ("user", "gemini"):
            self._say(record)
        for call in record.tool_calls or ():
            self._call(f"gemini {record.id} {call.id}", call)

    def _begin(self, header: Record) -> None:
        conversation, folder = self.recorder.conversation, Path(self.path).parent
        conversation.id = header.session_id
        if header.kind == "subagent" and folder.name != "chats":
            conversation.parent, folder = folder.name, folder.parent
        if (root := folder.parent / ".project_root").is_file():
            self.recorder.at(None, root.read_text(encoding="utf-8-sig", errors="replace").strip())

    def _say(self, record: Record) -> None:
        whole = _text(record.content)
        text = _HOOK_CONTEXT.sub("", whole).partition(_ATTACHED)[0].strip()
        identity = f"gemini {record.id} {record.timestamp} {text}"
        key = message_key(identity)
        if not text or text.startswith("<session_context>") or self.marks.get("said") == str(key):
            return
        self._drafts.add(self._latest.get(record.id, key))
        self._drafts.discard(key)
        self._latest[record.id], self.marks["said"] = key, str(key)
        if record.type == "gemini":
            self.recorder.reply(identity, text)
        elif self.recorder.conversation.parent:
            self.recorder.notice(identity, text)
        else:
            self._user_text(record, identity, text, whole.endswith("</hook_context>"))

    def _user_text(self, record: Record, identity: str, text: str, has_context: bool) -> None:
        # A hook that sends the agent back to work speaks as the user, unmarked. But what the user typed
        # is kept beside any prompt that the host added to, and a hook's words have none, or the last prompt's.
        typed = _HOOK_CONTEXT.sub("", _text(record.display_content)).strip()
        mark, last = str(message_key(typed)), self.marks.get("typed")
        if (mark == last and typed not in text) if typed else (last and has_context):
            self.recorder.hook_feedback(identity, text)
            return
        if typed:
            self.marks["typed"] = mark
        self.recorder.prompt(identity, typed or text)

    def _call(self, identity: str, call: Call) -> None:
        given = decode_field(call.args, _arguments, Arguments())
        self.recorder.tool_call()
        if call.status not in ("success", "error", "cancelled"):
            return
        if call.name == "run_shell_command":
            self.recorder.command(identity, call.id, given.command)
        elif call.name in ("replace", "write_file") and given.file_path:
            self.recorder.edit(identity, call.id, [given.file_path])
        else:
            return
        responses = [part.function_response.response for part in _list(call.result) if part.function_response]
        output = _WRAPPING.sub("", _HOOK_CONTEXT.sub("", "\n".join(each.output or each.error for each in responses)))
        failed = call.status == "error" or any(map(int, _EXIT_CODE.findall(output)[-1:]))
        self.recorder.result(call.id, "refused" if call.status == "cancelled" else "failed" if failed else "ok", output)


def _list(raw: Raw) -> list[Part]:
    content = "" if raw is NULL else decode_field(raw, _parts, "")
    parts = content if isinstance(content, list) else [content]
    return [Part(part) if isinstance(part, str) else part for part in parts]


def _text(raw: Raw) -> str:
    return "\n\n".join(part.text for part in _list(raw) if part.text and not part.thought)
