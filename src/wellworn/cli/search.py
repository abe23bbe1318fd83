"""`search`."""

from __future__ import annotations

import re

import click

from wellworn.archive.store import KINDS
from wellworn.base.terms import terms
from wellworn.cli import output
from wellworn.cli.hints import why_nothing
from wellworn.cli.options import (
    TakesText,
    completing,
    with_count,
    with_host,
    with_json,
    with_limit,
    with_memory,
    with_period,
    with_project,
)
from wellworn.recall import wording
from wellworn.recall.passages import best_part
from wellworn.vault.layout import SUBSTRATES, TYPES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from wellworn.memory import Hit, Memory


@click.command(cls=TakesText)
@click.argument("words", nargs=-1, metavar="QUERY")
@with_limit(10)
@with_count("--per-session", default=1, help="Hits from one conversation; 0 for any number.")
@with_project
@click.option(
    "--kind",
    metavar="KIND",
    shell_complete=completing(lambda: KINDS),
    help="thought, procedural, harness, tool_result_embedded, command, edit or error.",
)
@click.option(
    "--type",
    metavar="TYPE",
    shell_complete=completing(lambda: (*TYPES, "document")),
    help="Only entries of this type, such as decision; or document.",
)
@click.option(
    "--substrate",
    metavar="NAME",
    shell_complete=completing(lambda: SUBSTRATES),
    help="fact, episodic or interior. Interior thoughts come only on request.",
)
@with_host
@click.option("--file", metavar="PATH", help="Only conversations that changed this file.")
@with_period
@click.option("--archived", is_flag=True, help="Include archived entries.")
@click.option("--keyword", is_flag=True, help="By words alone, not by meaning.")
@click.option("--cross-project-boost", is_flag=True, help="Favour what recurs across projects.")
@with_json
@with_memory
@click.pass_context
def search(ctx: click.Context, /, memory: Memory, words: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Search conversations, entries and documents, in all projects.

    \b
    wellworn search how did we sign the mac app
    wellworn search "flaky test last Tuesday" --project .
    wellworn search deploy --kind command
    """
    _refuse_mistyped_option(ctx, words)
    if not (words or options["file"] or options["kind"] == "command"):
        raise click.UsageError("Give a few words to search for.")
    query = " ".join(map(str.strip, words))
    hits = memory.search(query, **options)
    if as_json:
        output.print_json([hit.as_dict() for hit in hits])
    elif not hits:
        is_empty = not any(map(memory.status().get, ("messages", "entries")))
        nothing = "The memory is empty so far. Run: wellworn setup" if is_empty else None
        click.echo(output.plain(nothing or why_nothing(memory, "Nothing matches.", **options)))
    else:
        if wording.is_doubtful(hits):
            click.echo(f"{wording.DOUBTFUL}\n")
        for hit in hits:
            print_hit(hit, query)
        output.note(f"Open one with: wellworn show {hits[0].id}")


def print_hit(hit: Hit, query: str) -> None:
    wanted = dict.fromkeys(terms(query), 1.0)
    click.echo(output.bold(output.fitted(hit.title or "Untitled")))
    if hit.title.startswith(hit.details.get("asked", "").rstrip("…")):  # the heading has just said it
        hit.details.pop("asked", None)
    click.echo(output.dim(output.wrapped(wording.attribution(hit), "  ")))
    text = best_part(hit.text, wanted, 3 * output.width() - 20)
    for paragraph in filter(None, [text if hit.substrate != "episodic" else f"“{text}”", *wording.remarks(hit)]):
        click.echo(re.sub(r"\w+", lambda word: _marked(word[0], wanted), output.wrapped(paragraph, "  ")))
    click.echo()


def _marked(word: str, wanted: dict[str, float]) -> str:
    return click.style(word, fg="yellow") if wanted.keys() & terms(word) else word


def _refuse_mistyped_option(ctx: click.Context, words: tuple[str, ...]) -> None:
    flags = [word for word in words if word.startswith("--")]
    if flags and len(words) > 1:
        import difflib

        known = [name for parameter in ctx.command.params for name in parameter.opts]
        if close := difflib.get_close_matches(flags[0], known, n=1, cutoff=0.8):
            raise click.NoSuchOption(flags[0], possibilities=close)
