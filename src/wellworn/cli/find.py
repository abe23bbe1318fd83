"""`sessions`, `brief` and `log`."""

import click

from wellworn.cli import output
from wellworn.cli.hints import why_nothing
from wellworn.cli.options import with_count, with_host, with_json, with_limit, with_memory, with_period, with_project
from wellworn.memory import Memory


@click.command()
@with_limit(20)
@with_project
@with_host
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
    elif any(filters.values()) or not limit:
        click.echo(output.plain(why_nothing(memory, "No conversations match.", **filters)))
    else:
        click.echo("No conversations yet. Run: wellworn index")


@click.command()
@click.option("--project", metavar="NAME", help="For this project. [default: the one here]")
@with_count("--budget", default=None, metavar="BYTES", help="Instead of the config's brief_bytes.")
@with_json
@with_memory
def brief(memory: Memory, project: str | None, budget: int | None, as_json: bool) -> None:
    """Print what an agent is told when it starts here.

    \b
    wellworn brief
    wellworn brief --project shop --budget 2000
    """
    text, hits = memory.brief(project, budget)
    if as_json:
        output.print_json({"text": text, "hits": [hit.as_dict() for hit in hits]})
    else:
        nothing = "Nothing to say here yet. Add a rule with: wellworn add --type rule --title TEXT"
        click.echo(output.plain(text or why_nothing(memory, nothing, project)))


@click.command()
@with_limit(None, "At most this many.  [default: 20, or all with --json]")
@click.option("--session", metavar="ID", default="", help="Only what this conversation was told.")
@with_json
@with_memory
def log(memory: Memory, limit: int | None, session: str, as_json: bool) -> None:
    """Show exactly what agents were told, in order.

    \b
    wellworn log -n 3
    wellworn log --session 7c1e42d0
    """
    injections = memory.log((-1 if as_json else 20) if limit is None else limit, session)[::-1]
    if as_json:
        return output.print_json(injections)
    for injection in injections:
        heading = f"{output.local_time(injection['time'])}  {injection['event']}  session {injection['session']}"
        click.echo(f"{output.bold(heading)}\n{output.plain(injection['text'])}\n")
    if not injections:
        click.echo(f"No {'conversation with that id' if session else 'agent'} has been told anything yet.")
    return None
