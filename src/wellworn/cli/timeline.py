"""`timeline`."""

from contextlib import suppress
from datetime import date
from itertools import groupby

import click

from wellworn.base.database import UNWRITABLE
from wellworn.cli import output
from wellworn.cli.hints import why_nothing
from wellworn.cli.options import with_json, with_limit, with_memory, with_period, with_project
from wellworn.journal.timeline import days
from wellworn.memory import Memory
from wellworn.recall.upkeep import Upkeep


@click.command()
@click.argument("words", nargs=-1, metavar="[WORDS]...")
@with_limit(30)
@with_project
@with_period
@with_json
@with_memory
def timeline(memory: Memory, words: tuple[str, ...], limit: int, as_json: bool, **filters: str | None) -> None:
    """Show what mattered each day, latest first.

    A day that no model has written shows its conversation titles and commits.

    \b
    wellworn timeline last week
    wellworn timeline signing --project .
    """
    with suppress(*UNWRITABLE):  # what is already there is still worth reading
        Upkeep(memory.home, patience_ms=200).commits()
    found = memory.reading(lambda scope: days(scope, " ".join(words), limit=limit, **filters))
    if as_json:
        return output.print_json(found)
    for day, projects in groupby(found, lambda row: row["day"]):
        click.echo(output.bold(f"{day} {date.fromisoformat(day):%A}"))
        for row in projects:
            id = f"  {output.dim(row['id'])}" if row["id"] else ""
            click.echo(f"  {output.plain(row['project'] or '(no project)')}{id}")
            for line in row["lines"]:
                click.echo(f"    - {output.wrapped(line, ' ' * 6).lstrip()}")
            if row["more"]:
                click.echo(output.dim(f"    … and {row['more']} more"))
    if not found:
        is_narrow = words or any(filters.values())
        nothing = "No days match." if is_narrow else "Nothing on the timeline yet. Run: wellworn index"
        click.echo(output.plain(why_nothing(memory, nothing, **filters)))
    return None
