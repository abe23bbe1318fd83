"""`topics`."""

from typing import Any

import click

from wellworn.base.text import clip, plural
from wellworn.cli import output
from wellworn.cli.hints import why_nothing
from wellworn.cli.options import with_count, with_json, with_limit, with_memory, with_project
from wellworn.memory import Memory


@click.command()
@with_limit(20)
@click.option("--since", metavar="WHEN", help="From this time: 30d, 2026-03-01.")
@with_project
@with_count("--min-cluster-size", default=3, least=2, help="A topic spans at least this many conversations.")
@click.option("--unwritten", is_flag=True, help="Only what has been solved repeatedly and has no note.")
@with_json
@with_memory
def topics(memory: Memory, as_json: bool, **options: Any) -> None:
    """List the subjects that keep coming up.

    \b
    wellworn topics --since 90d
    wellworn topics --unwritten
    """
    found = memory.topics(**options)
    if as_json:
        return output.print_json(found)
    for topic in found:
        size = f"{plural(topic['size'], 'thought')} in {plural(topic['sessions'], 'conversation')}"
        about = f"{size}; {', '.join(topic['projects'][:4])}; {topic['trend']}"
        click.echo(f"{output.bold(topic['label'])}  {output.dim(about)}")
        for sample in topic["samples"][:2]:
            click.echo(output.plain(f"  {sample['id'][:8]} “{clip(sample['text'], output.width() - 14)}”"))
    if found:
        click.echo(output.dim(f"\nNoise: {plural(found[0]['noise'], 'thought')} in no topic."))
    elif (search := memory.status()["search"]).startswith("by keyword and by meaning"):
        nothing = (
            f"No {'unwritten ' * options['unwritten']}topic spans {options['min_cluster_size']} conversations yet."
        )
        click.echo(output.plain(why_nothing(memory, nothing, **options)))
    else:
        click.echo(f"Topics are found by meaning, but search is {search}")
    return None
