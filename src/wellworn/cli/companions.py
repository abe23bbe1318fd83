"""`listen`, `slack` and `telegram`."""

from importlib.resources import files
from importlib.util import find_spec
from threading import Event
from typing import Any

import click

from wellworn.base.errors import WellwornError
from wellworn.cli import output
from wellworn.cli.options import with_count, with_json, with_limit
from wellworn.memory import Memory

_EXTRA = ("httpx2", "pydantic_ai", "slack_bolt", "telegram")


def require_extra() -> None:
    if not all(map(find_spec, _EXTRA)):
        raise WellwornError(
            "The companions extra is not installed. Run one of:\n"
            "  in a checkout:    uv tool install --force '.[companions]'\n"
            "  from its git URL: uv tool install --force 'wellworn[companions] @ git+URL'"
        )


def _print_file(name: str) -> None:
    click.echo(files("wellworn.companions").joinpath(name).read_text(encoding="utf-8"), nl=False)


@click.command()
@click.argument("words", nargs=-1, metavar="[TOPIC]")
@click.option("--source", "sources", multiple=True, metavar="NAME", help="An X list, or r/NAME. Repeatable.")
@with_count("--hours", default=24, least=1, most=720, help="How far back.")
@with_limit(10)
@click.option("--again", is_flag=True, help="Include posts that were shown before.")
@click.option("--ask", metavar="TEXT", help="Instead of a scan, a request in your own words. Needs a model.")
@with_json
@click.pass_context
def listen(ctx: click.Context, /, words: tuple[str, ...], ask: str | None, as_json: bool, **options: Any) -> None:
    """Find conversations worth joining on X and Reddit. Never posts.

    \b
    wellworn listen
    wellworn listen vector search --source ml
    wellworn listen --ask "Draft a reply to the thread on HNSW"
    wellworn search --agent scout thread on HNSW yesterday
    """
    require_extra()
    import msgspec

    from wellworn.companions import assistant, keys, scout
    from wellworn.companions.companion import Companion

    keys.log_without_keys()
    companion = Companion(Memory(), "scout")
    if ask is not None:
        if words or not ask.strip():
            raise click.UsageError("Give --ask the whole request, in quotes.")
        answer = assistant.answer(companion, assistant.Request(conversation="terminal", person="the owner", words=ask))
        output.print_json(msgspec.to_builtins(answer)) if as_json else click.echo(output.plain(str(answer)))
        ctx.exit(answer.failed)

    scan = scout.scan(companion, [" ".join(words)], **options)
    if scan.problems and not scan.read:
        raise WellwornError(output.plain("\n".join(scan.problems)))
    if as_json:
        output.print_json(msgspec.to_builtins(scan))
        return
    for finding in scan.findings:
        click.echo(output.bold(f"{finding.author} in {finding.source}") + output.dim(f"  {finding.id}"))
        click.echo(output.wrapped(finding.excerpt, "  "))
        click.echo(output.dim(output.wrapped(finding.reason, "  ")) + output.plain(f"\n  {finding.url}\n"))
    for problem in scan.problems:
        output.note(problem)
    click.echo(scan.summary if scan.findings else f"Nothing new is relevant. {scan.summary}")


@click.command()
@click.option("--manifest", is_flag=True, help="Print the Slack app's manifest instead.")
def slack(manifest: bool) -> None:
    """Answer mentions in Slack, until stopped."""
    if manifest:
        return _print_file("slack-manifest.yaml")
    require_extra()
    from wellworn.companions import companion, keys, slack

    keys.log_without_keys()
    return slack.serve(companion.Companion(Memory(), "slack"), Event())


@click.command()
@click.option("--unit", is_flag=True, help="Print a systemd unit instead.")
def telegram(unit: bool) -> None:
    """Answer direct messages in Telegram and run watches, until stopped."""
    if unit:
        return _print_file("wellworn-telegram.service")
    require_extra()
    from wellworn.companions import companion, keys, telegram

    keys.log_without_keys()
    return telegram.serve(companion.Companion(Memory(), "telegram"), Event())
