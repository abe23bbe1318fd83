"""Codex's rollouts, in both formats.

Prose is taken from events, since response items repeat it. The paginated format has events for actions
too; the older one has them only as the model's calls.
"""

import re
import shlex

from msgspec import Raw, Struct
from msgspec.json import Decoder

from wellworn.transcripts.lines import NULL, decode_field
from wellworn.transcripts.log import LogReader
from wellworn.transcripts.recorder import patched_files

# The approval reviewer only quotes other sessions.
_LONGEST_REVIEW = 300
_LONGEST_CONTEXT = 2_000
_EXIT_CODE = re.compile(r'(?:^Process exited with code |^Exit code: |"exit_code":\s*)(-?\d{1,9})', re.M)
_STILL_RUNNING = re.compile(r"^Process running with session ID (\d+)", re.M)
_SCRIPTED_COMMAND = re.compile(r'\bcmd"?:\s*("(?:[^"\\]|\\.)*")')


class Part(Struct, gc=False):
    text: str | None = None


class Git(Struct):
    repository_url: str | None = None
    branch: str | None = None


class Item(Struct):
    """The fields of every payload that is read; each type of payload has a few of them."""

    type: str = ""
    id: str | None = None
    call_id: str = ""
    turn_id: str | None = None
    role: str | None = None
    phase: str | None = None
    message: str | None = None
    text: str | None = None
    content: Raw = NULL
    fragments: list[Part] = []
    name: str = ""
    arguments: Raw = NULL
    input: Raw = NULL
    output: Raw = NULL
    command: str | list[str] = ""
    exit_code: int | None = None
    aggregated_output: Raw = NULL
    changes: dict[str, Raw] = {}
    status: str | None = None
    success: bool | None = None
    thread_name: str | None = None
    cwd: str | None = None
    item: "Item | None" = None


class Meta(Struct):
    id: str = ""
    cwd: str | None = None
    source: Raw = NULL
    git: Git | None = None
    history_mode: str | None = None
    parent_thread_id: str | None = None
    forked_from_id: str | None = None
    subagent_history_start_ordinal: int | None = None


class Record(Struct, gc=False):
    type: str = ""
    timestamp: str | None = None
    ordinal: int | None = None
    payload: Raw = NULL


class Arguments(Struct):
    cmd: str = ""
    command: str | list[str] = ""
    session_id: int | str = ""


class Answer(Struct):
    answers: list[str] = []


class Answers(Struct):
    answers: dict[str, Answer] = {}


_item, _meta, _arguments, _answers = Decoder(Item), Decoder(Meta), Decoder(Arguments), Decoder(Answers)
_content: Decoder[str | list[Part]] = Decoder(str | list[Part])


