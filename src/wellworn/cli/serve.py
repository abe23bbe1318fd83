"""`serve` and `token`."""

import socket
import sys
from contextlib import suppress

import click
import msgspec

from wellworn.archive.projects import project_named
from wellworn.base.errors import WellwornError
from wellworn.base.home import Home
from wellworn.cli import output
from wellworn.cli.options import with_count, with_json
from wellworn.memory import Memory
from wellworn.web.signin import SignIn
from wellworn.web.tokens import Tokens

_EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@click.command()
@with_count("--port", default=7437, most=65535, help="0 takes a free one.")
@click.option(
    "--bind",
    metavar="ADDRESS",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. Other machines need a name from public_hosts.",
)
@click.option("--sign-out", is_flag=True, help="First end every browser's sign-in.")
def serve(port: int, bind: str, sign_out: bool) -> None:
    """Read the memory in a browser, and offer it over MCP on HTTP.

    It prints the address at which to sign in, and runs until you press Ctrl-C.
    """
    home = Home()
    host = _EVERY_ADDRESS.get(bind, bind)
    if host not in ("127.0.0.1", "::1", "localhost", *home.config.public_hosts):
        raise WellwornError(
            f"The reader would refuse requests to {host}. Allow it: wellworn config public_hosts {host}"
        )
    try:
        listener = socket.create_server((bind, port), family=socket.AF_INET6 if ":" in bind else socket.AF_INET)
    except OSError as error:
        raise WellwornError(
            f"Cannot listen on {bind}, port {port}: {error.strerror}. Try: wellworn serve --port 0"
        ) from None
    # Connections inherit it. Without it each reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    sign_in = SignIn(home, sign_out)
    authority = f"[{host}]" if ":" in host else host
    click.echo(f"Sign in at http://{authority}:{listener.getsockname()[1]}/?token={sign_in.token}")

    import uvicorn

    from wellworn.web.app import build_app

    # Each row from SQLite waits for the interpreter's lock, by default 5 ms whenever another page is being made.
    sys.setswitchinterval(0.0005)
    # An access log would hold the sign-in link and every search.
    settings = uvicorn.Config(
        build_app(home, sign_in), log_level="warning", access_log=False, server_header=False, proxy_headers=False,
        ws="none", lifespan="on", timeout_graceful_shutdown=2,
    )  # fmt: skip
    with suppress(KeyboardInterrupt):
        uvicorn.Server(settings).run([listener])


@click.group()
def token() -> None:
    """Let an agent on another machine use the memory."""


@token.command()
@click.argument("agent")
@click.option("--conversations", is_flag=True, help="Let it read conversations, documents and the timeline too.")
@click.option("--project", "projects", metavar="NAME", multiple=True, help="Open only this project to it. Repeatable.")
@with_json
def issue(agent: str, conversations: bool, projects: tuple[str, ...], as_json: bool) -> None:
    """Make AGENT's token, in place of any that it had.

    It sees the shared entries and its own, and what it writes is private to it.

    \b
    wellworn token issue ci --project shop
    """
    memory = Memory(catch_up=False)
    names = memory.reading(lambda scope: [project_named(scope.db, project) for project in projects])
    issued = Tokens(memory.home).issue(agent, conversations, names)
    if as_json:
        return output.print_json({"agent": agent, "token": issued})
    click.echo(issued)
    return output.note("It is shown only now. Send it as `Authorization: Bearer TOKEN` to /mcp of `wellworn serve`.")


@token.command()
@click.argument("agent")
@with_json
def revoke(agent: str, as_json: bool) -> None:
    """End AGENT's access, from its next request on. Its entries stay."""
    Tokens(Home()).revoke(agent)
    if as_json:
        output.print_json({"revoked": agent})
    else:
        click.echo(f"Revoked the token of {output.plain(agent)}.")


@token.command("list")
@with_json
def list_tokens(as_json: bool) -> None:
    """Who has a token, and what each may read."""
    grants = Tokens(Home()).grants()
    if as_json:
        return output.print_json(msgspec.to_builtins(grants))
    if not grants:
        return click.echo("No agent has a token. Make one with: wellworn token issue AGENT")
    rows = [
        (g.agent, output.local_time(g.issued), "yes" if g.conversations else "no", ", ".join(g.projects or ["all"]))
        for g in grants
    ]
    return output.print_table(("AGENT", "ISSUED", "CONVERSATIONS", "PROJECTS"), rows)
