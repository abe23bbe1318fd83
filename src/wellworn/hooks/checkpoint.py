"""Asking the agent that did the work, now and then, whether any of it is worth keeping."""

from __future__ import annotations

import os

from wellworn.journal.checkpoints import Checkpoints
from wellworn.transcripts.tally import is_codex_unattended

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wellworn.hooks.event import Event, Output


def checkpoint(event: Event) -> Output:
    session, transcript = event.listener.session, event.text("transcript_path")
    every = event.home.config.checkpoint_every
    if not (every and session and os.path.isfile(transcript)) or session in event.activity.paused():
        return None
    checkpoints = Checkpoints(event.home, event.activity, session, transcript)
    if event.payload.get("stop_hook_active"):
        checkpoints.take_answer(event.text("last_assistant_message"), event.agent)
        return None
    # In a headless run, the answer to a checkpoint would replace the run's result.
    if not checkpoints.is_due(every) or _is_headless(event, transcript) or _is_excluded(event):
        return None

    request = _request(transcript)
    event.log(request, [])
    checkpoints.note_request()
    if event.listener.host == "codex":
        return {"decision": "block", "reason": request}
    # Claude Code would show a block to the user as a problem.
    return {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": request}}


def _request(transcript: str) -> str:
    from wellworn.journal.prompting import prompt
    from wellworn.recall.wording import defuse, frame

    return frame("checkpoint", prompt("checkpoint").format(transcript=defuse(transcript)), [])


def _is_headless(event: Event, transcript: str) -> bool:
    if event.listener.host == "codex":
        return is_codex_unattended(transcript)
    if attended := os.environ.get("CLAUDE_CODE_SESSION_ATTENDED"):
        return attended == "0"
    return os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")


def _is_excluded(event: Event) -> bool:
    if not (patterns := event.home.config.exclude):
        return False
    from wellworn.archive.projects import is_listed
    from wellworn.base.repository import find_root, identify, portable

    names = (portable(event.folder), find_root(event.folder), identify(event.folder), event.scope().here)
    return is_listed(patterns, list(filter(None, names)))