class CodexReader(LogReader[Record]):
    host = "codex"
    decoder = Decoder(Record)

    def record(self, record: Record) -> None:
        self.recorder.at(record.timestamp)
        if record.type == "session_meta" and not self.recorder.conversation.id:
            self._begin(decode_field(record.payload, _meta, Meta()), record)
        elif record.ordinal is not None and record.ordinal < int(self.marks.get("first", 0)):
            return
        elif record.type in ("event_msg", "response_item", "turn_context"):
            item = decode_field(record.payload, _item, Item())
            # A copy in a subagent's file has a new time but its old turn.
            if item.type == "task_started" and item.turn_id:
                self.marks["turn"] = item.turn_id
            place = self.marks.get("turn") or f"{self.recorder.conversation.id}{record.timestamp}"
            if record.type == "event_msg":
                self._event(item.item or item, place)
            elif record.type == "response_item":
                self._response(item, place)
            else:
                self.recorder.at(None, item.cwd)

    def _begin(self, meta: Meta, record: Record) -> None:
        conversation, source = self.recorder.conversation, bytes(meta.source).decode(errors="replace")
        conversation.id, conversation.headless = meta.id, source == '"exec"'
        self.recorder.at(None, meta.cwd)
        if meta.git:
            conversation.in_repository = bool(meta.git.branch)
            self.recorder.learn_remote(meta.git.repository_url or "")
        if '"subagent"' in source:
            spawner = re.search(r'"parent_thread_id":\s*"([^"]+)"', source)
            conversation.parent = meta.parent_thread_id or (spawner[1] if spawner else meta.forked_from_id)
            self.marks["subagent"] = "guardian" if '"guardian"' in source else "worker"
        else:
            conversation.forked_from = meta.forked_from_id
        if meta.history_mode != "legacy" and record.ordinal is not None:
            self.marks["first"] = str(meta.subagent_history_start_ordinal or 0)

    def _event(self, item: Item, place: str) -> None:
        recorder, call = self.recorder, item.call_id or item.id or ""
        match item.type:
            case "user_message" | "UserMessage":
                self._say("user", item.message or _text(item.content), place)
            case "agent_message" | "AgentMessage" | "Plan":
                self._say("assistant", item.message or item.text or _text(item.content), place, item.phase)
            case "HookPrompt":
                recorder.hook_feedback(place + call, "\n".join(part.text or "" for part in item.fragments))
            case "CommandExecution" | "exec_command_end":
                if item.type == "CommandExecution":
                    recorder.command(place + call, call, _shell_text(item.command))
                if item.status == "declined":
                    recorder.result(call, "refused")
                elif item.exit_code is not None:
                    wanted = item.exit_code or recorder.wants_output(call)
                    output = _text(item.aggregated_output) if wanted else ""
                    recorder.result(call, "failed" if item.exit_code else "ok", output)
            case "FileChange" | "patch_apply_end":
                recorder.edit(place + call, call, list(item.changes))
                recorder.result(call, "ok" if item.success or item.status == "completed" else "failed")
            case "thread_name_updated":
                recorder.title(item.thread_name or "")

    def _say(self, role: str, text: str, place: str, phase: str | None = None) -> None:
        identity, subagent = f"{place}{role}{text}", self.marks.get("subagent")
        # Ids sort by time, so a turn older than the thread was copied from its parent.
        inherited = self.marks.get("turn", "~") < self.recorder.conversation.id
        if subagent == "guardian":
            self.recorder.notice(identity, text, role, limit=_LONGEST_REVIEW)
        elif role == "assistant":
            self.recorder.reply(identity, text, narrating=phase == "commentary")
        elif subagent and not inherited:
            self.recorder.notice(identity, text)
        else:
            self.recorder.prompt(identity, text.rpartition("## My request for Codex:")[2])

    def _response(self, item: Item, place: str) -> None:
        if item.role == "user":
            text = _text(item.content)
            if text.startswith("<hook_prompt"):
                self.recorder.turn.muted |= "wellworn-" in text
            elif re.match(r"<(?:[a-z]+_[a-z_]+|skill)>|# AGENTS\.md instructions", text):
                self.recorder.notice(f"{place}user{text}", text, limit=_LONGEST_CONTEXT)
        elif item.type in ("function_call", "custom_tool_call"):
            self.recorder.tool_call()
            if item.name == "request_user_input":
                self.marks["question"] = item.call_id
            elif "first" not in self.marks:
                self._call(item, place + item.call_id)
        elif item.call_id and item.call_id == self.marks.get("question"):
            answers = decode_field(_text(item.output), _answers, Answers()).answers
            lines = [f"{topic}: {'; '.join(answer.answers)}" for topic, answer in answers.items()]
            self.recorder.prompt(place + item.call_id, "\n".join(lines))
        elif item.type.endswith("_output") and item.call_id in self.recorder.turn.calls:
            self._output(item.call_id, _text(item.output))

    def _call(self, item: Item, identity: str) -> None:
        if item.name == "apply_patch":
            self.recorder.edit(identity, item.call_id, patched_files(_text(item.input)))
        elif item.name == "exec":
            literals = _SCRIPTED_COMMAND.findall(_text(item.input))
            self.recorder.command(identity, item.call_id, "\n".join(map(_text, literals)))
        elif item.name in ("exec_command", "shell", "shell_command", "write_stdin"):
            given = decode_field(_text(item.arguments), _arguments, Arguments())
            if item.name == "write_stdin":
                self.recorder.follow(f"process {given.session_id}", item.call_id)
            else:
                self.recorder.command(identity, item.call_id, given.cmd or _shell_text(given.command))

    def _output(self, call: str, text: str) -> None:
        header, has_run, output = text.partition("\nOutput:\n")
        if running := _STILL_RUNNING.search(header):
            self.recorder.follow(call, f"process {running[1]}")
        elif code := _EXIT_CODE.search(header):
            self.recorder.result(call, "failed" if int(code[1]) else "ok", output if has_run else text)
        elif not has_run:
            self.recorder.result(call, "refused")


def _text(raw: Raw | str) -> str:
    content = decode_field(raw, _content, "")
    return content if isinstance(content, str) else "\n".join(part.text for part in content if part.text)


def _shell_text(command: str | list[str]) -> str:
    if isinstance(command, str):
        return command
    return command[2] if len(command) == 3 and command[1] in ("-lc", "-c") else shlex.join(command)
