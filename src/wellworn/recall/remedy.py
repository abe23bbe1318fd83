"""What made a failed command pass: the changed command, the steps between, and the agent's explanation."""

from __future__ import annotations

from itertools import takewhile

from wellworn.base.database import rows
from wellworn.base.shell import is_everyday, only_looks, simple_commands

TYPE_CHECKING = False
if TYPE_CHECKING:
    from apsw import Connection

_MOST_COMMANDS = 14
_INTERPRETERS = ("python", "python3", "node", "ruby", "bash", "sh")
# These make a check pass by not running it, or by hiding how it ended.
_SWITCHES = ("SKIP=", "HUSKY=0", "hooksPath")
_BYPASSES = (
    *_SWITCHES, "--no-verify", "|| true", "|| :", "|| echo", "|| exit 0", "; true", "; echo", "; exit 0",
    "skipTests", "--skip", "--no-check", "--exit-zero", "2>/dev/null",
    "commit -n", "--dry-run", "--help", "--version", "--collect-only", "--deselect", "--passWithNoTests",
)  # fmt: skip


class Remedy:
    def __init__(self, failed: str, error: str) -> None:
        self.failed, self.passed = failed, ""
        # Of a long script, the part that failed is the one that the error quotes.
        named = {word.strip(":'\"`") for word in error.split() if len(word) > 4 and not word.strip(":").isalpha()}
        quoted = [part for part in simple_commands(failed) if named.intersection(_words(part)[1:])]
        self.culprits = quoted if quoted and len(simple_commands(failed)) > 2 else _doing_parts(failed)
        self.edited: list[str] = []
        self.ran: list[str] = []
        self.said: list[str] = []

    @property
    def steps(self) -> int:
        """The fewer, the surer that they are what helped."""
        return len(set(self.edited)) + len(self.ran) + len(self.failed) // 150

    @property
    def has_changed(self) -> bool:
        """If not, the failure was a passing one, and there is nothing to learn from it."""
        before, after = (
            [part.removesuffix(" 2>&1") for part in simple_commands(command) if not part.startswith("sleep ")]
            for command in (self.failed, self.passed)
        )
        return bool(self.edited or self.ran or before != after)

    def retried_in(self, command: str) -> list[tuple[str, str]]:
        """Each failed part that `command` tries again, with the new try."""
        parts = simple_commands(command)[:20]
        return [(one, other) for one in self.culprits for other in parts if _alike(_words(one), _words(other))]

    def difference(self) -> tuple[str, str]:
        """The failed and the passing command; of long ones, only the part that changed."""
        changed = (pair for pair in self.retried_in(self.passed) if pair[1] not in simple_commands(self.failed))
        whole = self.failed, self.passed
        return whole if len(self.passed) < 60 else next(changed, whole)


def remedy_for(db: Connection, error: int) -> Remedy | None:
    """None if the command never really passed, or passed with nothing changed."""
    query = """
        SELECT failed.text, error.text FROM messages error JOIN messages failed ON failed.key = error.cause
        WHERE error.no = ? AND failed.kind = 'command'"""
    if not (failure := db.execute(query, (error,)).get):
        return None
    query = """
        SELECT later.role, later.kind, later.outcome, later.text FROM messages this JOIN messages later USING (session)
        WHERE this.no = ? AND later.no > this.no AND later.agent IS this.agent AND later.kind != 'harness'
        ORDER BY later.no LIMIT 70"""
    remedy, failed, commands = Remedy(*failure), failure[0], 0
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
            if outcome == "ok" and remedy.retried_in(text):
                remedy.passed = "" if _evades(failed, text) else text
            elif outcome == "ok" and not only_looks(text):
                remedy.ran.append(text)
        elif role == "assistant" and kind != "edit":
            remedy.said.append(text)
    # A check that has been switched off passes too.
    is_off = any(switch in command for command in remedy.ran for switch in _SWITCHES)
    return remedy if remedy.passed and remedy.has_changed and not is_off else None


def _alike(first: list[str], second: list[str]) -> bool:
    """The same task with other arguments, or much the same arguments for another."""
    tasks = [
        list(takewhile(lambda word: word[:1].isalpha() and "/" not in word and "." not in word, words[:3]))
        for words in (first, second)
    ]
    shorter = min(map(len, tasks))
    if shorter > 1 and tasks[0][:shorter] == tasks[1][:shorter]:
        return True
    if shorter > 1 and first[0] == second[0]:
        return len(set(first[len(tasks[0]) :]) & set(second[len(tasks[1]) :])) > 2
    if first[:1] == second[:1] and all(len(task) == 1 for task in tasks) and not is_everyday(" ".join(first)):
        return first[0] not in _INTERPRETERS or first[1:2] == second[1:2]
    return len(set(first) & set(second)) >= 0.6 * max(len(set(first)), len(set(second)))


def _evades(failed: str, command: str) -> bool:
    is_newly_piped = "|" in command.replace("||", "") and "|" not in failed and "pipefail" not in command
    return is_newly_piped or any(bypass in command and bypass not in failed for bypass in _BYPASSES)


def _doing_parts(command: str) -> list[str]:
    """Without `cd`, `tail` and the like, unless that is all there is."""
    parts = simple_commands(command)[:8]
    return [part for part in parts if not is_everyday(part, changing=False)] or parts


def _words(part: str) -> list[str]:
    words = [word.strip("'\"") for word in part.split() if word != "2>&1"]
    while len(words) > 1 and "=" in words[0]:
        words.pop(0)
    return words
