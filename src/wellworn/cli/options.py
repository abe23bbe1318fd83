"""What commands share: options, standard input and the memory that they act on."""

from __future__ import annotations

import sys

import click

from wellworn.base.errors import WellwornError
from wellworn.memory import Memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    F = TypeVar("F", bound=Callable[..., Any])

_LONGEST_INPUT = 8 << 20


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
with_project = click.option("--project", metavar="NAME", help="Only this project: a name, or a folder such as `.`.")


def with_limit(default: int) -> Callable[[F], F]:
    return click.option(
        "--limit",
        "-n",
        type=click.IntRange(0, 1 << 30),
        metavar="N",
        default=default,
        show_default=True,
        help="At most this many.",
    )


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
