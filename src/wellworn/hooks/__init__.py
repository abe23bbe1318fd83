"""The hosts' hooks. Whatever goes wrong, a hook exits 0 and says nothing.

Each event imports only what it needs, and nothing here imports `re`, `json`, `typing` or `pathlib`.
"""

from __future__ import annotations

import os
import sys

# Each event's handler, as a module of this package and a function in it.
_HANDLERS = {
    "SessionStart": ("lifecycle", "start_session"),
    "SubagentStart": ("lifecycle", "start_subagent"),
    "PreCompact": ("lifecycle", "compact"),
    "PostCompact": ("lifecycle", "compact"),
    "Stop": ("lifecycle", "stop"),
    "SessionEnd": ("lifecycle", "end_session"),
    "UserPromptSubmit": ("prompt", "submit_prompt"),
    "PreToolUse": ("before_tool", "check_call"),
    "PostToolUse": ("after_tool", "after_call"),
    "PostToolUseFailure": ("after_tool", "after_failure"),
}


def run(arguments: list[str]) -> None:
    name = "unreadable"
    try:
        from wellworn.base import jsontext
        from wellworn.base.database import HOOK_PATIENCE_MS
        from wellworn.base.patience import limit_waiting
        from wellworn.hooks.event import Event

        limit_waiting(HOOK_PATIENCE_MS)
        event = Event.read(sys.stdin.buffer.read(), arguments)
        if event and event.name in _HANDLERS and not os.environ.get("WELLWORN_IN_MODEL_CALL"):
            name = event.name
            module, handler = _HANDLERS[name]
            if output := getattr(__import__(f"{__name__}.{module}", fromlist=[handler]), handler)(event):
                sys.stdout.buffer.write(jsontext.dumps(output).encode())
                sys.stdout.buffer.flush()
    except BaseException as error:
        _note_failure(name, error)
    # The work is committed, and tearing the interpreter down would only keep the user waiting.
    os._exit(0)


def _note_failure(event: str, error: BaseException) -> None:
    try:
        from wellworn.hooks.event import note_failure

        note_failure(event, error)
    except BaseException:
        return
