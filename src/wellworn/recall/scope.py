"""What one asker may see, and which part of that a search is about."""

from __future__ import annotations

import os

from wellworn.archive.projects import listed_projects, project_at
from wellworn.archive.store import ACTIONS, PROSE, with_subagents
from wellworn.base.database import listed
from wellworn.recall.index import INJECTED, NOTED, SAID
from wellworn.vault.layout import GAINED_BY_USE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence
    from typing import Any

    from apsw import Connection

    from wellworn.base.activity import Activity
    from wellworn.base.home import Home

# A note's state, once its lifetime and what use has added to it are counted.
STATE = f"iif(state = 'active' AND expires < :now AND expires + {GAINED_BY_USE} * uses(id) < :now, 'archived', state)"
_HIDDEN = "(SELECT value FROM json_each(:hidden))"
_OPENED = "(SELECT value FROM json_each(:opened))"


class Viewer:
    """Who is asking, and from where.

    By default, a person or a coding agent on this machine: every conversation, the shared entries and
    those of `agent`, and a confined project only from inside it. A `guest` works elsewhere: it sees only
    the `projects` opened to it (None opens all), and changes only its own entries. The `keeper` is the
    person looking over the whole memory, every agent's entries and every confined project included.
    """

    def __init__(
        self,
        agent: str | None = None,
        *,
        folder: str | None = None,
        conversations: bool = True,
        projects: Collection[str] | None = None,
        guest: bool = False,
        keeper: bool = False,
    ) -> None:
        self.agent = agent.casefold() if agent else None
        self.folder = "" if guest or keeper else _working_folder() if folder is None else folder
        self.conversations, self.projects, self.guest, self.keeper = conversations, projects, guest, keeper


class Scope:
    """A viewer's sight as SQL conditions over `sessions`, `messages` and `notes`, narrowed by filters."""

    def __init__(self, home: Home, db: Connection, activity: Activity, viewer: Viewer) -> None:
        self.home, self.db, self.activity, self.viewer = home, db, activity, viewer
        db.create_scalar_function("uses", lambda *item: activity.uses(str(item[0])), 1)
        self._here: list[str | None] = []
        self.confined = listed_projects(db, home.config.confine)
        self.hidden = listed_projects(db, home.config.exclude)
        if self.confined and not viewer.keeper:
            self.hidden |= self.confined - {self.here}
        self.kinds: Sequence[str] = (*PROSE, *ACTIONS)
        self.wants_messages, self.wants_notes, self.is_narrow = viewer.conversations, True, False
        self._absent = with_subagents(db, activity.paused())
        self.parameters: dict[str, Any] = {
            "hidden": listed(self.hidden),
            "opened": listed(viewer.projects or ()),
            "absent": listed(self._absent),
            "agent": viewer.agent,
            "now": home.now(),
        }
        self._sessions = [
            f"ifnull(project, '') NOT IN {_HIDDEN}",
            "id NOT IN (SELECT value FROM json_each(:absent))",
        ]
        self._messages = ["1"]
        visible = ["1" if viewer.keeper else "(owner ISNULL OR owner = :agent)"]
        if self.hidden:
            visible.append(f"NOT EXISTS (SELECT 1 FROM json_each(projects) WHERE value IN {_HIDDEN})")
        if not viewer.conversations:
            self._sessions.append("0")
            visible.append("source != 'document' AND type != 'timeline'")
        if viewer.projects is not None:
            self._sessions.append(f"project IN {_OPENED}")
            visible.append(
                "(owner = :agent OR (source = 'entry' OR projects != '[]')"
                f" AND NOT EXISTS (SELECT 1 FROM json_each(projects) WHERE value NOT IN {_OPENED}))"
            )
        self.visible_notes = " AND ".join(visible)
        self._wanted_notes: list[str] = []

    @property
    def here(self) -> str | None:
        """The project that the viewer is working in."""
        if not self._here:
            self._here.append(project_at(self.db, self.viewer.folder))
        return self._here[0]

    @here.setter
    def here(self, project: str) -> None:
        self._here = [project]

    @property
    def sessions(self) -> str:
        return " AND ".join(self._sessions)

    @property
    def messages(self) -> str:
        kinds = ", ".join(f"'{kind}'" for kind in self.kinds)
        return " AND ".join([f"kind IN ({kinds})", *self._messages])

    @property
    def notes(self) -> str:
        return " AND ".join([self.visible_notes, *self._wanted_notes])

    @property
    def message_shelf(self) -> str:
        return INJECTED if "harness" in self.kinds else SAID

    def threads_on(self, shelf: str) -> tuple[str, str]:
        """The table that has a shelf's threads, and the condition on it."""
        return ("notes", self.notes) if shelf == NOTED else ("sessions", self.sessions)

    def about_here(self) -> str:
        """The condition for notes that apply in the viewer's project."""
        self.parameters["here"] = self.here
        return "(projects = '[]' OR EXISTS (SELECT 1 FROM json_each(projects) WHERE value = :here COLLATE NOCASE))"

    def narrow(self, sessions: str = "1", messages: str = "1", notes: str = "1", **parameters: Any) -> Scope:
        """Add conditions; a condition of "0" rules that store out."""
        self._sessions.append(sessions)
        self._messages.append(messages)
        self._wanted_notes.append(notes)
        self.parameters |= parameters
        self.wants_messages &= "0" not in (sessions, messages)
        self.wants_notes &= notes != "0"
        return self

    def show_fenced_sessions(self) -> None:
        """So that what is excluded or confined can still be forgotten."""
        self.parameters["hidden"] = listed(())

    def leave_out(self, sessions: list[str]) -> None:
        self._absent += sessions
        self.parameters["absent"] = listed(self._absent)


def _working_folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        return ""  # agents often outlive their worktrees
