"""The hooks at a conversation's start, compaction and end."""

from __future__ import annotations

from wellworn.base.background import start_sweep

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wellworn.hooks.event import Event, Output


def start_session(event: Event) -> Output:
    from wellworn.recall.brief import brief
    from wellworn.recall.freshness import take_in_edited_rules

    source = event.text("source")
    if source in ("compact", "clear"):
        event.activity.clear_context(event.listener)
    take_in_edited_rules(event.home)
    given = event.activity.in_context(event.listener) if source == "resume" else ()
    text, hits = brief(event.scope(), event.home.config.brief_bytes, event.listener.session, given=given)
    output = event.tell(text, hits)
    start_sweep(event.home)
    return output


def start_subagent(event: Event) -> Output:
    from wellworn.recall.brief import brief

    return event.tell(*brief(event.scope(), event.home.config.brief_bytes // 3, short=True))


def compact(event: Event) -> None:
    event.activity.clear_context(event.listener)


def stop(event: Event) -> Output:
    from wellworn.hooks.checkpoint import checkpoint

    try:
        return checkpoint(event)
    finally:
        start_sweep(event.home)


def end_session(event: Event) -> None:
    start_sweep(event.home)
