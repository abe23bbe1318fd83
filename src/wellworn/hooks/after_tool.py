"""After a command fails: where the error was met before, and what worked."""

from __future__ import annotations

import os

from wellworn.base.shell import first_error_line, hides_exit_code, only_looks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wellworn.hooks.event import Event, Output
    from wellworn.recall.fingerprint import Line

_TRANSCRIPT_TAIL = 256 << 10
_LONGEST_COMPLAINT = 2000
_EVENTS = ("PostToolUse", "PostToolUseFailure")


def after_failure(event: Event) -> Output:
    return None if event.payload.get("is_interrupt") else _answer(event, event.text("error"), is_certain=True)


def after_call(event: Event) -> Output:
    """Claude Code comes here only after exit code 0; Codex after any, without saying which."""
    response = event.payload.get("tool_response")
    streams = [response.get("stdout"), response.get("stderr")] if isinstance(response, dict) else [response]
    output = "\n".join(stream for stream in streams if isinstance(stream, str))
    code = _exit_code(event) if event.listener.host == "codex" and output else 0
    is_marked = first_error_line(output) is not None
    if code or (is_marked and hides_exit_code(event.command)):
        return _answer(event, output, is_certain=True)
    if code == 0 or not (is_marked or len(output) < _LONGEST_COMPLAINT):
        return None
    # With no exit code to go by, what `cat` or `grep` prints is a file's text, unless it opens as `cat: …` does.
    if only_looks(event.command):
        opening, colon, _ = output.partition(":")
        return _answer(event, output, is_certain=False) if colon and len(opening.split()) == 1 else None
    return _answer(event, output, is_certain=is_marked)


def _answer(event: Event, output: str, is_certain: bool) -> Output:
    from wellworn.recall.fingerprint import telling_lines

    if event.text("tool_name") not in ("", "Bash", "PowerShell") or not (lines := telling_lines(output)):
        return None
    if not (is_certain or _was_an_error(event, lines)):
        return None
    from wellworn.recall.fixes import known_fixes, tell_fix

    hit = next(known_fixes(event.scope(), lines, event.listener.session, pasted_too=is_certain), None)
    if not hit or any(hit.id in event.activity.in_context(event.listener, name) for name in _EVENTS):
        return None
    return event.tell(tell_fix(hit), [hit])


def _was_an_error(event: Event, lines: list[Line]) -> bool:
    """Whether some error or failure entry has all the words of a line: far cheaper to ask than the ranker."""
    from wellworn.base.database import HOOK_PATIENCE_MS, column
    from wellworn.base.terms import terms
    from wellworn.recall.index import ACTION, POSITION_BITS, read_index

    every_term = (" ".join(f'"{term}"' for term in terms(" ".join(line.words))) for line in lines)
    match = " OR ".join(f"({own})" for own in every_term if own)
    query = f"""
        SELECT 1 FROM noted(?1) JOIN notes ON no = noted.rowid >> {POSITION_BITS} WHERE type = 'failure'
        UNION ALL
        SELECT 1 FROM said(?1) CROSS JOIN passages ON passages.id = said.rowid CROSS JOIN messages ON no = message
        WHERE said.rowid & {ACTION} AND kind = 'error' LIMIT 1"""
    return bool(match and column(read_index(event.home, HOOK_PATIENCE_MS), query, (match,)))


def _exit_code(event: Event) -> int | None:
    """Codex writes it to the transcript before it runs the hook, but a conversation may have no transcript."""
    path, call = event.text("transcript_path"), event.text("tool_use_id").encode()
    if not (call and os.path.isfile(path)):
        return None
    with open(path, "rb") as file:
        file.seek(max(os.path.getsize(path) - _TRANSCRIPT_TAIL, 0))
        line = next((own for own in reversed(file.readlines()) if call in own and b'"exit_code":' in own), b"")
    code = line.rpartition(b'"exit_code":')[2].lstrip(b" -")[:1]
    return int(code) if code.isdigit() else None
