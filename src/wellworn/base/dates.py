"""Times as people say them. Days are the user's local days; stored times are seconds since the epoch."""

from __future__ import annotations

import time

from wellworn.base.errors import WellwornError

DAY = 86_400
Span = tuple[float, float]

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:n]: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for n in (3, 4, 9)}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_COUNTS = {"a": 1, "an": 1, "one": 1, "two": 2, "three": 3, "few": 3, "four": 4, "five": 5, "six": 6}
_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}
_SECONDS_IN = {"hour": 3600} | {unit: days * DAY for unit, days in _DAYS_IN.items()}
_LONGEST = 200 * 365 * DAY


def iso(seconds: float) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(whole)) + f".{milliseconds:03}Z"


def local_day(seconds: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(seconds))


def day_around(seconds: float) -> Span:
    """From the local midnight before to the one after."""
    year, month, day = time.localtime(seconds)[:3]
    return _midnight(year, month, day), _midnight(year, month, day + 1)


def parse_span(written: str, now: float) -> Span:
    """The time that an option such as `--since` names: `30d`, `yesterday`, `2026-03-01`, `1 March 2026`."""
    text = written.strip().lower()
    if (length := parse_length(text)) is not None:
        return now - length, now - length
    if span := _moment(text, now) if ":" in text else _whole_days(text, now):
        return span
    raise WellwornError(f"{written!r} is not a date. Write it as 2026-03-01, 1 March 2026, yesterday or 30d.")


def parse_due(written: str, now: float) -> float:
    """As `parse_span`, but counting forward: `7d`, `in 2 weeks`, `tomorrow`, or the next `1 March`."""
    text = written.strip().lower().removeprefix("in ")
    if (length := DAY if text == "tomorrow" else parse_length(text)) is not None:
        return now + length
    start, end = parse_span(text, now)
    if end <= now and text.removeprefix("on ") in _WEEKDAYS:
        return parse_span(text, now + 7 * DAY)[0]
    if end <= now and _MONTHS.keys() & text.replace(",", " ").split():
        return parse_span(text, now + 365 * DAY)[0]
    return start


def parse_length(text: str) -> int | None:
    """The seconds in `30d` or `2 weeks`."""
    unit = text.lstrip("0123456789")
    count, unit = text[: len(text) - len(unit)], unit.strip()
    for name, seconds in _SECONDS_IN.items():
        if 0 < len(count) < 7 and unit in (name[0], name, f"{name}s"):
            return min(int(count) * seconds, _LONGEST)
    return None


def _whole_days(text: str, now: float) -> Span | None:
    numbers = text.replace("/", "-").replace(".", "-").split("-")
    if text.isdecimal() and len(text) == 8:
        text = f"{text[:4]}-{text[4:6]}-{text[6:]}"
    elif len(numbers) == 2 and _year(numbers[0]) and (month := _number(numbers[1], 1, 12)):
        text = f"{_MONTH_NAMES.split()[month - 1]} {numbers[0]}"
    elif len(numbers) == 3 and _year(numbers[2]):
        first, second, year = numbers
        # With dots the day comes first. Otherwise the order is a guess, unless only one order is a date.
        if "." in text or first == second or _number(first, 13, 31):
            text = f"{year}-{second}-{first}"
        elif _number(second, 13, 31):
            text = f"{year}-{first}-{second}"
    span, rest = find_span(f"on {text}" if text in _WEEKDAYS else f"in {text}", now)
    return span if rest.removeprefix("in").strip(" ,") in ("", *_WEEKDAYS) else None


def _moment(text: str, now: float) -> Span | None:
    """ISO 8601, or any spelling of a day followed by a time."""
    from contextlib import suppress
    from datetime import datetime

    hour, _, rest = text.partition(":")
    day, _, hour = hour.rpartition(" ")
    if span := _whole_days(day.removesuffix(" at").rstrip(","), now):
        if rest.endswith(("am", "pm")) and _number(hour, 1, 12):
            hour, rest = str(int(hour) % 12 + 12 * rest.endswith("pm")), rest[:-2]
        text = f"{local_day(span[0])}T{hour:0>2}:{rest.replace('utc', 'z').replace(' ', '')}"
    with suppress(ValueError):
        if _year(text[:4]):
            moment = datetime.fromisoformat(text.upper()).timestamp()
            return moment, moment
    return None


