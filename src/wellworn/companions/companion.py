"""One agent: its settings, its bookkeeping and its view of the memory."""

import textwrap
from typing import Any, Literal

from wellworn import Memory, Viewer
from wellworn.companions.settings import read_settings
from wellworn.companions.state import DAY, State


class Companion:
    """Always a guest: whatever it writes is private to it, and it sees only what the owner has opened."""

    def __init__(self, owners: Memory, name: Literal["scout", "slack", "telegram"]) -> None:
        self.name, self.now = name, owners.home.now
        self.settings = settings = read_settings(owners.home.root)
        opened = getattr(settings, name).projects
        viewer = Viewer(
            name,
            guest=True,
            conversations=name == "telegram" and settings.telegram.conversations,
            projects=None if opened == "all" else opened,
        )
        self.memory = Memory(owners.home.root, viewer=viewer, clock=self.now)
        self.state = State(owners.path("companions"), self.now)

    @property
    def today(self) -> int:
        """The UTC day, by which X bills and our caps count."""
        return int(self.now() // DAY)

    def active(self, type: str, limit: int = -1) -> list[dict[str, Any]]:
        """Entries that are in effect, latest first."""
        return [entry for entry in self.memory.entries(limit, bodies=True, type=type) if entry["state"] == "active"]

    def rules(self) -> list[dict[str, Any]]:
        return [rule for rule in self.active("rule") if rule["substrate"] == "fact"]

    def log(self, kind: str, title: str, body: str, sources: list[str]) -> str:
        """The only way into the memory for strangers' text, and for whatever was written after reading some."""
        # As a code block, its images, links and tags do nothing in Obsidian or the web reader.
        body = textwrap.indent("\n".join(body.splitlines()), "    ")
        return str(self.memory.add("log", title, body, tags=[kind], evidence=sources, lifetime="operational")["id"])
