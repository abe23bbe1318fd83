"""Counting tool calls in a growing transcript, within a hook's time. The readers are too heavy for that."""

from __future__ import annotations

import os

import apsw

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

# A few milliseconds' worth. What lies beyond is counted the next time.
_BYTES_AT_ONCE = 4 << 20
_CODEX_HEAD = 500
# Calls that the model made, and actions that Codex reports. One scripted call can be many actions.
_CALLS_AND_ACTIONS = """
    SELECT CASE ?1 ->> 'type'
        WHEN 'assistant' THEN (
            SELECT count(*) FROM json_each(?1, '$.message.content')
            WHERE type = 'object' AND value ->> 'type' = 'tool_use' AND ?1 ->> 'isSidechain' IS NOT 1
        )
        WHEN 'response_item' THEN ifnull(?1 ->> '$.payload.type' GLOB '*_call', 0)
        ELSE 0
    END, ifnull(?1 ->> '$.payload.item.type' IN ('CommandExecution', 'FileChange', 'McpToolCall'), 0)
    WHERE json_valid(?1)"""


def count_calls(path: str, start: int, enough: int) -> tuple[int, int]:
    """The tool calls from byte `start` on, and the byte to go on from: the end, once there are `enough`."""
    db, calls, actions, offset = apsw.Connection(""), 0, 0, start
    with open(path, "rb", buffering=1 << 16) as file:
        file.seek(start)
        for line in file:
            called, acted = _in_line(db, line)
            if not (line.endswith(b"\n") or called or acted):
                break  # the host is still writing it
            calls, actions, offset = calls + called, actions + acted, offset + len(line)
            if max(calls, actions) >= enough:
                return enough, file.seek(0, os.SEEK_END)
            if offset - start > _BYTES_AT_ONCE:
                break
    return max(calls, actions), offset


def _in_line(db: apsw.Connection, line: bytes) -> tuple[int, int]:
    head = line[:_CODEX_HEAD]
    if b'_call"' in head or b'"item_completed"' in head or b'"tool_use"' in line:
        text = line.decode(errors="replace").lstrip("\0\ufeff")
        return db.execute(_CALLS_AND_ACTIONS, (text,)).fetchone() or (0, 0)
    return 0, 0


def is_codex_unattended(path: str) -> bool:
    """A conversation can be resumed either way, so its latest turn decides. Older files say only how it began."""
    with open(path, "rb") as file:
        beginning = file.readline().replace(b'": ', b'":')
        if trigger := _last_value(file, b'"turn_trigger":"'):
            return trigger == b"exec"
    return b'"source":"exec"' in beginning or b'"source":{"subagent"' in beginning


def _last_value(file: BinaryIO, key: bytes) -> bytes:
    file.seek(max(file.seek(0, os.SEEK_END) - _BYTES_AT_ONCE // 2, 0))
    tail = file.read()
    place = tail.rfind(key)
    return tail[place + len(key) : place + 100].partition(b'"')[0] if place >= 0 else b""
