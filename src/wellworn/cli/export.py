"""`export`."""

import sys
from pathlib import Path

import click

from wellworn.base.errors import WellwornError
from wellworn.base.text import plural
from wellworn.cli import output
from wellworn.cli.options import with_json, with_memory
from wellworn.memory import Memory
from wellworn.recall import lookup
from wellworn.recall.scope import Scope

_NO_LOCK = (
    "The site has no lock of its own: whoever can reach its files can read them. "
    "To serve it only behind Cloudflare Access, follow the steps in its wrangler.jsonc."
)


@click.command()
@click.argument("what", metavar="site DIR | json | ID")
@click.argument("folder", metavar="", required=False, type=click.Path(path_type=Path))
@with_json
@with_memory
def export(memory: Memory, what: str, folder: Path | None, as_json: bool) -> None:
    """Write a static site, one entry to publish, or everything.

    \b
    wellworn export site ./site           the shared entries, with search
    wellworn export 3f2a9c > post.md      without evidence and private links
    wellworn export json > memory.json    all that you may see
    """
    if (what == "site") != (folder is not None):
        raise click.UsageError("Only a site takes a folder, and it needs one: wellworn export site DIR")
    if folder:
        _export_site(memory, folder.expanduser().absolute(), as_json)
    elif what == "json":
        from wellworn.web.dump import dump

        memory.reading(lambda scope: sys.stdout.buffer.writelines(dump(scope)))
    else:
        memory.reading(lambda scope: _export_entry(scope, what, as_json), transcripts=False)


def _export_site(memory: Memory, folder: Path, as_json: bool) -> None:
    from wellworn.web.site import write_site

    count = memory.reading(lambda scope: write_site(scope, folder), transcripts=False)
    if as_json:
        output.print_json({"folder": str(folder), "entries": count, "warning": _NO_LOCK})
    else:
        click.echo(
            f"Wrote {plural(count, 'shared entry')} to {folder}. Open its index.html.\n{output.wrapped(_NO_LOCK)}"
        )


def _export_entry(scope: Scope, given: str, as_json: bool) -> None:
    from wellworn.web.publishing import Publisher, as_markdown

    kind, id = lookup.identify(scope, given)
    if kind != "note":
        raise WellwornError(f"{given} is a {kind}, and only entries can be exported. Read it with: wellworn show {id}")
    entry = Publisher(scope).entry(id, pages={})
    if as_json:
        output.print_json({"id": id, "title": entry["title"], "markdown": as_markdown(entry)})
    else:
        click.echo(output.plain(as_markdown(entry)))
