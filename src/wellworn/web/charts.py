"""Where things go in the pictures. The templates draw them."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from itertools import pairwise
from math import ceil, sqrt
from typing import NamedTuple

WEEKS_IN_CALENDAR = 53
_SHADES = 4
_FEWEST_WEEKS = 8


class Cell(NamedTuple):
    day: date
    week: int
    things: int
    shade: int


def monday_of(day: date) -> date:
    return day - timedelta(day.weekday())


def calendar(counts: Mapping[str, int], last: date) -> list[Cell]:
    """A year of days up to `last`, in columns of a week."""
    first = monday_of(last) - timedelta(weeks=WEEKS_IN_CALENDAR - 1)
    days = [first + timedelta(number) for number in range((last - first).days + 1)]
    amounts = [counts.get(day.isoformat(), 0) for day in days]
    most = max(*amounts, _SHADES)
    return [
        Cell(day, number // 7, amount, ceil(_SHADES * sqrt(amount / most)))
        for number, (day, amount) in enumerate(zip(days, amounts, strict=True))
    ]


def weeks_until(last: date, first: date | None = None) -> list[date]:
    """Mondays from the week of `first` on, and never so few that a picture of them says nothing."""
    count = max((monday_of(last) - monday_of(first or last)).days // 7 + 1, _FEWEST_WEEKS)
    return [monday_of(last) - timedelta(weeks=back) for back in reversed(range(count))]


def ridge(counts: Mapping[str, int], weeks: Sequence[date]) -> str:
    """A smooth outline of weekly counts, as an SVG path in a box of 100 by 100."""
    amounts = [counts.get(week.isoformat(), 0) for week in weeks]
    step, most = 100 / (len(weeks) - 1), max(*amounts, 1)
    points = [(number * step, 100 - 94 * amount / most) for number, amount in enumerate(amounts)]
    curves = (
        f"C{x + step / 2:.1f} {y:.0f} {x + step / 2:.1f} {v:.0f} {u:.1f} {v:.0f}" for (x, y), (u, v) in pairwise(points)
    )
    return f"M0 {points[0][1]:.0f}{''.join(curves)}"


def month_marks(weeks: Sequence[date], at_most: int = 6) -> list[tuple[float, date]]:
    """Where months begin along the weeks, from 0 to 100."""
    span = (weeks[-1] - weeks[0]).days
    starts = [later.replace(day=1) for earlier, later in pairwise(weeks) if earlier.month != later.month]
    return [(100 * (day - weeks[0]).days / span, day) for day in starts[:: ceil(len(starts) / at_most)]]
