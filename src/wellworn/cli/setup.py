"""`setup` and `uninstall`."""

from __future__ import annotations

import click

from wellworn.base.background import start_sweep
from wellworn.base.text import clip, one_line, plural
from wellworn.cli import output
from wellworn.cli.demo import recalled
from wellworn.cli.doctor import print_report
from wellworn.cli.keep import index_with_progress
from wellworn.cli.options import with_memory
from wellworn.cli.search import print_hit
from wellworn.hosts import wiring
from wellworn.memory import Memory

_SESSIONS_TRIED = 30


@click.command()
@with_memory
def setup(memory: Memory) -> None:
    """Connect Claude Code and Codex, and index your history."""
    report = wiring.connect(memory.home)
    print_report(report)
    index_with_progress(memory, embed=False)
    click.echo()
    _show_history(memory)
    start_sweep(memory.home)

    if wiring.has_fault(report):
        raise click.ClickException("Set-up is not complete. See the lines marked ✗ above.")
    if steps := sum(finding.state == "todo" for findings in report.values() for finding in findings):
        click.echo(f"Left for you: {plural(steps, 'step')} marked → above. Then check with: wellworn doctor")


@click.command()
@with_memory
def uninstall(memory: Memory) -> None:
    """Disconnect Claude Code and Codex. The memory is kept."""
    report = wiring.disconnect(memory.home)
    print_report(report)
    click.echo(f"\nYour memory stays in {memory.home.root}")
    if wiring.has_fault(report):
        raise SystemExit(1)


def _show_history(memory: Memory) -> None:
    status = memory.status()
    if not status["sessions"]:
        click.echo("There are no conversations to remember yet. To see it at work, run: wellworn demo")
        return
    sessions, projects = plural(status["sessions"], "conversation"), plural(status["projects"], "project")
    click.echo(f"Wellworn remembers {sessions} in {projects}.\n")

    # Oldest first, as the likeliest to have been forgotten.
    titles = [session["title"] for session in reversed(memory.sessions(_SESSIONS_TRIED))]
    for title in titles:
        if hits := recalled(memory, title)[1]:
            click.echo(f"Ask again about {_quoted(title)}, in any project, and the agent is told:\n")
            print_hit(hits[0], title)
            return
    if titles:
        click.echo(f"The latest is {_quoted(titles[-1])}. List them with: wellworn sessions\n")


def _quoted(title: str) -> str:
    return f"“{output.plain(clip(one_line(title), 70))}”"
