"""`fix`."""

import click

from wellworn.cli import output
from wellworn.cli.options import TakesText, piped_text, with_json, with_limit, with_memory
from wellworn.memory import Memory
from wellworn.recall import wording


@click.command(cls=TakesText)
@click.argument("words", nargs=-1, metavar="[ERROR TEXT]")
@click.option("--recurring", is_flag=True, help="List the errors that keep coming back and have no entry.")
@with_limit(None, "At most this many.  [default: 3, or 10 with --recurring]")
@with_json
@with_memory
def fix(memory: Memory, words: tuple[str, ...], recurring: bool, limit: int | None, as_json: bool) -> None:
    """Say where an error was met before, and what worked.

    \b
    wellworn fix "go: cannot run *_test.go files"
    make 2>&1 | wellworn fix
    wellworn fix --recurring
    """
    if recurring:
        return _list_recurring(memory, 10 if limit is None else limit, as_json)
    if not (error := piped_text() if words in ((), ("-",)) else " ".join(map(str.strip, words))).strip():
        raise click.UsageError("Give the error's text, or pipe it in.")
    hits = memory.fix(error, 3 if limit is None else limit)
    if as_json:
        return output.print_json([hit.as_dict() for hit in hits])
    for hit in hits:
        click.echo(f"{output.bold(output.fitted(hit.title))}\n{output.wrapped(wording.shortened(hit, 1200), '  ')}\n")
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
