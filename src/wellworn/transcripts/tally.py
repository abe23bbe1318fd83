"""Counting tool calls in a growing transcript, within a hook's time. The readers are too heavy for that."""

from __future__ import annotations

import os

import apsw

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

# A few milliseconds' worth. What lies beyond is counted the next time.
_BYTES_AT_ONCE = 4 << 20
_BLOCK = 1 << 16
_SIGNS = (b'"tool_use"', b'_call"', b'"item_completed"')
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
    with open(path, "rb") as file:
        file.seek(start)
        while offset - start < _BYTES_AT_ONCE and (block := file.read(_BLOCK) + file.readline()):
            whole = block.rfind(b"\n") + 1  # the host may still be writing what follows
            for begin, end in _likely_lines(block):
                line = block[begin:end].decode(errors="replace").lstrip("\0\ufeff")
                if found := db.execute(_CALLS_AND_ACTIONS, (line,)).fetchone():
                    calls, actions, whole = calls + found[0], actions + found[1], max(whole, end)
                if max(calls, actions) >= enough:
                    return enough, file.seek(0, os.SEEK_END)
            offset += whole
            if whole < len(block):
                break
    return max(calls, actions), offset


def _likely_lines(block: bytes) -> set[tuple[int, int]]:
    """Where they begin and end. Searching the block is many times faster than a look at each line."""
    lines = set()
    for sign in _SIGNS:
        end = 0
        while (place := block.find(sign, end)) >= 0:
            end = block.find(b"\n", place) + 1 or len(block)
            lines.add((block.rfind(b"\n", 0, place) + 1, end))
    return lines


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
