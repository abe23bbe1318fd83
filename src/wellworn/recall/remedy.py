"""What made a failed command pass: the changed command, the steps between, and the agent's explanation."""

from __future__ import annotations

from wellworn.base.database import rows
from wellworn.base.shell import is_everyday, simple_commands

TYPE_CHECKING = False
if TYPE_CHECKING:
    from apsw import Connection

_MOST_COMMANDS = 14
# These make a check pass by not running it, or by hiding how it ended.
_BYPASSES = (
    "--no-verify", "|| true", "|| :", "|| echo", "|| exit 0", "; true", "; echo", "; exit 0", "SKIP=",
    "HUSKY=0", "skipTests", "--skip", "--no-check", "--exit-zero", "hooksPath", "2>/dev/null",
)  # fmt: skip


class Remedy:
    def __init__(self, failed: str) -> None:
        self.failed, self.passed = failed, ""
        self.edited: list[str] = []
        self.ran: list[str] = []
        self.said: list[str] = []


def remedy_for(db: Connection, error: int) -> Remedy | None:
    """None if the command never really passed, or passed with nothing changed."""
    query = """
        SELECT failed.text FROM messages error JOIN messages failed ON failed.key = error.cause
        WHERE error.no = ? AND failed.kind = 'command'"""
    if not (failed := db.execute(query, (error,)).get):
        return None
    query = """
        SELECT later.role, later.kind, later.outcome, later.text FROM messages this JOIN messages later USING (session)
        WHERE this.no = ? AND later.no > this.no AND later.agent IS this.agent AND later.kind != 'harness'
        ORDER BY later.no LIMIT 70"""
    remedy, commands = Remedy(failed), 0
    for role, kind, outcome, text in rows(db, query, (error,)):
        if remedy.passed:
            if (role, kind) in (("assistant", "thought"), ("assistant", "procedural")):
                remedy.said.append(text)
            break
        if kind == "edit" and outcome == "ok":
            remedy.edited.append(text.rpartition("/")[2])
        elif kind == "command":
            commands += 1
            if commands > _MOST_COMMANDS:
                return None
            if outcome == "ok" and _is_another_try(failed, text):
                if _evades(failed, text):
                    continue
                remedy.passed = text
            elif outcome == "ok" and not is_everyday(_main_part(text), changing=False):
                remedy.ran.append(text)
        elif role == "assistant" and kind != "edit":
            remedy.said.append(text)
    has_changed = remedy.passed != failed or remedy.edited or remedy.ran
    return remedy if remedy.passed and has_changed else None


def _is_another_try(failed: str, command: str) -> bool:
    return any(_alike(_words(one), _words(other)) for one in _doing_parts(failed) for other in _doing_parts(command))


def _alike(first: list[str], second: list[str]) -> bool:
    """Much the same words, or the same task with other arguments."""
    # `npm run` names no task until the next word, unless that is a file.
    task = 3 if first[1:2] == ["run"] and "/" not in "".join(first[2:3]) else 2
    shared = len(set(first) & set(second))
    if first[:task] == second[:task]:
        return True
    return (task == 2 or first[:2] != second[:2]) and shared >= 0.6 * max(len(set(first)), len(set(second)))


def _evades(failed: str, command: str) -> bool:
    is_newly_piped = "|" in command.replace("||", "") and "|" not in failed and "pipefail" not in command
    return is_newly_piped or any(bypass in command and bypass not in failed for bypass in _BYPASSES)


def _doing_parts(command: str) -> list[str]:
    """Without `cd`, `tail` and the like, unless that is all there is."""
    parts = simple_commands(command)[:8]
    return [part for part in parts if not is_everyday(part, changing=False)] or parts


def _main_part(command: str) -> str:
    return next(iter(_doing_parts(command)), "")


def _words(part: str) -> list[str]:
    words = [word.strip("'\"") for word in part.split() if word != "2>&1"]
    while len(words) > 1 and "=" in words[0]:
        words.pop(0)
    return words
