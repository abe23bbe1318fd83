"""`index`, `reclassify` and `sweep`."""

from __future__ import annotations

import gc
import os
import sys
import threading

import click

from wellworn.base.text import plural
from wellworn.cli import output
from wellworn.cli.options import with_json, with_memory
from wellworn.journal import sweep as sweeping

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from wellworn.memory import Memory


def index_with_progress(memory: Memory, paths: Sequence[str] = (), **options: bool) -> dict[str, Any]:
    gc.set_threshold(200_000)  # indexing makes many small objects and hardly a cycle
    with output.progress_bars() as progress:
        return memory.index(paths, parallel=True, progress=progress, **options)


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(), metavar="[PATH]...")
@click.option("--rebuild", is_flag=True, help="Read and index everything again. Nothing archived is lost.")
@click.option("--no-embed", is_flag=True, help="Leave search by meaning to the sweep.")
@with_json
@with_memory
def index(memory: Memory, paths: tuple[str, ...], rebuild: bool, no_embed: bool, as_json: bool) -> None:
    """Bring everything up to date, or read PATH.

    PATH is a transcript, a backup folder, a git repository, an export from ChatGPT, Claude.ai or Discord,
    JSON from gh, or plain JSON Lines.

    \b
    wellworn index
    wellworn index ~/Downloads/export.zip
    wellworn index /mnt/backup/.claude
    """
    _give_way()
    report = index_with_progress(memory, paths, rebuild=rebuild, embed=not no_embed)
    if as_json:
        return output.print_json(report)
    added = f"{plural(report['messages_added'], 'new message')} from {plural(report['files_read'], 'file')}."
    click.echo(f"Archived {added}" if report["files_read"] else "The archive is up to date.")
    if report["passages_embedded"]:
        click.echo(f"Embedded {plural(report['passages_embedded'], 'passage')} for search by meaning.")
    elif not no_embed and (status := memory.status())["messages"] and status["search"].startswith("by keyword only"):
        output.note(f"Search is {status['search']}")
    for problem in memory.problems():
        output.note(problem)
    return None


@click.command()
@with_json
@with_memory
def reclassify(memory: Memory, as_json: bool) -> None:
    """Apply the config's registers to what is already stored."""
    changed = memory.reclassify()
    if as_json:
        output.print_json({"changed": changed})
    else:
        click.echo(f"{plural(changed, 'message')} changed kind.")


@click.command()
@click.option("--quiet", is_flag=True, help="Print nothing.")
@with_json
@with_memory
def sweep(memory: Memory, quiet: bool, as_json: bool) -> None:
    """Do the background work now. Hooks start this by themselves."""
    _give_way()
    # Every job can be killed without loss, so overrunning is ended bluntly.
    limit = threading.Timer(sweeping.TIME_LIMIT, os._exit, [1])
    limit.daemon = True
    limit.start()
    home = memory.home
    os.chdir(home.folder())  # or it would keep the project's folder in use
    failures = sweeping.sweep(home)
    if as_json:
        output.print_json({"ran": failures is not None, "problems": list((failures or {}).values())})
    elif not quiet:
        click.echo("A sweep is already running." if failures is None else "\n".join(failures.values()) or "Swept.")


def _give_way() -> None:
    """To hooks, pages and whatever else a person is waiting for."""
    if sys.platform != "win32":
        os.nice(10)
