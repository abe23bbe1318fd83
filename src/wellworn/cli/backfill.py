"""`backfill`."""

import os
import sys
from typing import Any

import click

from wellworn.archive.projects import project_named
from wellworn.base.text import plural
from wellworn.cli import output
from wellworn.cli.keep import index_with_progress
from wellworn.cli.options import with_count, with_json, with_memory, with_period, with_project
from wellworn.journal.backfill.run import Backfill, Remaining
from wellworn.memory import Memory, Viewer
from wellworn.models.asking import required_model
from wellworn.models.ledger import Ledger
from wellworn.recall.upkeep import Upkeep


@click.command()
@click.option("--write", is_flag=True, help="Write what the plan has ticked.")
@click.option("--dry-run", is_flag=True, help="Only say how many calls the next step takes.")
@click.option("--restart", is_flag=True, help="Discard the plan and harvest everything again.")
@with_count("--jobs", "-j", default=4, least=1, most=16, help="Calls at once.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@with_project
@with_period
@with_json
@with_memory
def backfill(
    memory: Memory, write: bool, dry_run: bool, restart: bool, jobs: int, yes: bool, as_json: bool, **filters: Any
) -> None:
    """Fill the vault from past conversations, by a plan that you edit.

    It can be stopped at any point, and goes on from there.

    \b
    wellworn backfill --since 1y
    wellworn backfill --write
    """
    if write and (restart or any(filters.values())):
        raise click.UsageError("--write does what the plan says. To write less, edit the plan.")
    if restart and dry_run:
        raise click.UsageError("--restart discards the plan, so it cannot be a dry run.")
    if not dry_run:
        required_model(memory.home, "backfill")
    index_with_progress(memory, embed=False)
    Upkeep(memory.home).commits()
    report: dict[str, Any] = {}
    if restart:
        Backfill(memory.home).discard()
    survey = Backfill(memory.home, **filters)
    # A plan with work left is finished first, so that asking what it costs never costs anything.
    drafts = not write and (any(filters.values()) or survey.has_candidates() or not survey.remaining().calls)
    if drafts:
        report["harvest_calls"] = calls = survey.harvest_calls()
        if calls and not as_json:
            cost = f"Drafting a plan takes {plural(calls, 'model call')} to harvest, and a few to curate."
            click.echo(cost + _over_cap(memory, calls + 1))
            if not (yes or dry_run) and sys.stdin.isatty():
                click.confirm("Go on?", default=True, abort=True, err=True)
    with output.progress_bars() as progress:
        run = Backfill(memory.home, jobs, progress, **filters)
        if write and not dry_run:
            report = run.write()
        elif drafts and not dry_run:
            run.draft(lambda: _clusters(memory, filters))
    remaining = run.remaining()
    if as_json:
        output.print_json(_summary(run, remaining) | report)
    elif "entries" in report:
        _print_written(report)
    elif not (dry_run and report.get("harvest_calls")):
        _print_plan(memory, run, remaining)


def _clusters(memory: Memory, filters: dict[str, Any]) -> list[dict[str, Any]]:
    """From no folder, and so without confined projects, which must not share a cluster with others."""
    shared = Memory(memory.home.root, viewer=Viewer(folder=""), catch_up=False)
    is_fenced = shared.reading(lambda scope: project_named(scope.db, filters["project"] or "") in scope.hidden)
    if is_fenced or filters["until"]:
        return []
    return shared.topics(since=filters["since"], project=filters["project"], unwritten=True)


def _summary(run: Backfill, remaining: Remaining) -> dict[str, Any]:
    return {
        "plan": run.path if os.path.exists(run.path) else None,
        "calls": remaining.calls,
        "topics": [item.title for item, _ in remaining.topics],
        "days": sum(map(len, remaining.days)),
        "skipped": remaining.skipped,
    }


def _over_cap(memory: Memory, calls: int) -> str:
    left = Ledger(memory.home).calls_left()
    advice = "it stops there and can go on tomorrow. To allow more: wellworn config daily_calls N"
    return f"\nToday's cap leaves {plural(left, 'call')}, so {advice}" if calls > left else ""


def _print_plan(memory: Memory, run: Backfill, remaining: Remaining) -> None:
    if remaining.calls:
        work = f"{plural(len(remaining.topics), 'topic')} and {plural(sum(map(len, remaining.days)), 'day')}"
        click.echo(f"The plan is in {run.path}")
        click.echo(
            f"Writing its {work} takes {plural(remaining.calls, 'model call')}.{_over_cap(memory, remaining.calls)}"
        )
        click.echo("Edit it, and then run: wellworn backfill --write")
    else:
        click.echo("Nothing is left to backfill.")
    _print_skipped(remaining.skipped)


def _print_written(report: dict[str, Any]) -> None:
    entries = report["entries"]
    if entries:
        rows = [(e["id"], " ".join(filter(None, [e["status"], e["type"]])), e["title"]) for e in entries]
        output.print_table(("ID", "TYPE", "TITLE"), rows)
    click.echo(
        f"Wrote {plural(len(entries), 'entry')}, and went over {plural(report['days'], 'day')} for the timeline."
    )
    if any(entry["status"] for entry in entries):
        click.echo("Put a proposal into effect with: wellworn revise ID --accept --why Agreed")
    for title in report["declined"]:
        output.note(f"Not written, as already known or not borne out: {title}")
    _print_skipped(report["skipped"])


def _print_skipped(lines: list[int]) -> None:
    for line in lines:
        output.note(f"Line {line} of the plan is skipped: no conversation that can be seen from here is about it.")
