"""`hook` and `mcp`."""

import click

from wellworn.cli.options import with_memory
from wellworn.memory import Memory


@click.command()
@click.option(
    "--host",
    type=click.Choice(["claude-code", "codex"]),
    default="claude-code",
    show_default=True,
    help="Whose payload this is.",
)
@click.pass_context
def hook(ctx: click.Context, host: str) -> None:
    """Answer a host's hook, whose payload is on standard input."""
    from wellworn.hooks import run

    run(["--host", host, "--agent", ctx.find_root().params["agent"] or ""])


@click.command()
@with_memory
def mcp(memory: Memory) -> None:
    """Serve the memory over MCP on standard input and output."""
    from wellworn.mcp.server import build_server

    build_server(lambda: memory).run()
