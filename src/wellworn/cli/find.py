"""`sessions`, `brief` and `log`."""

import click

from wellworn.cli import output
from wellworn.cli.options import with_json, with_limit, with_memory, with_period, with_project
from wellworn.memory import Memory


@click.command()
@with_limit(20)
@with_project
@click.option("--host", help="claude-code, codex or another source.")
@with_period
@with_json
@with_memory
def sessions(memory: Memory, limit: int, as_json: bool, **filters: str | None) -> None:
    """List conversations, latest first.

    \b
    wellworn sessions --project . --since 7d
    """
    found = memory.sessions(limit, **filters)
    if as_json:
        output.print_json(found)
    elif found:
        # Codex's ids begin with the time, so it takes more of one to tell it from another.
        rows = [(s["id"][:13], output.local_time(s["ended"]), s["project"], s["length"], s["title"]) for s in found]
        output.print_table(("ID", "LAST ACTIVE", "PROJECT", "MESSAGES", "TITLE"), rows)
    else:
        click.echo("No conversations match." if any(filters.values()) else "No conversations yet. Run: wellworn index")


@click.command()
@click.option("--project", metavar="NAME", help="For this project. [default: the one here]")
@click.option("--budget", type=click.IntRange(0), metavar="BYTES", help="Instead of the config's brief_bytes.")
@with_json
@with_memory
def brief(memory: Memory, project: str | None, budget: int | None, as_json: bool) -> None:
    """Print what an agent is told when it starts here."""
    text, hits = memory.brief(project, budget)
    if as_json:
        output.print_json({"text": text, "hits": [hit.as_dict() for hit in hits]})
    else:
        click.echo(output.plain(text) or "Nothing to say here yet. Add a rule with: wellworn add --type rule")


@click.command()
@click.option(
    "--limit",
    "-n",
    type=click.IntRange(0),
    metavar="N",
    help="At most this many. [default: 20, or all with --json]",
)
@click.option("--session", metavar="ID", default="", help="Only what this conversation was told.")
@with_json
@with_memory
def log(memory: Memory, limit: int | None, session: str, as_json: bool) -> None:
    """Show exactly what agents were told, in order."""
    injections = memory.log((-1 if as_json else 20) if limit is None else limit, session)[::-1]
    if as_json:
        return output.print_json(injections)
    for injection in injections:
        heading = f"{output.local_time(injection['time'])}  {injection['event']}  session {injection['session']}"
        click.echo(f"{output.bold(heading)}\n{output.plain(injection['text'])}\n")
    if not injections:
        click.echo("No agent has been told anything yet.")
    return None
