"""Printing for people and for programs. Stored text never reaches the terminal as a control sequence."""

from __future__ import annotations

import json
import shutil
import sys
import textwrap
from contextlib import contextmanager
from datetime import datetime
from unicodedata import combining, east_asian_width

import click

from wellworn.base.text import clip, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from typing import Any

    from wellworn.recall.upkeep import Progress

_CONTROLS = dict.fromkeys([*range(9), *range(11, 32), *range(127, 160)])


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, ensure_ascii=False, indent=2 if sys.stdout.isatty() else None))


def plain(text: str) -> str:
    return text.translate(_CONTROLS)


def bold(text: str) -> str:
    return click.style(plain(text), bold=True)


def dim(text: str) -> str:
    return click.style(plain(text), dim=True)


def note(text: str) -> None:
    """An aside for a person, which a pipe does not receive."""
    click.echo(dim(text), err=True)


def width() -> int:
    return min(max(shutil.get_terminal_size((100, 24)).columns, 40), 120)


def wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(
        plain(one_line(text)),
        width(),
        initial_indent=indent,
        subsequent_indent=indent,
        break_on_hyphens=False,
        break_long_words=False,  # a path or a link stays whole, to be copied
    )


def fitted(text: str, taken: int = 0) -> str:
    """On one line, and in a terminal cut to the width that remains."""
    line = plain(one_line(text))
    return clip(line, max(width() - taken, 30)) if sys.stdout.isatty() else line


def local_time(iso: str, form: str = "%Y-%m-%d %H:%M") -> str:
    return datetime.fromisoformat(iso).astimezone().strftime(form)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Columns as wide as their cells. In a terminal, the last is cut to the width that remains."""
    cells = [
        list(headings),
        *([plain(one_line("" if cell is None else str(cell))) for cell in row] for row in rows),
    ]
    widths = [max(_columns(row[place]) for row in cells) + 2 for place in range(len(headings) - 1)]
    for number, (*first, last) in enumerate(cells):
        padded = (cell + " " * (room - _columns(cell)) for cell, room in zip(first, widths, strict=True))
        line = "".join(padded) + fitted(last, sum(widths))
        click.echo(dim(line) if number == 0 else line.rstrip())


def _columns(text: str) -> int:
    return sum(0 if combining(letter) else 2 if east_asian_width(letter) in "WF" else 1 for letter in text)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Bars appear in a terminal, and only once there is something to wait for."""
    bars: Any = None
    tasks: dict[str, Any] = {}

    def report(task: str, done: int, total: int) -> None:
        nonlocal bars
        if bars is None and done < total and sys.stderr.isatty():
            from rich import console, progress

            bars = progress.Progress(console=console.Console(stderr=True), transient=True)
            bars.start()
        if bars:
            if task not in tasks:
                tasks[task] = bars.add_task(task)
            bars.update(tasks[task], completed=done, total=total)

    try:
        yield report
    finally:
        if bars:
            bars.stop()
