"""Which rules a tool call runs into. Every call asks, so the usual answer, none, has to be quick."""

from __future__ import annotations

from wellworn.base.database import listed
from wellworn.base.shell import invocations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from apsw import Connection


def command_subjects(command: str) -> list[str]:
    """A guard is matched against the whole command, and against each part of it."""
    return [" ".join(command[:20_000].split()), *invocations(command)]


def path_subjects(path: str, root: str) -> list[str]:
    """A guard is matched against the whole path, and against it from any folder of the project down."""
    below = path.removeprefix(root.rstrip("/") + "/").split("/") if root else path.split("/")
    return [path, *("/".join(below[start:]) for start in range(len(below)))]


def matches(glob: str, subject: str) -> str:
    """An SQL condition. A glob also covers further arguments to a command, and the files in a folder."""
    pattern = f"replace({glob}, '**/', '')"
    return f"({subject} GLOB {pattern} OR {subject} GLOB rtrim({pattern}, '/') || '[ /]*')"


def watching(db: Connection, property: str, subjects: list[str]) -> list[int]:
    """The rules in effect with a `guard`, or with `paths`, that covers one of the subjects."""
    query = f"""
        SELECT DISTINCT no FROM notes, json_each(properties, '$.{property}') watched, json_each(?) subject
        WHERE watches AND state = 'active' AND {matches("watched.value", "subject.value")}"""
    return [no for (no,) in db.execute(query, (listed(subjects),))]


def repeats_mark(rule: str) -> str:
    """The mark that counts how often an agent went ahead after a rule's guard had stopped it."""
    return f"repeated {rule}"
