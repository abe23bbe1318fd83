"""`add`, `revise`, `list` and `resolve`."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from wellworn.base.errors import WellwornError
from wellworn.cli import hints, output
from wellworn.cli.options import piped_text, with_json, with_memory, with_period, with_project
from wellworn.memory import Memory
from wellworn.vault.layout import CERTAINTIES, LIFETIMES, TYPES

F = TypeVar("F", bound=Callable[..., Any])

_REPEATABLE = {
    ("--tag", "tags"): "A tag.",
    ("--project", "projects"): "A project that it belongs to. With none, it applies everywhere.",
    ("--alias", "aliases"): "Another title.",
    ("--cue", "cues"): "Another way in which the need for it might be worded.",
    ("--rejected", "rejected"): "An option that was turned down.",
    ("--evidence", "evidence"): "A path, commit or message id that backs it.",
    ("--guard", "guard"): "For a rule or failure: a glob over a command or edited path, to stop it once.",
    ("--path", "paths"): "For a rule: a glob over the files that it is about.",
    ("--figure", "figures"): "An SVG or PNG file to attach.",
}


def _with_properties(command: F) -> F:
    options = [
        click.option(*names, multiple=True, metavar="TEXT", help=f"{about} Repeatable.")
        for names, about in _REPEATABLE.items()
    ]
    options += [
        click.option("--lifetime", type=click.Choice(list(LIFETIMES), case_sensitive=False), help="[default: by type]"),
        click.option("--certainty", type=click.Choice(CERTAINTIES, case_sensitive=False), help="[default: observed]"),
        click.option("--confidence", type=float, help="From 0 to 1."),
        click.option("--due", metavar="WHEN", help="For a prediction: when to resolve it, such as 7d."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def _given(properties: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in properties.items() if value is not None and value != ()}


def _report(verb: str, entry: dict[str, Any], as_json: bool) -> None:
    if as_json:
        output.print_json(entry)
    else:
        click.echo(output.plain(f"{verb} {entry['type']} {entry['id']}: {entry['path']}"))


@click.command()
@click.option(
    "--type",
    type=click.Choice(list(TYPES), case_sensitive=False),
    metavar="TYPE",
    default="note",
    show_default=True,
    help=f"What it is: {', '.join(TYPES)}.",
)
@click.option("--title", required=True, help="The topic, as someone would look for it.")
@click.option("--why", help="The reason for a decision, or the root cause of a failure.")
@_with_properties
@click.option("--supersedes", metavar="ID", help="The entry that this one retires.")
@click.option("--private", is_flag=True, help="Only --agent may see it.")
@click.option("--new", is_flag=True, help="It is a different topic from the entries that are close to it.")
@with_json
@with_memory
def add(memory: Memory, as_json: bool, **properties: Any) -> None:
    """Write an entry. Its body is read from standard input.

    \b
    wellworn add --title "Signing Mac apps" --tag macos < notes.md
    wellworn add --type decision --title "Queue in Postgres" --why "One less server" --rejected Redis
    wellworn add --type rule --title "Never force-push" --guard "git push*--force*"
    """
    from wellworn.journal.writing import CloseEntriesError

    body = piped_text()
    try:
        entry = memory.add(body=body, **_given(properties))
    except CloseEntriesError as error:
        if as_json:
            output.print_json({"closest": [hit.as_dict() for hit in error.closest]})
        raise
    except WellwornError as error:
        if not body.strip() and str(error).endswith(" body."):
            raise WellwornError(f"{error} Give it on standard input: wellworn add … < FILE") from None
        raise
    _report("Added", entry, as_json)
    if properties["projects"] and not as_json:
        _note_misspelt(entry["projects"], hints.recent_projects(memory))


def _note_misspelt(projects: list[str], known: list[str]) -> None:
    for project in projects:
        if meant := hints.likely_meant(project, known):
            output.note(f"No conversation has been in the project {project!r}. Did you mean {meant!r}?")


@click.command()
@click.argument("id")
@click.option("--why", required=True, help="The reason for the revision, for the history.")
@click.option("--allow-removal", is_flag=True, help="Let it drop existing material.")
@click.option("--version", help="The version that you read. A later one is not overwritten.")
@click.option("--title", help="A new title.")
@_with_properties
@click.option("--accept", is_flag=True, help="Put a proposed or archived entry into effect.")
@click.option("--share", is_flag=True, help="Let every agent see a private entry.")
@with_json
@with_memory
def revise(memory: Memory, id: str, accept: bool, share: bool, as_json: bool, **changes: Any) -> None:
    """Change an entry. The whole new body is read from standard input; with none, the body stays.

    Tags, cues and other lists are added to, or with --allow-removal replaced.

    \b
    wellworn revise 9b41 --why "altool is gone" < signing.md
    wellworn revise 9b41 --why "Still true"
    """
    changes |= {"status": "" if accept else None, "owner": "" if share else None}
    body = piped_text()
    _report("Revised", memory.revise(id, body if body.strip() else None, **_given(changes)), as_json)


@click.command("list")
@click.option("--type", type=click.Choice(list(TYPES), case_sensitive=False), metavar="TYPE", help="Such as decision.")
@with_project
@with_period
@click.option("--guards", is_flag=True, help="Only entries that carry a guard.")
@click.option("--archived", "--all", is_flag=True, help="Include archived entries.")
@with_json
@with_memory
def list_entries(memory: Memory, guards: bool, as_json: bool, **filters: Any) -> None:
    """List entries and their guards, latest first.

    \b
    wellworn list --type decision --project .
    wellworn list --guards
    """
    entries = [entry for entry in memory.entries(**filters) if entry["guard"] or not guards]
    if as_json:
        output.print_json(entries)
    elif entries:
        rows = [
            (
                e["id"],
                e["type"],
                output.local_time(e["updated"], "%Y-%m-%d"),
                ", ".join(e["projects"]),
                _label(e),
            )
            for e in entries
        ]
        output.print_table(("ID", "TYPE", "UPDATED", "PROJECTS", "TITLE"), rows)
    else:
        nothing = "No entries match. To write one, see: wellworn add --help"
        click.echo(output.plain(hints.why_nothing(memory, nothing, **filters)))


def _label(entry: dict[str, Any]) -> str:
    remarks = [entry["state"]] * (entry["state"] != "active") + ["due for review"] * entry["due_for_review"]
    remarks += ["private"] * bool(entry["owner"]) + [f"guard: {glob}" for glob in entry["guard"]]
    return f"{entry['title']} ({'; '.join(remarks)})" if remarks else str(entry["title"])


@click.command()
@click.argument("id")
@click.argument("came_true", type=bool, required=False, metavar="[OUTCOME]")
@click.option("--outcome", type=bool, metavar="true|false", help="Whether it came true.")
@click.option("--lesson", help="What to learn from it. [default: standard input]")
@with_json
@with_memory
def resolve(
    memory: Memory, id: str, came_true: bool | None, outcome: bool | None, lesson: str | None, as_json: bool
) -> None:
    """Record how a prediction turned out.

    \b
    wellworn resolve 5d02 false --lesson "The cache was not the bottleneck"
    """
    if (came_true := outcome if came_true is None else came_true) is None:
        raise WellwornError(f"Say whether it came true: wellworn resolve {id} true, or false.")
    _report("Resolved", memory.resolve(id, came_true, lesson or piped_text().strip()), as_json)


@click.command()
@with_json
@with_memory
def guide(memory: Memory, as_json: bool) -> None:
    """Print what is worth remembering, and how to write it."""
    if as_json:
        output.print_json({"text": memory.guide()})
    else:
        click.echo(memory.guide().rstrip())
