"""`fix`."""

import click

from wellworn.cli import output
from wellworn.cli.options import piped_text, with_json, with_limit, with_memory
from wellworn.memory import Memory
from wellworn.recall import wording


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1, metavar="[ERROR TEXT]")
@click.option("--recurring", is_flag=True, help="List the errors that keep coming back and have no entry.")
@with_limit(10)
@with_json
@with_memory
def fix(memory: Memory, words: tuple[str, ...], recurring: bool, limit: int, as_json: bool) -> None:
    """Say where an error was met before, and what worked.

    \b
    wellworn fix "go: cannot run *_test.go files"
    make 2>&1 | wellworn fix
    """
    if recurring:
        return _list_recurring(memory, limit, as_json)
    if not (error := piped_text() if words in ((), ("-",)) else " ".join(words)).strip():
        raise click.UsageError("Give the error's text, or pipe it in.")
    hits = memory.fix(error, min(limit, 3))
    if as_json:
        return output.print_json([hit.as_dict() for hit in hits])
    for hit in hits:
        click.echo(f"{output.bold(hit.title)}\n{output.wrapped(wording.shortened(hit, 1200), '  ')}\n")
    if not hits:
        click.echo("No fix is known for this error.")
    return None


def _list_recurring(memory: Memory, limit: int, as_json: bool) -> None:
    errors = memory.recurring_errors(limit)
    if as_json:
        output.print_json(errors)
    elif errors:
        rows = [(error["id"], error["sessions"], error["times"], error["error"]) for error in errors]
        output.print_table(("LATEST", "SESSIONS", "TIMES", "ERROR"), rows)
        output.note("Write one up with: wellworn add --type failure")
    else:
        click.echo("No error without an entry keeps coming back.")
