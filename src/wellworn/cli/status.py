"""`status`."""

import sys

import click

from wellworn.base.text import plural
from wellworn.cli import output
from wellworn.cli.options import with_json, with_memory
from wellworn.memory import Memory


@click.command()
@with_json
@with_memory
def status(memory: Memory, as_json: bool) -> None:
    """Show what the memory holds, what it has done, and any problems."""
    report = memory.status()
    if as_json:
        return output.print_json(report)

    messages, sessions, projects, documents = (
        plural(report[f"{noun}s"], noun) for noun in ("message", "session", "project", "document")
    )
    latest = f"; the latest at {output.local_time(report['latest'])}" if report["latest"] else ". Run: wellworn setup"
    tokens = plural(report["tokens_added"], "token")
    lines = {
        "Home": f"{report['home']} ({report['bytes'] / 1e6:.1f} MB)",
        "Archive": f"{messages} in {sessions} and {projects}{latest}",
        "Vault": f"{plural(report['entries'], 'entry')}, and {documents} indexed beside them",
        "Search": report["search"],
        "Recalls": f"{report['recalls']:,}, of which {report['recalls_opened']:,} opened; about {tokens} added in all",
    }
    if (checkpoints := report["checkpoints"]) and any(checkpoints.values()):
        lines["Checkpoints"] = ", ".join(f"{name.replace('_', ' ')} {count:,}" for name, count in checkpoints.items())
    if ledger := report["model_calls_today"]:
        calls, failed = (sum(line[name] for line in ledger) for name in ("calls", "failed"))
        lines["Model"] = f"{plural(calls, 'call')} today, of which {failed} failed"
    if report["secrets_redacted"]:
        lines["Secrets"] = f"{report['secrets_redacted']:,} redacted. See: wellworn secrets"
    for name, line in lines.items():
        shown = line if name == "Home" or not sys.stdout.isatty() else output.wrapped(line, " " * 13).lstrip()
        click.echo(output.bold(name.ljust(13)) + shown)
    for problem in report["problems"]:
        click.echo(click.style("Problem".ljust(13), fg="red", bold=True) + output.plain(problem))
    return None
