"""`setup` and `uninstall`."""

from __future__ import annotations

import os
import shutil
import sys

import click

from wellworn.base.background import start_sweep
from wellworn.base.config import Config
from wellworn.base.config_file import write_setting
from wellworn.base.home import Home
from wellworn.base.text import clip, one_line, plural
from wellworn.cli import output
from wellworn.cli.demo import recalled
from wellworn.cli.doctor import print_report, report_data
from wellworn.cli.keep import index_with_progress
from wellworn.cli.options import with_json, with_memory
from wellworn.cli.search import print_hit
from wellworn.hosts import wiring
from wellworn.hosts.finding import Finding
from wellworn.hosts.timer import MINUTES, timer_for
from wellworn.memory import Memory
from wellworn.models.choice import CLIENTS, all_chosen, model_name

_SESSIONS_TRIED = 30


@click.command()
@click.option("--model", metavar="NAME", help="The model for background work: claude, codex, PROVIDER:NAME or off.")
@click.option("--timer/--no-timer", default=None, help="Run the sweep on a user timer too, or stop doing so.")
@with_json
@with_memory
def setup(memory: Memory, model: str | None, timer: bool | None, as_json: bool) -> None:
    """Connect Claude Code and Codex, and index your history.

    \b
    wellworn setup
    wellworn setup --model claude:haiku --timer
    """
    if model is not None:
        _choose_model(memory.home, model)
    report = wiring.connect(memory.home)
    if not as_json:
        print_report(report)
    indexed = index_with_progress(memory, embed=False)
    if not as_json:
        click.echo()
        _show_history(memory)
    start_sweep(memory.home)

    if not (as_json or memory.home.config.model) and _offer_model(memory.home) and timer is None:
        timer = click.confirm(f"Also do this work every {MINUTES} minutes, while no agent is running?") or None
    if findings := _set_timer(memory.home, timer):
        report["Sweep"] = findings
    if as_json:
        output.print_json(report_data(report) | {"indexed": indexed})
        raise SystemExit(int(wiring.has_fault(report)))

    if findings:
        print_report({"Sweep": findings})
    if wiring.has_fault(report):
        raise click.ClickException("Set-up is not complete. See the lines marked ✗ above.")
    if steps := sum(finding.state == "todo" for findings in report.values() for finding in findings):
        click.echo(f"Left for you: {plural(steps, 'step')} marked → above. Then check with: wellworn doctor")


@click.command()
@with_json
@with_memory
def uninstall(memory: Memory, as_json: bool) -> None:
    """Disconnect Claude Code and Codex. The memory is kept."""
    report = wiring.disconnect(memory.home)
    if as_json:
        output.print_json(report_data(report) | {"home": memory.home.root})
    else:
        print_report(report)
        click.echo(f"\nYour memory stays in {memory.home.root}")
    if wiring.has_fault(report):
        raise SystemExit(1)


def _offer_model(home: Home) -> bool:
    """Whether the user took one. A refusal is saved too, so that they are asked only once."""
    clients = [client for client in CLIENTS if shutil.which(client)]
    if not (clients and sys.stdin.isatty() and sys.stdout.isatty()):
        click.echo("To have a language model keep notes and a timeline: wellworn config model claude (or codex)")
        return False
    offer = (
        "A language model can keep notes and a timeline in the background. It is sent redacted excerpts of your "
        f"conversations, in at most {home.config.daily_calls} calls a day, which count towards your plan or key."
    )
    click.echo(output.wrapped(offer))
    choice = click.prompt("Model", type=click.Choice([*clients, "off"], case_sensitive=False), default="off")
    _choose_model(home, choice)
    return choice in clients


def _choose_model(home: Home, name: str) -> None:
    chosen = model_name(name) or "off"
    write_setting(os.path.join(home.folder(), "config.toml"), "model", chosen, Config)


def _set_timer(home: Home, wanted: bool | None) -> list[Finding]:
    timer = timer_for(home)
    if not wanted:
        return [timer.remove()] if wanted is False and timer.is_installed() else []
    findings = [timer.install()]
    if findings[0].state == "ok" and any(name.partition(":")[0] not in CLIENTS for name in all_chosen(home.config)):
        findings.append(
            Finding("timer", "todo", f"If the model needs a key, give it to the timer: {timer.key_command}")
        )
    return findings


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
            click.echo("Ask about this again, in any project, and the agent is told how it went:\n")
            print_hit(hits[0], title)
            return
    if titles:
        click.echo(f"The latest is {_quoted(titles[-1])}. List them with: wellworn sessions\n")


def _quoted(title: str) -> str:
    return f"“{output.plain(clip(one_line(title), 70))}”"
