"""Turning what happens in a conversation into messages, the same way for every host."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from msgspec import Struct, structs

from wellworn.base.private import without_private
from wellworn.base.repository import is_path, portable, remote_key
from wellworn.base.shell import first_error_line, hides_exit_code, invocations
from wellworn.base.text import OWN_TAG, is_pause_request
from wellworn.transcripts import kinds
from wellworn.transcripts.model import Conversation, Message, message_key

LONGEST_HARNESS = 16_000
LONGEST_COMMAND = 2_000
LONGEST_ERROR = 1_500
_OPEN_CALLS = 100

_ANSI = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)")
_CONTROLS = bytes([*range(9), *range(11, 32), 127])
_OWN_TEXT = re.compile(rf"{OWN_TAG}(\w+)>.*?(?:</wellworn-\1>|\Z)", re.S)
_OWN_COMMAND = re.compile(
    r"""(?:(?:uvx?|pipx|python[\d.]*|timeout|nice|xargs) (?:\S+ ){0,3}?)?(?:\S*/)?wellworn["']?(?: |$)"""
)
_PATCHED = re.compile(r"^\*\*\* (?:Add File|Update File|Delete File|Move to): (.+)$", re.M)
_PUSHED_TO = re.compile(r"^(?:To |origin\t)(\S+)", re.M)


class Turn(Struct, omit_defaults=True):
    """What a reader must remember between two readings of a file."""

    time: float = 0
    folder: str = ""
    agent: str | None = None
    started: bool = False
    answering: bool = False  # the user spoke last, and no tool has run since
    muted: bool = False  # the agent is replying to Wellworn, not to the user
    brief_reply: int | None = None  # a thought that a tool call would turn into narration
    calls: dict[str, list[int]] = {}
    piped: set[str] = set()
    pushes: set[str] = set()


