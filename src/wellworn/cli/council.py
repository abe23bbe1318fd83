"""`council`."""

from typing import Any

import click

from wellworn.base.errors import WellwornError
from wellworn.cli import output
from wellworn.cli.options import with_json, with_memory
from wellworn.memory import Memory

_HITS = 10


@click.command()
@click.argument("question", nargs=-1)
@click.option("--model", "models", multiple=True, metavar="NAME", help="An adviser's model. Give it twice for two.")
@click.option("--project", "projects", multiple=True, metavar="NAME", help="A project that the outcome belongs to.")
@click.option("--promote", metavar="ID", help="Make this hypothesis a decision.")
@click.option("--title", help="With --promote: the decision in your own words.")
@click.option("--why", help="With --promote: your own reason.")
@with_json
@with_memory
def council(
    memory: Memory, question: tuple[str, ...], models: tuple[str, ...], projects: tuple[str, ...],
    promote: str | None, title: str | None, why: str | None, as_json: bool,
) -> None:  # fmt: skip
    """Have two advisers debate a question, and save the outcome as a hypothesis.

    \b
    wellworn council "Should the job queue move to Redis?"
    wellworn council --model claude --model codex "Should the job queue move to Redis?"
    wellworn council --promote 9b41
    """
    from wellworn.journal.council import promoted

    if promote and (question or models):
        raise click.UsageError("Either ask a question or give --promote.")
    if not promote and (title or why):
        raise click.UsageError("--title and --why go with --promote.")
    place: dict[str, Any] = {"projects": projects} if projects else {}
    if promote:
        entry = memory.add(**promoted(memory.show(promote), title, why) | place)
    else:
        entry = _convene(memory, " ".join(question), models, place, quiet=as_json)

    if as_json:
        return output.print_json(entry)
    if not promote:
        click.echo(f"{output.bold(entry['title'])}\n{output.wrapped(entry['why'] or '')}\n")
        click.echo(output.plain(entry["body"]).partition("\n## Last words")[0])
    advice = "" if promote else f" To make it a decision: wellworn council --promote {entry['id']}"
    click.echo(f"Saved as {entry['type']} {entry['id']}.{advice}")
    return None


def _convene(
    memory: Memory, question: str, models: tuple[str, ...], place: dict[str, Any], quiet: bool
) -> dict[str, Any]:
    from wellworn.journal.council import Council
    from wellworn.models.asking import ModelError

    council = Council(memory.home, question, memory.search(question, _HITS, per_session=2), models)
    try:
        for speech in council.debate():
            if not quiet:
                output.note(f"{output.wrapped(str(speech))}\n")
        return memory.add(**council.conclusion() | place)
    except ModelError as error:
        if not council.speeches:
            raise
        saved = memory.add(**council.unfinished() | place)
        raise WellwornError(f"{error} The debate so far is kept: wellworn show {saved['id']}") from None
