"""`secrets`, `pause` and `forget`."""

import sys

import click

from wellworn.base.errors import WellwornError
from wellworn.base.text import plural
from wellworn.cli import output
from wellworn.cli.options import with_json, with_memory
from wellworn.memory import Memory


@click.command()
@with_json
@with_memory
def secrets(memory: Memory, as_json: bool) -> None:
    """List the kinds of secret seen, and where, so you can rotate them."""
    seen = memory.secrets()
    if as_json:
        output.print_json(seen)
    elif seen:
        rows = [
            (
                s["kind"],
                output.local_time(s["time"]),
                s["project"],
                s.get("path") or s["message"] or s["session"],
            )
            for s in seen
        ]
        output.print_table(("KIND", "SEEN", "PROJECT", "WHERE"), rows)
        output.note(
            "Wellworn kept none of the values, but the original files still hold them. Rotate any that are real."
        )
    else:
        click.echo("No secrets have been seen.")


@click.command()
@click.argument("session", required=False, envvar=["CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID"])
@with_json
@with_memory
def pause(memory: Memory, session: str | None, as_json: bool) -> None:
    """Forget a conversation and keep the rest of it out.

    From an agent's shell, SESSION is the current one. Typing just "pause wellworn" as a prompt does the same.

    \b
    wellworn pause 7c1e42d0
    """
    if not session:
        raise WellwornError("Say which conversation to pause: wellworn pause ID. See the ids with: wellworn sessions")
    paused = memory.pause(session)
    if as_json:
        output.print_json({"paused": paused})
    else:
        click.echo(f"Paused {paused}. Nothing of it is kept, now or after a resume.")


@click.command()
@click.argument("id", required=False)
@click.option("--project", metavar="NAME", help="Every conversation so far in this project.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@with_json
@with_memory
def forget(memory: Memory, id: str | None, project: str | None, yes: bool, as_json: bool) -> None:
    """Erase a session, a project or an entry for good. The hosts' own files are never touched.

    \b
    wellworn forget 7c1e42d0 --yes
    wellworn forget --project client-site
    """
    if not yes:
        plan = memory.forget(id, project=project, dry_run=True)
        subject = f"the {plan['forgotten']} {plan['title']!r}"
        if plan["forgotten"] == "project":
            subject = f"{plural(len(plan['sessions']), 'conversation')} of {subject}"
        if not (sys.stdin and sys.stdin.isatty()):
            raise WellwornError(f"This would erase {subject} for good. To go ahead, add --yes.")
        click.confirm(f"Erase {subject} for good?", abort=True, err=True)
    report = memory.forget(id, project=project)
    if as_json:
        return output.print_json(report)
    if report["forgotten"] == "entry":
        click.echo(output.plain(f"Forgot {report['title']!r}. The vault's git history still has its text."))
    else:
        click.echo(f"Forgot {plural(len(report['sessions']), 'session')}.")
    if report["cited_by"]:
        click.echo("These entries cite it, and were kept:")
        output.print_table(("ID", "TITLE"), [(entry["id"], entry["title"]) for entry in report["cited_by"]])
    return None
