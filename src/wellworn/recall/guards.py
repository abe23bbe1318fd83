"""Which rules a tool call runs into. Every call asks, so the usual answer, none, has to be quick."""

from __future__ import annotations

import os

from apsw import Connection, strglob

from wellworn.base.shell import invocations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


class Command:
    def __init__(self, text: str) -> None:
        self._whole, self._parts = " ".join(text.split()), invocations(text)

    def runs_into(self, glob: str) -> bool:
        """A glob covers any part of a compound command, with any further arguments."""
        glob = " ".join(glob.split())
        is_anywhere = glob.startswith("*") and glob.endswith("*") and not glob.strip("*").endswith("/")
        if any(operator in glob for operator in "|;&"):
            return any(_fits(f"{before}{glob}{after}", self._whole) for before in ("", "* ") for after in ("", " *"))
        if " " not in glob and ("/" in glob or "." in glob) and not is_anywhere:
            # It names files. Running one counts, and merely reading one does not.
            return any(File(part.split()[0].removeprefix("./")).runs_into(glob) for part in self._parts)
        subjects = [*self._parts, self._whole] if is_anywhere else self._parts
        return any(_fits(glob, subject) or _fits(f"{glob} *", subject) for subject in subjects)


class File:
    def __init__(self, path: str, root: str = "") -> None:
        below = (path.removeprefix(root.rstrip("/") + "/") if root else path).split("/")
        self._spellings = [path, *("/".join(below[start:]) for start in range(len(below)))]

    def runs_into(self, glob: str) -> bool:
        """A glob covers the path from any folder of the project down, and the files in a folder that it names."""
        glob = os.path.expanduser(glob.strip()).removeprefix("./").rstrip("/")
        # Web frameworks name folders `[id]`, and `**/` may stand for no folder at all.
        readings = {own.replace("**/", deep) for own in (glob, glob.replace("[", "[[]")) for deep in ("", "*/")}
        return any(_fits(own, path) or _fits(f"{own}/*", path) for own in readings for path in self._spellings)


def watching(db: Connection, property: str, calls: Sequence[Command | File]) -> list[int]:
    """The rules with a `guard`, or with `paths`, that covers one of these."""
    query = f"SELECT no, value FROM notes, json_each(properties, '$.{property}') WHERE watches AND state = 'active'"
    return [no for no, glob in db.execute(query) if any(call.runs_into(glob) for call in calls)]


def repeats_mark(rule: str) -> str:
    """The mark that counts how often an agent went ahead after a rule's guard had stopped it."""
    return f"repeated {rule}"


def _fits(glob: str, text: str) -> bool:
    return strglob(glob, text) == 0
