"""What commands share: options, standard input and the memory that they act on."""

from __future__ import annotations

import re
import sys

import click

from wellworn.base.errors import WellwornError
from wellworn.cli.hints import recent_projects
from wellworn.memory import Memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, TypeVar

    F = TypeVar("F", bound=Callable[..., Any])

_LONGEST_INPUT = 8 << 20


class TakesText(click.Command):
    """A command whose words may look like options, as those of `search git clean -fdn` do."""

    ignore_unknown_options = True

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [option for option in self.params if isinstance(option, click.Option)]
        valued = {name for option in options if not option.is_flag for name in option.opts}
        # A space in front keeps the parser from picking its own letters out of such a word.
        shielded = [
            f" {word}" if re.match(r"-(?!-|n\d+$)..", word) and before not in valued else word
            for before, word in zip(["", *args], args, strict=False)
        ]
        return super().parse_args(ctx, shielded)


class _Count(click.Option):
    def get_help_extra(self, ctx: click.Context) -> click.types.OptionHelpExtra:
        """Without the range, which matters only to someone who has left it."""
        extra = super().get_help_extra(ctx)
        extra.pop("range", None)
        return extra


def completing(words: Callable[[], Iterable[str]]) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    return lambda _, __, typed: [word for word in words() if word.startswith(typed)]


def _open_memory(ctx: click.Context, _: click.Parameter, agent: str | None) -> Memory:
    return Memory(agent=agent or ctx.find_root().params.get("agent"))


with_memory = click.option(
    "--agent",
    "memory",
    metavar="NAME",
    callback=_open_memory,
    help="Who is asking. [default: $WELLWORN_AGENT]",
)
with_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
with_project = click.option(
    "--project",
    metavar="NAME",
    shell_complete=completing(lambda: recent_projects(Memory())),
    help="Only this project: a name, or a folder such as `.`.",
)
with_host = click.option("--host", metavar="NAME", help="claude-code, codex or another source.")


def with_count(
    *names: str, default: int | None, help: str, least: int = 0, most: int = 1 << 30, metavar: str = "N"
) -> Callable[[F], F]:
    kind = click.IntRange(least, most)
    return click.option(*names, cls=_Count, type=kind, metavar=metavar, default=default, show_default=True, help=help)


def with_limit(default: int | None, help: str = "At most this many.") -> Callable[[F], F]:
    return with_count("--limit", "-n", default=default, help=help)


def with_period(command: F) -> F:
    since = click.option("--since", metavar="WHEN", help="From this time: 30d, yesterday, 2026-03-01.")
    return since(click.option("--until", metavar="WHEN", help="Up to and including this day.")(command))


def piped_text() -> str:
    """Standard input, or nothing if it is a terminal."""
    if sys.stdin is None or sys.stdin.isatty():
        return ""
    content = sys.stdin.buffer.read(_LONGEST_INPUT + 1)
    if len(content) > _LONGEST_INPUT:
        raise WellwornError(
            f"Standard input is larger than {_LONGEST_INPUT >> 20} MB. Pipe in only the part that matters."
        )
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise WellwornError("Standard input is not UTF-8 text. Save it again as UTF-8.") from None
