"""Before a tool runs: guards, and the rules about a file. A guard only ever stops a call, and only once."""

from __future__ import annotations

import os

from wellworn.base.database import HOOK_PATIENCE_MS, column, listed
from wellworn.recall.guards import Command, File, repeats_mark, watching
from wellworn.recall.index import INDEX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wellworn.hooks.event import Event, Output
    from wellworn.recall.hit import Hit

_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_PATCHED = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")
_STOPPED = (
    "Stopped once by a rule of the user's. If you have read it and the call is still right, "
    "make it again and it will go through."
)
_ABOUT_THE_FILE = "The user's rules for the file that you are editing."
_BUDGET = 2400


def check_call(event: Event) -> Output:
    db = INDEX.read(event.home, HOOK_PATIENCE_MS)
    if not (event.listener.session and column(db, "SELECT 1 FROM notes WHERE watches LIMIT 1")):
        return None
    files = _edited(event)
    guards = _in_effect(event, watching(db, "guard", files or [Command(event.command)]))
    stopped_before = _stopped_before(event) if guards else set()
    if first_time := [hit for hit in guards if hit.id not in stopped_before]:
        event.log(reason := _worded("guard", _STOPPED, first_time), first_time)
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": event.name, **decision}}
    for hit in guards:
        event.activity.mark(repeats_mark(hit.id), event.activity.marked(repeats_mark(hit.id), 0) + 1)
    if rules := _in_effect(event, watching(db, "paths", files)):
        given = event.activity.in_context(event.listener, event.name)
        if rules := [hit for hit in rules if hit.id not in given]:
            return event.tell(_worded("rule", _ABOUT_THE_FILE, rules), rules)
    return None


def _edited(event: Event) -> list[File]:
    if event.text("tool_name") in _EDITORS:
        paths = [event.argument("file_path") or event.argument("notebook_path")]
    elif event.text("tool_name") == "apply_patch" or event.command.startswith("apply_patch "):
        lines = event.command.splitlines()
        paths = [line.partition(": ")[2].strip() for line in lines if line.startswith(_PATCHED)]
    else:
        return []
    from wellworn.base.repository import find_root, portable

    root = portable(find_root(event.folder) or event.folder)
    whole = (portable(os.path.normpath(os.path.join(event.folder, path))) for path in paths)
    return [File(path, root) for path in whole] or [File("")]


def _in_effect(event: Event, rules: list[int]) -> list[Hit]:
    """Those that this agent may see and that apply in this project."""
    if not rules:
        return []
    from wellworn.recall.hit import note_hit

    scope = event.scope()
    query = f"""
        SELECT no FROM notes
        WHERE no IN (SELECT value FROM json_each(:rules)) AND {scope.about_here()} AND {scope.visible_notes}"""
    return [note_hit(scope, no) for no in column(scope.db, query, scope.parameters | {"rules": listed(rules)})]


def _stopped_before(event: Event) -> set[str]:
    query = """
        SELECT hit.value ->> 'id' FROM injections, json_each(hits) hit
        WHERE session = ? AND subagent = ? AND text LIKE '<wellworn-guard>%'"""
    return set(column(event.activity.reader, query, (event.listener.session, event.listener.subagent)))


def _worded(tag: str, preamble: str, rules: list[Hit]) -> str:
    from wellworn.recall import wording

    shown = rules[:8]
    return wording.frame(tag, preamble, [f"- {wording.shortened(hit, _BUDGET // len(shown))}" for hit in shown])
