"""The prompt hook."""

from __future__ import annotations

from wellworn.base.text import is_pause_request
from wellworn.recall.prompt import recall_for_prompt
from wellworn.recall.query import Query

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wellworn.hooks.event import Event, Output

_PAUSED = "Wellworn has forgotten this conversation, and will keep nothing more of it."
# The hosts send these through the prompt hook too, though nobody typed them.
_NOTICES = ("<task-notification", "<subagent_notification", "<teammate-", "<hook_prompt")


def submit_prompt(event: Event) -> Output:
    prompt, session = event.text("prompt").strip(), event.listener.session
    if session and is_pause_request(prompt):
        return _pause(event)
    if prompt.startswith(_NOTICES) or session in event.activity.paused():
        return None
    given = event.activity.in_context(event.listener)
    scope = event.scope()
    return event.tell(*recall_for_prompt(scope, Query(scope.db, prompt, event.home.now()), session, given))


def _pause(event: Event) -> Output:
    from contextlib import suppress

    from wellworn.base.background import start_sweep
    from wellworn.base.database import UNWRITABLE
    from wellworn.journal.erasure import forget_sessions
    from wellworn.recall.wording import frame

    try:
        event.activity.pause(event.listener.session)
        with suppress(*UNWRITABLE):  # it is hidden already, and the sweep erases it
            forget_sessions(event.home, [], patience_ms=0)
    finally:
        with suppress(*UNWRITABLE):
            start_sweep(event.home)  # which also finds the request in the transcript, had the log been locked
    context = {
        "hookEventName": event.name,
        "additionalContext": frame("notice", f"{_PAUSED} Tell the user so.", []),
    }
    return {"hookSpecificOutput": context}
