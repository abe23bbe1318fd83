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
    """Answer a host's hook, whose payload is on standard input.

    \b
    echo '{"hook_event_name": "SessionStart", "session_id": "try"}' | wellworn hook
    """
    from wellworn.hooks import run

    run(["--host", host, "--agent", ctx.find_root().params["agent"] or ""])


@click.command()
@click.option("--companions", is_flag=True, help="Add the scout's, Typefully's and Etherscan's tools.")
@with_memory
def mcp(memory: Memory, companions: bool) -> None:
    """Serve the memory over MCP on standard input and output.

    `setup` connects Claude Code and Codex. Give any other MCP client this command.
    """
    from wellworn.mcp.server import build_server

    server = build_server(lambda: memory)
    if companions:
        from wellworn.cli.companions import require_extra

        require_extra()
        from wellworn.companions.tools import mcp_tools

        for tool, only_reads in mcp_tools(memory):
            server.offer_outside(tool, only_reads)
    server.run()
