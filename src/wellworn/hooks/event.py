"""A hook's payload, and the shapes in which the hosts take an answer."""

from __future__ import annotations

import os
from itertools import pairwise

import apsw

from wellworn.base import jsontext
from wellworn.base.activity import Activity, Listener
from wellworn.base.database import DAMAGE, HOOK_PATIENCE_MS
from wellworn.base.errors import BusyError, WellwornError
from wellworn.base.files import write_atomically
from wellworn.base.home import Home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from wellworn.recall.hit import Hit
    from wellworn.recall.scope import Scope

    Output = dict[str, Any] | None


class Event:
    def __init__(self, payload: dict[str, Any], host: str, agent: str | None) -> None:
        self.payload, self.agent, self.home = payload, agent.casefold() if agent else None, Home()
        self.name, self.folder = self.text("hook_event_name"), self.text("cwd")
        self.listener = Listener(host, self.text("session_id"), self.text("agent_id"), self.text("transcript_path"))
        self.activity = Activity(self.home, HOOK_PATIENCE_MS)

    @staticmethod
    def read(stdin: bytes, arguments: list[str]) -> Event | None:
        try:
            payload = jsontext.loads(stdin.decode("utf-8-sig", errors="replace"))
        except ValueError:
            return None
        words = [word for argument in arguments for word in argument.split("=", 1)]
        options = dict(pairwise(words))
        host = "codex" if options.get("--host") == "codex" else "claude-code"
        agent = options.get("--agent") or os.environ.get("WELLWORN_AGENT")
        return Event(payload, host, agent) if isinstance(payload, dict) else None

    def text(self, field: str) -> str:
        value = self.payload.get(field)
        return value if isinstance(value, str) else ""

    def argument(self, name: str) -> str:
        """Of the tool call."""
        arguments = self.payload.get("tool_input")
        value = arguments.get(name) if isinstance(arguments, dict) else None
        return value if isinstance(value, str) else ""

    @property
    def command(self) -> str:
        return self.argument("command") or self.argument("cmd")

    def scope(self) -> Scope:
        from wellworn.recall.index import read_index
        from wellworn.recall.scope import Scope, Viewer

        db = read_index(self.home, HOOK_PATIENCE_MS)
        db.execute("BEGIN")
        return Scope(self.home, db, self.activity, Viewer(self.agent, folder=self.folder))

    def log(self, text: str, hits: list[Hit]) -> None:
        """Comes before speaking: what cannot be logged is not said."""
        logged = [hit.as_dict() | {"text": hit.text[:1500], "details": {}} for hit in hits]
        self.activity.log_injection(self.listener, self.name, text, logged, self.agent)

    def tell(self, text: str, hits: list[Hit]) -> Output:
        if not text:
            return None
        self.log(text, hits)
        return {"hookSpecificOutput": {"hookEventName": self.name, "additionalContext": text}}


def note_failure(event: str, error: BaseException) -> None:
    """For `status` and `doctor`. Only our own messages are kept, since others may quote the prompt."""
    from wellworn.base.background import start_sweep
    from wellworn.recall.health import HOOK_FAILURE

    if isinstance(error, BusyError | apsw.BusyError):
        return
    home = Home()
    cause = error if isinstance(error, WellwornError | OSError) else type(error).__name__
    note = f"A {event} hook failed and said nothing: {cause}. Run: wellworn index"
    write_atomically(os.path.join(home.folder(), HOOK_FAILURE), note.encode(errors="replace"))
    if isinstance(error, DAMAGE):
        start_sweep(home)
