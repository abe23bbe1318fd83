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
    from wellworn.base.background import start_sweep
    from wellworn.base.errors import BusyError
    from wellworn.journal.erasure import pause
    from wellworn.recall.wording import frame

    try:
        pause(event.home, event.listener.session, patience_ms=0)
    except BusyError:
        start_sweep(event.home)
    context = {
        "hookEventName": event.name,
        "additionalContext": frame("notice", f"{_PAUSED} Tell the user so.", []),
    }
    return {"hookSpecificOutput": context}
