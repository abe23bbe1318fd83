"""`show`."""

import click

from wellworn.cli import output
from wellworn.cli.options import with_count, with_json, with_memory
from wellworn.memory import Memory
from wellworn.recall.reading import sections


@click.command()
@click.argument("id")
@with_count("--context", "-C", default=3, most=10_000, help="Turns on either side of a message.")
@click.option("--all", "whole", is_flag=True, help="Include harness text, and commands in full.")
@with_json
@with_memory
def show(memory: Memory, id: str, context: int, whole: bool, as_json: bool) -> None:
    """Open a session, a message or an entry, by the start of its id or an entry's title.

    \b
    wellworn show 3f2a9c
    wellworn show "Signing Mac apps"
    """
    opened = memory.show(id, context=context)
    if as_json:
        return output.print_json(opened)
    for place, (heading, text) in enumerate(sections(opened, whole)):
        if heading:
            click.echo("\n" * bool(place) + output.bold(heading))
        click.echo(output.plain(text) if heading else output.dim(text))
    return None
