"""`sync`."""

import sys

import click
from msgspec import structs

from wellworn.base.config import Config
from wellworn.base.config_file import write_setting
from wellworn.base.text import plural
from wellworn.cli import output
from wellworn.cli.options import with_json, with_memory
from wellworn.memory import Memory


@click.command()
@click.option("--remote", metavar="URL", help="Join this private git repository.")
@click.option("--archive/--no-archive", default=None, help="From now on, share conversations too, or stop.")
@click.option("--leave", is_flag=True, help="Stop syncing. Nothing is deleted.")
@with_json
@with_memory
def sync(memory: Memory, remote: str | None, archive: bool | None, leave: bool, as_json: bool) -> None:
    """Share this memory between machines, through git.

    Run it once with --remote on each machine. After that it happens by itself.

    \b
    wellworn sync --remote git@github.com:you/memory.git
    wellworn sync --archive
    """
    from wellworn.journal.sync import exchange

    if leave:
        if remote or archive is not None:
            raise click.UsageError("--leave takes no other option.")
        exchange.leave(memory.home)
        return output.print_json({"remote": None}) if as_json else click.echo("This machine no longer syncs.")
    if archive is not None:
        memory.home.folder()
        write_setting(memory.home.path("config.toml"), "sync_archive", archive, Config)
    if memory.home.config.sync_archive:
        memory.index(embed=False)
    report = exchange.sync(memory.home, remote, attended=bool(sys.stdin and sys.stdin.isatty()))
    if as_json:
        return output.print_json(structs.asdict(report))
    received = _amounts(report.files_received, report.conversations_received)
    sent = _amounts(report.files_sent, report.conversations_sent)
    moved = f"Received {received or 'nothing'}; sent {sent or 'nothing'}." if received or sent else "Nothing was new."
    click.echo(output.plain(f"In sync with {report.remote}. {moved}"))
    for path in report.conflicts:
        click.echo(output.plain(f"Changed on two machines, and holds both versions: {path}"))
    return None


def _amounts(files: int, conversations: int) -> str:
    return " and ".join(plural(n, noun) for n, noun in ((files, "file"), (conversations, "conversation")) if n)