def find_span(text: str, now: float) -> tuple[Span | None, str]:
    """The first time that `text` names, and the text without it."""
    written = text.split()
    words = [word.strip(".,;:!?()\"'").lower().removesuffix("'s") for word in written]
    today = time.localtime(now)
    for at in range(len(words)):
        ahead = [*words[at : at + 3], "", ""]
        for parse in (_relative, _calendar):
            if found := parse(ahead, words[at - 1] if at else "", today):
                span, length = found
                return span, " ".join(written[:at] + written[at + length :])
    return None, text


def _midnight(year: int, month: int, day: int) -> float:
    return time.mktime((year, month, day, 0, 0, 0, 0, 0, -1))


def _relative(words: list[str], before: str, today: time.struct_time) -> tuple[Span, int] | None:
    year, month, day = today[:3]

    def days_back(first: int, count: int = 1) -> Span:
        return _midnight(year, month, day - first), _midnight(year, month, day - first + count)

    match words[:3]:
        case ["today" | "yesterday" as name, *_]:
            return days_back(name == "yesterday"), 1
        case ["last" | "on" as word, name, _] if name in _WEEKDAYS:
            back = (today.tm_wday - _WEEKDAYS.index(name)) % 7
            return days_back(back or 7 * (word == "last")), 2
        case ["last", "weekend", _]:
            return days_back(today.tm_wday + 2, 2), 2
        case ["last" | "this" as word, "week" | "month" | "year" as unit, _]:
            back = word == "last"
            return {
                "week": days_back(today.tm_wday + 7 * back, 7),
                "month": (_midnight(year, month - back, 1), _midnight(year, month - back + 1, 1)),
                "year": (_midnight(year - back, 1, 1), _midnight(year - back + 1, 1, 1)),
            }[unit], 2
        case [count, unit, "ago"] if unit.rstrip("s") in _DAYS_IN:
            days = _DAYS_IN[unit.rstrip("s")]
            if number := _COUNTS.get(count) or _number(count, 1, 99):
                return days_back(number * days + days // 2, days), 3
    return None


def _calendar(words: list[str], before: str, today: time.struct_time) -> tuple[Span, int] | None:
    first, second, third = words[:3]
    numbers = first.replace("/", "-").replace(".", "-").split("-") if first[:4].isdecimal() else []
    if len(numbers) == 3 and (month := _number(numbers[1], 1, 12)):
        year, day, length = _year(numbers[0]), _day(numbers[2]), 1
        if not (year and day):
            return None
    elif (first in _MONTHS and _day(second)) or (_day(first) and second in _MONTHS):
        month, day = _MONTHS.get(first) or _MONTHS[second], _day(first) or _day(second)
        year = _year(third)
        length = 3 if year else 2
    elif first in _MONTHS and (_year(second) or before in ("in", "during", "last")):
        month, day, year = _MONTHS[first], 0, _year(second)
        length = 2 if year else 1
    elif before in ("in", "during") and (year := _year(first)):
        return (_midnight(year, 1, 1), _midnight(year + 1, 1, 1)), 1
    else:
        return None
    year = year or today.tm_year - ((month, day) > (today.tm_mon, today.tm_mday))
    if not day:
        return (_midnight(year, month, 1), _midnight(year, month + 1, 1)), length
    start = _midnight(year, month, day)
    return ((start, _midnight(year, month, day + 1)), length) if time.localtime(start)[2] == day else None


def _number(word: str, low: int, high: int) -> int:
    return int(word) if word.isdecimal() and len(word) < 5 and low <= int(word) <= high else 0


def _year(word: str) -> int:
    return _number(word, 1971, 2200)


def _day(word: str) -> int:
    return _number(word[:-2] if word.endswith(("st", "nd", "rd", "th")) else word, 1, 31)
