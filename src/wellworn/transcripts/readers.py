"""Choosing the reader for a file."""

import os
import re
from collections.abc import Callable, Iterable

from wellworn.base.errors import WellwornError
from wellworn.transcripts.claude_code import ClaudeCodeReader
from wellworn.transcripts.codex import CodexReader
from wellworn.transcripts.lines import open_transcript
from wellworn.transcripts.model import Cursor, Reading

Reader = Callable[[str, Cursor], Iterable[Reading]]

_TIMESTAMP = re.compile(rb'"timestamp":\s*"([^"]+)"')


def reader_for(path: str) -> Reader:
    is_codex = os.path.basename(path).startswith("rollout-") or b'"session_meta"' in _head(path)[:200]
    return CodexReader if is_codex else ClaudeCodeReader


def birth(path: str) -> tuple[bytes, int, int]:
    """Sorts an original before its forks, so that it is the one to own the history they share."""
    try:
        first, status = _TIMESTAMP.search(_head(path)), os.stat(path)
    except (OSError, WellwornError):
        return b"", 0, 0  # reading it will report why
    return first[1] if first else b"", status.st_mtime_ns, status.st_size


def _head(path: str) -> bytes:
    with open_transcript(path) as file:
        return file.read(16_384)
