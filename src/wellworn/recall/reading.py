"""A session, a message or a note, opened, as text."""

from __future__ import annotations

from datetime import datetime

from wellworn.base.text import clip, one_line, plural
from wellworn.recall import wording
from wellworn.recall.hit import Hit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_LISTED = ("tags", "projects", "aliases", "cues", "evidence", "guard", "paths")


def sections(opened: dict[str, Any], whole: bool = False) -> Iterator[tuple[str, str]]:
    """Headings, each with its text. Unless `whole`, harness text is left out and actions take a line each."""
    if "body" in opened:
        yield from _note(opened)
        return
    session = opened.get("session", opened["id"])
    about = ", ".join(filter(None, [opened["project"], opened["host"], f"session {session}"]))
    yield opened["title"] or "Untitled", f"Quoted from a past conversation ({about})."
    for message in opened["messages"]:
        is_hit = message["id"] == opened["id"]
        if message["kind"] == "harness" and not (whole or is_hit):
            continue
        if message["kind"] in ("command", "edit", "error") and not (whole or is_hit):
            outcome = f" ({message['outcome']})" if message["outcome"] not in (None, "ok") else ""
            yield "", f"  {message['kind']}{outcome}: {clip(one_line(message['text']), 160)}"
        else:
            time = datetime.fromisoformat(message["time"]).astimezone()
            who = "subagent" if message["agent"] else message["role"]
            yield (
                f"{'▶ ' * is_hit}{who}, {time:%Y-%m-%d %H:%M}, {message['kind']}, id {message['id']}",
                message["text"],
            )
    if subagents := opened.get("subagents"):
        yield plural(len(subagents), "subagent"), "\n".join(subagents)


def _note(note: dict[str, Any]) -> Iterator[tuple[str, str]]:
    hit = Hit(
        id=note["id"], source=note["source"], session=None, project=None, kind=note["type"],
        seconds=datetime.fromisoformat(note["updated"]).timestamp(), substrate=note["substrate"], title=note["title"],
        text="", details={name: value for name, value in note.items() if value is not None},
    )  # fmt: skip
    facts = [f"{name}: {', '.join(note[name])}" for name in _LISTED if note[name]]
    facts += ["It is due for review."] * note["due_for_review"]
    facts += [f"version {note['version']}, in {note['path']}"] if note["source"] == "entry" else []
    yield note["title"], "\n".join([wording.attribution(hit), *wording.remarks(hit), *facts])
    yield "Body", note["body"]
