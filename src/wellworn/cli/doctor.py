"""`doctor`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import apsw
import click

from wellworn.base.errors import WellwornError
from wellworn.base.text import plural
from wellworn.cli import output
from wellworn.cli.options import with_json, with_memory
from wellworn.hosts import wiring
from wellworn.hosts.finding import Finding
from wellworn.memory import Memory

_MARKS = {"ok": ("✓", "green"), "note": ("-", None), "todo": ("→", "yellow"), "fault": ("✗", "red")}
_INJECTIONS_READ = 200
_FILES_SHOWN = 5


@click.command()
@with_json
@with_memory
def doctor(memory: Memory, as_json: bool) -> None:
    """Check the hosts' wiring and the stores. Exits 1 on a fault."""
    problems = memory.problems(thorough=True)
    stores = [Finding("stores", "fault", problem) for problem in problems]
    skipped = _if_readable(memory.skipped_lines)
    report = wiring.check(memory.home, _if_readable(lambda: memory.log(_INJECTIONS_READ)))
    report["Wellworn"] += stores or [Finding("stores", "ok", f"The stores in {memory.home.root} are sound.")]
    report["Wellworn"] += _skipped_findings(skipped)

    if as_json:
        output.print_json(report_data(report) | {"skipped_lines": skipped})
    else:
        print_report(report)
    if wiring.has_fault(report):
        raise SystemExit(1)


def report_data(report: wiring.Report) -> dict[str, Any]:
    checks = [{"subject": subject, **asdict(one)} for subject, found in report.items() for one in found]
    return {"ok": not wiring.has_fault(report), "checks": checks}


def print_report(report: wiring.Report) -> None:
    for subject, findings in report.items():
        click.echo(output.bold(subject))
        for finding in findings:
            mark, colour = _MARKS[finding.state]
            # Not wrapped, so that paths and commands can be copied whole.
            click.echo(f"  {click.style(mark, fg=colour)} {output.plain(finding.detail)}")


def _if_readable(read: Callable[[], list[dict[str, Any]]]) -> list[dict[str, Any]]:
    try:
        return read()
    except (WellwornError, OSError, apsw.Error):  # the store is among the problems already
        return []


def _skipped_findings(skipped: list[dict[str, Any]]) -> list[Finding]:
    details = [f"Skipped {plural(file['lines'], 'unreadable line')} in {file['path']}" for file in skipped]
    if more := len(details[_FILES_SHOWN:]):
        details[_FILES_SHOWN:] = [f"And in {plural(more, 'more file')}. See: wellworn doctor --json"]
    return [Finding("skipped lines", "note", detail) for detail in details]
