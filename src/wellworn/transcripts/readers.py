"""Choosing the reader for a file, by how it begins."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from wellworn.base.errors import WellwornError
from wellworn.base.files import created
from wellworn.transcripts.claude_code import ClaudeCodeReader
from wellworn.transcripts.codex import CodexReader
from wellworn.transcripts.lines import open_transcript
from wellworn.transcripts.model import Cursor, Reading
from wellworn.transcripts.signs import HEAD, has_keys, opens_with

Reader = Callable[[str, Cursor], Iterable[Reading]]

_TIMESTAMP = re.compile(rb'"timestamp":\s*"([^"]+)"')
_CLAUDE_NAME = re.compile(r"(?:agent-[\w-]+|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\.jsonl")
_CLAUDE_RECORD = re.compile(rb'"(?:parentUuid|leafUuid|isSnapshotUpdate)":')


def reader_for(path: str, identities: tuple[str, ...] = ()) -> Reader:
    """In a host's own folder, a file that begins strangely may still have turns further on."""
    return recognise(path, identities) or (ClaudeCodeReader if path.endswith((".jsonl", ".zst")) else _pass_over)


def recognise(path: str, identities: tuple[str, ...] = ()) -> Reader | None:
    """Each reader but the first two is imported when it is needed, since most runs need none of them."""
    if is_repository(path):
        from wellworn.transcripts.commits import read_commits

        return partial(read_commits, identities=identities)
    head = _head(path)
    if reader := _by_name(path, head):
        return reader
    if head.startswith(b"SQLite format 3\0"):
        from wellworn.transcripts.opencode import read_opencode

        return read_opencode
    if has_keys(head[:400], "sessionId", "projectHash"):
        from wellworn.transcripts.gemini import GeminiReader

        return GeminiReader
    if _is_history(path, head):
        from wellworn.transcripts.history import read_history

        return read_history
    if has_keys(head.partition(b"\n")[0], "hook_event_name", "session_id"):
        return None
    if ".jsonl" in os.path.basename(path).lower() or opens_with(head, b'{"'):
        if _is_claude_code(head):
            return ClaudeCodeReader
        if has_keys(head, "session", "text"):
            from wellworn.transcripts.plain import read_plain

            return read_plain

    from wellworn.transcripts.downloads import is_export, read_export

    return partial(read_export, identities=identities) if is_export(path, head) else None


def is_repository(path: str) -> bool:
    return path.endswith(".git")


def birth(path: str) -> tuple[int, bytes, float, int]:
    """The order of reading, which starts with 0 for the transcripts of Claude Code and Codex.

    An original comes before its forks, so that it is the one to own the history they share. Prompt histories
    come last, when it is known which transcripts exist.
    """
    try:
        head, made, size = _head(path), created(path), os.path.getsize(path)
    except (OSError, WellwornError):
        return 1, b"", 0, 0  # a repository, or else reading it will report why
    first = _TIMESTAMP.search(head)
    rank = 0 if _by_name(path, head) else 2 if _is_history(path, head) else 1
    return rank, first[1] if first else b"", made, size


def _by_name(path: str, head: bytes) -> Reader | None:
    name = os.path.basename(path)
    if (name.startswith("rollout-") and ".jsonl" in name) or b'"session_meta"' in head[:200]:
        return CodexReader
    has_just_begun = b"\n" not in head and not has_keys(head, "projectHash") and not has_keys(head, "session")
    return ClaudeCodeReader if _CLAUDE_NAME.fullmatch(name) and (has_just_begun or _is_claude_code(head)) else None


def _is_claude_code(head: bytes) -> bool:
    has_signs = has_keys(head, "type", "sessionId") or _CLAUDE_RECORD.search(head)
    return bool(has_signs) and not has_keys(head[:400], "projectHash")


def _is_history(path: str, head: bytes) -> bool:
    if os.path.basename(path) == "history.jsonl" and (has_keys(head, "display") or has_keys(head, "session_id", "ts")):
        return True
    line = head.partition(b"\n")[0]
    return has_keys(line, "display", "pastedContents", "project") or has_keys(line, "session_id", "ts", "text")


def _pass_over(path: str, cursor: Cursor) -> Iterator[Reading]:
    return iter(())


def _head(path: str) -> bytes:
    with open_transcript(path) as file:
        return file.read(HEAD)
