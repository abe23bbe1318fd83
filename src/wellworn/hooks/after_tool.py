"""After a command fails: where the error was met before, and what worked."""

from __future__ import annotations

import os

from wellworn.base.shell import first_error_line, hides_exit_code

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wellworn.hooks.event import Event, Output

_TRANSCRIPT_TAIL = 256 << 10


def after_failure(event: Event) -> Output:
    return None if event.payload.get("is_interrupt") else _answer(event, event.text("error"), is_certain=True)


def after_call(event: Event) -> Output:
    """Claude Code comes here only after exit code 0; Codex after any, without saying which."""
    response = event.payload.get("tool_response")
    streams = [response.get("stdout"), response.get("stderr")] if isinstance(response, dict) else [response]
    output = "\n".join(stream for stream in streams if isinstance(stream, str))
    code = _exit_code(event) if event.listener.host == "codex" and output else 0
    if code:
        return _answer(event, output, is_certain=True)
    is_marked = first_error_line(output) is not None
    # With no exit code to go by, a few lines in the usual form of a complaint may be one.
    may_be_complaint = code is None and len(output) < 2000 and ": " in output
    if (is_marked and (code is None or hides_exit_code(event.command))) or may_be_complaint:
        return _answer(event, output, is_certain=is_marked)
    return None


def _answer(event: Event, output: str, is_certain: bool) -> Output:
    from wellworn.recall.fingerprint import telling_lines

    if event.text("tool_name") not in ("", "Bash", "PowerShell") or not (lines := telling_lines(output)):
        return None
    from wellworn.recall.fixes import known_fixes, tell_fix

    hit = next(known_fixes(event.scope(), lines, event.listener.session, pasted_too=is_certain), None)
    if not hit or hit.id in event.activity.in_context(event.listener, event.name):
        return None
    return event.tell(tell_fix(hit), [hit])


def _exit_code(event: Event) -> int | None:
    """From Codex's transcript, if the call's end has been written there yet."""
    path, call = event.text("transcript_path"), event.text("tool_use_id").encode()
    if not (call and os.path.isfile(path)):
        return None
    with open(path, "rb") as file:
        file.seek(max(os.path.getsize(path) - _TRANSCRIPT_TAIL, 0))
        lines = [line for line in file.read().splitlines() if call in line and b'"exit_code":' in line]
    code = lines[-1].rpartition(b'"exit_code":')[2].lstrip(b" -")[:1] if lines else b""
    return int(code) if code.isdigit() else None
