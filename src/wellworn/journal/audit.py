"""Where the vault falls short, each time with the command that mends it."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wellworn.base.database import column
from wellworn.base.dates import DAY, iso
from wellworn.base.terms import terms
from wellworn.journal.lapses import rule_reports
from wellworn.journal.profiles import ACTIVE_FOR
from wellworn.recall import lookup
from wellworn.recall.scope import Scope

Entries = list[dict[str, Any]]

_LINK = re.compile(r"\[\[([^\]|#\\]+)[^\]]*\]\]")
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.S)
_MEANT_TO_BE_READ = ("note", "post", "decision", "failure")
_FEWEST_TERMS = 8
_TIME_TO_BE_READ = 14 * DAY
_BINS = 5


def audit(scope: Scope) -> dict[str, Any]:
    every = lookup.entries(scope, bodies=True)
    entries = [entry for entry in every if entry["state"] == "active"]
    decisions = [entry for entry in entries if entry["type"] == "decision"]
    reasoned = sum(bool(entry["why"]) for entry in decisions)
    readable = [entry for entry in entries if entry["type"] in _MEANT_TO_BE_READ]
    settled = iso(scope.home.now() - _TIME_TO_BE_READ)
    return {
        "entries": len(entries),
        "decisions_with_a_reason": reasoned / len(decisions) if decisions else None,
        "projects_with_no_memory": [
            {"title": project, "mend": f"wellworn add --project {shlex.quote(project)} --title TOPIC"}
            for project in _bare_projects(scope, entries)
        ],
        "decisions_with_no_reason": [
            _finding(entry, "add --type decision --supersedes {} --title TOPIC --why REASON")
            for entry in decisions
            if not entry["why"]
        ],
        "never_read": [
            _finding(entry, "revise {} --why 'Make it findable' --cue WORDS")
            for entry in readable
            if not entry["uses"] and entry["created"] < settled
        ],
        "too_vague": [
            _finding(entry, "revise {} --why 'Be specific' < BODY") for entry in readable if _is_vague(entry)
        ],
        "due_for_review": [
            _finding(entry, "revise {} --why 'Still true'") for entry in entries if entry["due_for_review"]
        ],
        "broken_links": list(_broken_links(scope, every)),
        "proposed": [_finding(e, "revise {} --accept --why Agreed") for e in every if e["state"] == "proposed"],
        "rules": rule_reports(scope, [entry for entry in entries if entry["type"] in ("rule", "failure")]),
        "predictions": calibration([entry for entry in every if entry["type"] == "prediction"]),
    }


def calibration(predictions: Entries) -> dict[str, Any]:
    """The Brier score, and for each band of confidence how often it came true."""
    resolved = [
        (p["confidence"], p["outcome"] == "true") for p in predictions if p["outcome"] and p["confidence"] is not None
    ]
    bands: dict[int, list[tuple[float, bool]]] = {}
    for confidence, came_true in resolved:
        bands.setdefault(min(int(confidence * _BINS), _BINS - 1), []).append((confidence, came_true))
    return {
        "open": sum(not prediction["outcome"] for prediction in predictions),
        "resolved": len(resolved),
        "brier": round(sum((said - was) ** 2 for said, was in resolved) / len(resolved), 4) if resolved else None,
        "calibration": [
            {
                "predictions": len(band),
                "confidence": round(sum(said for said, _ in band) / len(band), 3),
                "came_true": round(sum(was for _, was in band) / len(band), 3),
            }
            for _, band in sorted(bands.items())
        ],
    }


def _finding(entry: dict[str, Any], command: str) -> dict[str, Any]:
    return {"id": entry["id"], "title": entry["title"], "mend": f"wellworn {command.format(shlex.quote(entry['id']))}"}


def _bare_projects(scope: Scope, entries: Entries) -> list[str]:
    """Active ones first."""
    covered = {
        project for entry in entries if entry["type"] not in ("profile", "timeline") for project in entry["projects"]
    }
    query = f"""
        SELECT project FROM sessions WHERE project NOT NULL AND title NOT NULL AND {scope.sessions}
        GROUP BY project ORDER BY max(ended) > :now - {ACTIVE_FOR} DESC, count(*) DESC"""
    return [project for project in column(scope.db, query, scope.parameters) if project not in covered]


def _is_vague(entry: dict[str, Any]) -> bool:
    """Few words, and none of them a command, a name in code or a number."""
    text = f"{entry['body']} {entry['why'] or ''}"
    if entry["why"] and entry["rejected"]:
        return False
    return len(set(terms(f"{entry['title']} {text}"))) < _FEWEST_TERMS and not re.search(r"[`\d_/]", text)


def _broken_links(scope: Scope, entries: Entries) -> Iterator[dict[str, Any]]:
    files = (path for path in Path(scope.home.path("vault")).glob("[!.]*/**/*") if path.suffix != ".md")
    names = {Path(entry["path"]).stem.casefold() for entry in entries} | {path.name.casefold() for path in files}
    for entry in entries:
        for target in dict.fromkeys(_LINK.findall(_CODE.sub("", entry["body"]))):
            if target.strip().rpartition("/")[2].removesuffix(".md").casefold() not in names:
                yield _finding(entry, "revise {} --why 'Mend a link' < BODY") | {"link": target}
