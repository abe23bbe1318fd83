"""`audit`."""

from typing import Any

import click

from wellworn.base.text import plural
from wellworn.cli import output
from wellworn.cli.options import with_json, with_memory
from wellworn.memory import Memory

_FINDINGS = (
    "proposed",
    "due_for_review",
    "decisions_with_no_reason",
    "too_vague",
    "broken_links",
    "never_read",
    "projects_with_no_memory",
)
_SHOWN = 8


@click.command()
@with_json
@with_memory
def audit(memory: Memory, as_json: bool) -> None:
    """Show where the vault falls short, and how to mend it."""
    report = memory.audit()
    if as_json:
        return output.print_json(report)
    share = report["decisions_with_a_reason"]
    reasons = "" if share is None else f" {share:.0%} of decisions give a reason."
    click.echo(f"{plural(report['entries'], 'entry')} in effect.{reasons}")
    for name in filter(report.get, _FINDINGS):
        click.echo("\n" + output.bold(f"{name.replace('_', ' ').capitalize()} ({len(report[name])})"))
        for finding in report[name][:_SHOWN]:
            link = f" links to [[{finding['link']}]]" if "link" in finding else ""
            click.echo(f"  {output.plain(finding['title'] + link)}\n    {output.dim(finding['mend'])}")
        if len(report[name]) > _SHOWN:
            click.echo(output.dim("  See the rest with --json."))
    _print_rules(report["rules"])
    _print_calibration(report["predictions"])
    return None


def _print_rules(rules: list[dict[str, Any]]) -> None:
    if rules:
        click.echo("\n" + output.bold(f"Rules and failures ({len(rules)})"))
        rows = [
            (
                r["shown"],
                r["last_shown"] and output.local_time(r["last_shown"]),
                r["stopped"],
                r["came_back"],
                r["title"],
            )
            for r in rules
        ]
        output.print_table(("SHOWN", "LAST SHOWN", "STOPPED", "CAME BACK", "RULE"), rows)
    for rule in rules:
        if rule["mend"]:
            click.echo(f"A guard would stop {output.plain(rule['title'])!r}:\n    {output.dim(rule['mend'])}")


def _print_calibration(predictions: dict[str, Any]) -> None:
    if predictions["resolved"]:
        click.echo("\n" + output.bold(f"Predictions ({predictions['resolved']} resolved, {predictions['open']} open)"))
        click.echo(f"Brier score {predictions['brier']:.3f}: 0 is perfect, and 0.25 is always saying 50%.")
        rows = [
            (f"{b['confidence']:.0%}", f"{b['came_true']:.0%}", b["predictions"]) for b in predictions["calibration"]
        ]
        output.print_table(("SAID", "CAME TRUE", "PREDICTIONS"), rows)