class Recorder:
    """A reader tells it what happened; `identity` is whatever stays the same in copies of a record."""

    def __init__(self, conversation: Conversation, turn: Turn) -> None:
        self.conversation, self.turn = conversation, turn
        self._new: dict[int, Message] = {}
        self._timestamp: str | None = None

    def at(self, timestamp: str | None, folder: str | None = None) -> None:
        self._timestamp = timestamp or self._timestamp
        if folder:
            self.turn.folder = folder
            if not self.conversation.folder:
                self.conversation.folder = portable(folder)

    def prompt(self, identity: str, text: str) -> None:
        """Words in the user's role, which a host may have wrapped or written."""
        if not (text := _clean(text)):
            return
        kind, text = kinds.sort_prompt(text)
        if len(text) > kinds.LONGEST_PROMPT:
            kind = "tool_result_embedded" if self.turn.started else "harness"
            text = excerpt(text, LONGEST_HARNESS)
        if kind == "harness":
            self.notice(identity, text)
            return
        self.conversation.paused |= is_pause_request(text)
        self.turn.started, self.turn.answering, self.turn.muted = True, True, False
        self._add(identity, "user", kind, text)

    def notice(self, identity: str, text: str, role: str = "user", limit: int = LONGEST_HARNESS) -> None:
        """Words that a host or another program wrote."""
        if OWN_TAG not in text and (text := _clean(text)):
            self.turn.answering = False
            self._add(identity, role, "harness", excerpt(text, limit))

    def hook_feedback(self, identity: str, text: str) -> None:
        self.turn.muted |= OWN_TAG in text
        self.notice(identity, text)

    def reply(self, identity: str, text: str, narrating: bool = False) -> None:
        if self.turn.muted or not (text := _clean(text)):
            return
        kind = kinds.sort_reply(text, to_the_user=self.turn.answering, narrating=narrating)
        key = self._add(identity, "assistant", kind, text)
        if kind == "thought" and len(text) < kinds.LONGEST_NARRATION:
            self.turn.brief_reply = key

    def tool_call(self) -> None:
        if self.turn.muted:
            return
        if (key := self.turn.brief_reply) in self._new:
            self._new[key].kind = "procedural"
        elif key is not None:
            self.conversation.narration.append(key)
        self.turn.brief_reply, self.turn.answering = None, False

    def command(self, identity: str, call: str, text: str, role: str = "assistant") -> None:
        self.tool_call()
        if self.turn.muted or runs_wellworn(text):
            return
        if text := _clean(text):
            self._expect(call, [self._add(identity, role, "command", excerpt(text, LONGEST_COMMAND))])
            if hides_exit_code(text):
                self.turn.piped.add(call)
            if ("git push" in text or "git remote" in text) and "cd " not in text:
                self.turn.pushes.add(call)

    def edit(self, identity: str, call: str, paths: list[str]) -> None:
        self.tool_call()
        if not self.turn.muted:
            whole = [portable(path if is_path(path) else f"{self.turn.folder}/{path}") for path in paths]
            self._expect(call, [self._add(identity + path, "assistant", "edit", path) for path in whole])

    def follow(self, call: str, as_call: str) -> None:
        """The outcome of `call` will arrive under another name."""
        if keys := self._close(call):
            self._expect(as_call, keys)

    def wants_output(self, call: str) -> bool:
        """Whether the output of a call that exited 0 is worth decoding."""
        return call in self.turn.piped or call in self.turn.pushes

    def result(self, call: str, outcome: str, output: str = "") -> None:
        if call in self.turn.pushes and (pushed := _PUSHED_TO.search(output, 0, 4000)):
            self.learn_remote(pushed[1])
        # A pipe hides a command's exit code, so its output has to tell.
        if call in self.turn.piped and outcome == "ok" and first_error_line(output) is not None:
            outcome = "failed"
        keys = self._close(call)
        for key in keys:
            if key in self._new:
                self._new[key].outcome = outcome
            else:
                self.conversation.outcomes[key] = outcome
        if keys and outcome == "failed" and (output := _clean(output)):
            error = self._add(f"error of {keys[0]}", "tool", "error", _error_excerpt(output))
            self._new[error].cause = keys[0]

    def title(self, text: str) -> None:
        self.conversation.title = _clean(text) or None

    def learn_remote(self, url: str) -> None:
        if not self.conversation.remote and portable(self.turn.folder) == self.conversation.folder:
            self.conversation.remote = remote_key(url)

    def take(self) -> Conversation:
        """What has been recorded so far. Only facts about the session stay behind."""
        self._settle_time()
        taken = structs.replace(self.conversation, messages=list(self._new.values()))
        self.conversation = structs.replace(taken, title=None, messages=[], outcomes={}, narration=[])
        self._new = {}
        return taken

    def _expect(self, call: str, keys: list[int]) -> None:
        self.turn.calls[call] = keys
        if len(self.turn.calls) > _OPEN_CALLS:
            self._close(next(iter(self.turn.calls)))

    def _close(self, call: str) -> list[int]:
        self.turn.piped.discard(call)
        self.turn.pushes.discard(call)
        return self.turn.calls.pop(call, [])

    def _add(self, identity: str, role: str, kind: str, text: str) -> int:
        self._settle_time()
        key, turn = message_key(identity), self.turn
        if key not in self._new:
            self._new[key] = Message(key, turn.time, role, kind, text, turn.folder, turn.agent)
        turn.brief_reply = None
        return key

    def _settle_time(self) -> None:
        if self._timestamp:
            with suppress(ValueError, OverflowError):  # such a record takes the time of the one before
                moment = datetime.fromisoformat(self._timestamp)
                self.turn.time = max((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp(), 0)
            self._timestamp = None


def runs_wellworn(command: str) -> bool:
    return "wellworn" in command and any(map(_OWN_COMMAND.match, invocations(command)))


def patched_files(patch: str) -> list[str]:
    """The paths in a call of `apply_patch`."""
    return _PATCHED.findall(patch)


def excerpt(text: str, limit: int) -> str:
    """The start and the end. Cuts fall between words, since half a secret would escape redaction."""
    if len(text) <= limit:
        return text
    head, tail = text[: limit * 2 // 3], text[-limit // 3 :]
    head = head[: max(head.rfind("\n"), head.rfind(" "), 0)]
    tail = tail.partition("\n")[2] or "".join(tail.split(" ", 8)[8:])
    return f"{head}\n[… {len(text) - len(head) - len(tail):,} characters left out …]\n{tail}"


def _error_excerpt(output: str) -> str:
    """A long log often names its first error in the middle."""
    if len(output) > LONGEST_ERROR and (first := first_error_line(output) or 0) > LONGEST_ERROR // 3:
        output = output[first:]
    return excerpt(output, LONGEST_ERROR)


def _clean(text: str) -> str:
    if OWN_TAG in text:
        text = _OWN_TEXT.sub("", text)
    if "\x1b" in text:
        text = _ANSI.sub("", text)
    return without_private(text.encode(errors="replace").translate(None, _CONTROLS).decode()).strip()
