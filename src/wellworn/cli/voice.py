"""`voice`."""

from pathlib import Path

import click

from wellworn.base.errors import WellwornError
from wellworn.base.files import files_under
from wellworn.cli import output
from wellworn.cli.options import piped_text, with_json, with_memory
from wellworn.memory import Memory


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, allow_dash=True), metavar="FILE...")
@click.option("--title", default="The user's writing voice", show_default=True, help="Another title is another voice.")
@click.option("--project", "projects", multiple=True, metavar="NAME", help="A project that it is for. Repeatable.")
@with_json
@with_memory
def voice(memory: Memory, files: tuple[str, ...], title: str, projects: tuple[str, ...], as_json: bool) -> None:
    """Measure how you write, for agents that draft as you. No model is asked.

    \b
    wellworn voice ~/blog/posts letter.txt
    wellworn voice --title "Voice for release notes" --project shop CHANGELOG.md
    """
    from wellworn.journal.voice import describe_voice

    # Before measuring, which would cut a secret into pieces that redaction does not know.
    body = describe_voice([memory.redact(text) for file in dict.fromkeys(files) for text in _texts(file)])
    earlier = (e["id"] for e in memory.entries(type="voice") if (e["title"], e["state"]) == (title, "active"))
    entry = memory.add("voice", title, body, projects=projects, supersedes=next(earlier, None))
    if as_json:
        output.print_json(entry)
    else:
        click.echo(output.plain(f"{entry['body']}\n\nSaved as voice {entry['id']}: {entry['path']}"))


def _texts(file: str) -> list[str]:
    if file == "-":
        return [piped_text().replace("\r\n", "\n")]
    paths = sorted(files_under(file, (".md", ".markdown", ".txt"))) if Path(file).is_dir() else [file]
    return [_read(path) for path in paths]


def _read(path: str) -> str:
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise WellwornError(f"{path} is not UTF-8 text. Save it as plain text or Markdown in UTF-8.") from None
