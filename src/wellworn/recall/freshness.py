"""Noticing, within a hook's time, that the vault was edited by hand since it was last indexed."""

from __future__ import annotations

import os

from wellworn.base.database import HOOK_PATIENCE_MS, UNWRITABLE, get_value
from wellworn.base.files import stamp
from wellworn.recall.index import INDEX
from wellworn.vault.layout import folder_stamps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wellworn.base.home import Home

_MOST_FILES = 300


def take_in_edited_rules(home: Home) -> None:
    """A rule just written in Obsidian must be in the very next brief. Other edits can wait for the sweep."""
    if not os.path.isdir(home.path("vault")):
        return
    db = INDEX.read(home, HOOK_PATIENCE_MS)
    rules = db.execute(f"SELECT path, stamp FROM notes WHERE type IN ('rule', 'failure') LIMIT {_MOST_FILES}")
    if folder_stamps(home) != get_value(db, "index_facts", "folders") or any(
        stamp(path) != known for path, known in rules
    ):
        from contextlib import suppress

        from wellworn.recall.upkeep import Upkeep

        rules.close(force=True)
        with suppress(*UNWRITABLE):
            Upkeep(home, patience_ms=0).entries(at_most=20)
