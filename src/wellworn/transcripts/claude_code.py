"""Claude Code's transcripts. Only the fields named here are decoded; most bytes are bookkeeping."""

import re
from pathlib import PurePath

from msgspec import Raw, Struct
from msgspec.json import Decoder

from wellworn.transcripts.lines import NULL, decode_field
from wellworn.transcripts.log import LogReader
from wellworn.transcripts.recorder import runs_wellworn

_EDITS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_TYPED_COMMAND = re.compile(r"<bash-input>(.*)</bash-input>", re.S)
_REFUSAL = re.compile(
    r"<tool_use_error>|The user doesn't want|\[Request interrupted|Permission (?:for|to) |PreToolUse:"
    r"|Claude requested permissions|This command requires approval|<wellworn-"
)


class Block(Struct, gc=False):
    type: str = ""
    text: str | None = None
    id: str = ""
    name: str = ""
    input: Raw = NULL
    tool_use_id: str = ""
    content: Raw = NULL
    is_error: bool | None = None


class Body(Struct, gc=False):
    content: str | list[Block] | None = None
    model: str | None = None


class Attachment(Struct, rename="camel", gc=False):
    type: str = ""
    prompt: Raw = NULL
    hook_event: str | None = None
    content: Raw = NULL


class Record(Struct, rename="camel", gc=False):
    type: str = ""
    uuid: str | None = None
    session_id: str | None = None
    agent_id: str | None = None
    timestamp: str | None = None
    cwd: str | None = None
    git_branch: str | None = None
    entrypoint: str | None = None
    message: Body | str | None = None
    attachment: Attachment | None = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    ai_title: str | None = None
    custom_title: str | None = None
    pr_url: str | None = None


class ToolInput(Struct, gc=False):
    command: str = ""
    file_path: str = ""
    notebook_path: str = ""
    plan: str = ""


_input = Decoder(ToolInput)
_content: Decoder[str | list[Block]] = Decoder(str | list[Block])


class ClaudeCodeReader(LogReader[Record]):
    host = "claude-code"
    decoder = Decoder(Record)

    def record(self, record: Record) -> None:
        if record.type in ("user", "assistant") and isinstance(record.message, Body):
            self._message(record, record.message)
        elif record.attachment:
            self._attachment(record, record.attachment)
        elif record.custom_title:
            self.recorder.title(record.custom_title)
            self.marks["named"] = "by the user"
        elif record.ai_title and "named" not in self.marks:
            self.recorder.title(record.ai_title)
        elif record.pr_url:
            self.recorder.learn_remote(record.pr_url.partition("/pull/")[0])

    def _enter(self, record: Record) -> None:
        recorder, conversation = self.recorder, self.recorder.conversation
        recorder.at(record.timestamp, record.cwd)
        recorder.turn.agent = (record.agent_id or "subagent") if record.is_sidechain else None
        if not conversation.id:
            conversation.id = self._session(record)
            conversation.in_repository = record.git_branch not in (None, "", "HEAD")
            conversation.headless = record.entrypoint == "sdk-cli"

    def _session(self, record: Record) -> str:
        # Some versions leave the parent's id on the records that a fork copies; the file's name is right.
        name = PurePath(self.path).stem
        named_by_id = len(name) == 36 and name.count("-") == 4
        return name if named_by_id or not record.session_id else record.session_id

    def _message(self, record: Record, body: Body) -> None:
        self._enter(record)
        text = _text(body.content)
        identity = record.uuid or f"{record.timestamp}{record.type}{text}"
        if text and record.type == "user":
            self._user_text(record, identity, text)
        elif text and body.model == "<synthetic>":
            self.recorder.notice(identity, text, role="assistant")
        elif text:
            self.recorder.reply(identity, text)
        for block in body.content if isinstance(body.content, list) else ():
            if block.type == "tool_use":
                self._call(identity + block.id, block)
            elif block.type == "tool_result":
                self._result(identity + block.tool_use_id, block)

    def _user_text(self, record: Record, identity: str, text: str) -> None:
        after_our_command = self.marks.pop("typed", None) == "ours"
        if record.is_meta and text.startswith("Stop hook feedback"):
            self.recorder.hook_feedback(identity, text)
        elif record.is_meta or record.is_compact_summary or record.is_sidechain:
            self.recorder.notice(identity, text)
        elif typed := _TYPED_COMMAND.match(text):
            self.marks["typed"] = "ours" if runs_wellworn(typed[1]) else "theirs"
            self.recorder.command(identity, identity, typed[1], role="user")
        elif not (after_our_command and text.startswith("<bash-std")):
            self.recorder.prompt(identity, text)

    def _call(self, identity: str, block: Block) -> None:
        tool = block.name.rpartition("__")[2]
        if tool in ("Bash", "PowerShell"):
            self.recorder.command(identity, block.id, decode_field(block.input, _input, ToolInput()).command)
        elif tool in _EDITS:
            given = decode_field(block.input, _input, ToolInput())
            self.recorder.edit(identity, block.id, list(filter(None, [given.file_path, given.notebook_path])))
        else:
            self.recorder.tool_call()
            if tool == "ExitPlanMode":
                self.recorder.reply(identity, decode_field(block.input, _input, ToolInput()).plan)
            elif tool == "AskUserQuestion":
                self.marks["question"] = block.id

    def _result(self, identity: str, block: Block) -> None:
        call = block.tool_use_id
        is_answer = call == self.marks.get("question")
        if not (block.is_error or is_answer or call in self.recorder.turn.calls):
            return
        wanted = block.is_error or is_answer or self.recorder.wants_output(call)
        output = _text(decode_field(block.content, _content, "")) if wanted else ""
        if not block.is_error:
            self.recorder.result(call, "ok", output)
            if is_answer:
                answers = output.partition(": ")[2].partition(". You can now continue")[0]
                self.recorder.prompt(identity, answers or output)
        elif _REFUSAL.match(output):
            self.recorder.result(call, "refused")
            self.recorder.prompt(identity, output.partition("the user said:\n")[2].partition("\n\nNote: ")[0])
        else:
            self.recorder.result(call, "failed", output)

    def _attachment(self, record: Record, attachment: Attachment) -> None:
        if attachment.type == "queued_command":
            self._enter(record)
            text = _text(decode_field(attachment.prompt, _content, ""))
            self.recorder.prompt(record.uuid or f"{record.timestamp}{text}", text)
        elif attachment.hook_event == "Stop" and b"<wellworn-" in bytes(attachment.content):
            self.recorder.turn.muted = True


def _text(content: str | list[Block] | None) -> str:
    if isinstance(content, list):
        return "\n\n".join([block.text for block in content if block.text])
    return content or ""
