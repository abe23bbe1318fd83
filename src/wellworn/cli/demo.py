"""`demo`."""

from __future__ import annotations

import os
import tempfile
import time
from pathlib import Path

import click

from wellworn.cli import output
from wellworn.cli.demo_history import CONVERSATIONS, write_history
from wellworn.cli.search import print_hit
from wellworn.memory import Hit, Memory
from wellworn.recall.prompt import recall_for_prompt
from wellworn.recall.query import Query

PROMPTS = {
    "In a new project, months later, you ask": "Set up code signing and notarization for this macOS app",
    "Then you ask": "fix the tests",
}
QUERY = "duplicate orders stripe"


@click.command()
def demo() -> None:
    """See it work on a small invented history. Yours is not touched."""
    with tempfile.TemporaryDirectory(prefix="wellworn-demo-") as folder:
        os.environ.update(CLAUDE_CONFIG_DIR=folder, CODEX_HOME=folder, WELLWORN_BACKGROUND="0")
        write_history(Path(folder), time.time())
        memory = Memory(Path(folder, "memory"))
        memory.index(embed=False)
        click.echo(f"An invented history of {len(CONVERSATIONS)} conversations, in a temporary folder.\n")

        for lead, prompt in PROMPTS.items():
            click.echo(f"{lead}: {output.bold(prompt)}")
            told, _ = recalled(memory, prompt)
            click.echo("The agent is told:\n" if told else "The agent is told nothing.")
            for line in told.splitlines():
                click.echo(click.style(output.wrapped(line, "  "), fg="cyan"))
            click.echo()

        click.echo(f"You can look things up yourself: {output.bold(f'wellworn search {QUERY}')}\n")
        for hit in memory.search(QUERY, limit=2, keyword=True):
            print_hit(hit, QUERY)
    click.echo("To do this with your own history, run: wellworn setup")


def recalled(memory: Memory, prompt: str) -> tuple[str, list[Hit]]:
    """What the prompt hook would say in a new conversation."""
    return memory.reading(lambda scope: recall_for_prompt(scope, Query(scope.db, prompt, scope.home.now()), "", set()))
