"""Whether rules help: when each was shown, and whether its mistake came back."""

import re
import shlex
from typing import Any, NamedTuple

from wellworn.base.database import column, rows
from wellworn.base.dates import iso, parse_span
from wellworn.recall.fingerprint import telling_lines
from wellworn.recall.fixes import Failure
from wellworn.recall.guards import Command, File, repeats_mark
from wellworn.recall.scope import Scope

# What a rule forbids: the code in, or else the rest of, a clause that opens with a negation.
_FORBIDDING = re.compile(r"(?i)\b(?:never|not|don['’]t|avoid|no)\b((?:`[^`\n]*`|[^`;,\n](?<!\. ))*)")
_ALTERNATIVE = re.compile(r"(?i)\b(?:instead|but|without|unless)\b")
_LATEST_ACTIONS = 3000


class Action(NamedTuple):
    time: float
    project: str | None
    kind: str
    text: str


def rule_reports(scope: Scope, rules: list[dict[str, Any]]) -> list[dict[str, Any]]:
    showings = scope.activity.showings(rule["id"] for rule in rules)
    query = "SELECT hit.value ->> 'id' FROM injections, json_each(hits) hit WHERE text LIKE '<wellworn-guard>%'"
    stops = column(scope.activity.reader, query)
    since = min((_written(scope, rule) for rule in rules), default=scope.home.now())
    actions = _actions(scope, since)
    reports = []
    for rule in rules:
        times, last = showings.get(rule["id"], (0, None))
        written = _written(scope, rule)
        later = [a for a in actions if a.time > written and (not rule["projects"] or a.project in rule["projects"])]
        lapses = {glob: _count(glob, later) for glob in rule["guard"] or _forbidden(rule)}
        worst = max(lapses, key=lapses.__getitem__, default="")
        repeated = scope.activity.marked(repeats_mark(rule["id"]), 0)
        came_back = max(repeated, lapses.get(worst, 0), _recurrences(scope, rule, later))
        report = {"id": rule["id"], "title": rule["title"], "shown": times, "last_shown": last and iso(last)}
        report |= {"stopped": stops.count(rule["id"]), "repeated": repeated, "came_back": came_back, "mend": None}
        if came_back and not rule["guard"]:
            guard = shlex.quote(worst) if lapses.get(worst) else "GLOB"
            report["mend"] = f"wellworn revise {rule['id']} --guard {guard} --why 'The mistake came back'"
        reports.append(report)
    return sorted(reports, key=lambda report: (-report["came_back"], -report["shown"]))


def _written(scope: Scope, rule: dict[str, Any]) -> float:
    return parse_span(rule["created"], scope.home.now())[0]


def _actions(scope: Scope, since: float) -> list[Action]:
    query = f"""
        SELECT time, project, kind, text FROM sessions JOIN messages ON session = sessions.no
        WHERE ended > :since AND time > :since AND kind IN ('command', 'edit', 'error') AND outcome IS NOT 'refused'
            AND {scope.sessions}
        ORDER BY time DESC LIMIT {_LATEST_ACTIONS}"""
    return list(map(Action._make, rows(scope.db, query, scope.parameters | {"since": since})))


def _forbidden(rule: dict[str, Any]) -> list[str]:
    found = list(rule["rejected"])
    for clause in _FORBIDDING.findall(f"{rule['title']}\n{rule['body']}"):
        words = (clause := _ALTERNATIVE.split(clause)[0]).strip(". ").split()
        found += re.findall(r"`([^`]+)`", clause) or [" ".join(words), " ".join(words[1:])]
    return [glob for glob in found if len(glob) > 2]


def _count(glob: str, actions: list[Action]) -> int:
    fixed = max(re.split(r"[*?\s/]|\[.*?\]", glob), key=len)
    likely = (action for action in actions if action.kind != "error" and fixed in action.text)
    return sum((Command if action.kind == "command" else File)(action.text).runs_into(glob) for action in likely)


def _recurrences(scope: Scope, rule: dict[str, Any], actions: list[Action]) -> int:
    """How often an error that a failure entry quotes has been met again."""
    errors = [action.text for action in actions if action.kind == "error"] if rule["type"] == "failure" else []
    quoted = [text for pair in re.findall(r'`([^`\n]+)`|"([^"\n]+)"', f"{rule['body']} {rule['why']}") for text in pair]
    lines = [line for text in (rule["title"], *quoted) for line in telling_lines(text)] if errors else []
    counts = [0]
    for line in lines:
        longest = max(line.words, key=len)
        if likely := [error for error in errors if longest in error.lower()]:
            failure = Failure(scope, [line])
            counts.append(sum(bool(failure.sameness(error)) for error in likely))
    return max(counts)
