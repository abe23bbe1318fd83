"""`hook` and `mcp`."""

import click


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
