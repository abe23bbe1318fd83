import time
from datetime import datetime

import pytest

from wellworn.base.dates import DAY, find_span, local_day, parse_due, parse_span
from wellworn.base.errors import WellwornError


@pytest.fixture(autouse=True, params=["<-08>8<-07>,M3.2.0,M11.1.0", "<+13>-13"])
def now(request, monkeypatch):
    """Just after midnight on Wednesday, 11 March 2026, far from UTC; in one zone the clocks have just changed."""
    with monkeypatch.context() as patch:
        patch.setenv("TZ", request.param)
        time.tzset()
        yield datetime(2026, 3, 11, 0, 30).timestamp()
    time.tzset()


def days(span):
    assert {datetime.fromtimestamp(moment).hour for moment in span} == {0}
    return f"{local_day(span[0])} {local_day(span[1] - 1)}"


def test_dates_name_whole_local_days(now):
    for spellings, expected in {
        ("yesterday", "Tuesday", "last Tuesday"): "2026-03-10 2026-03-10",
        ("2026-03-08", "2026/3/8", "20260308", "8.3.2026", "8 March", "Sunday, Mar 8th, 2026"): "2026-03-08 2026-03-08",
        ("25/12/2025", "12/25/2025", "25 December"): "2025-12-25 2025-12-25",
        ("last week",): "2026-03-02 2026-03-08",
        ("last month", "2026-02", "February"): "2026-02-01 2026-02-28",
        ("last year", "2025"): "2025-01-01 2025-12-31",
    }.items():
        assert {written: days(parse_span(written, now)) for written in spellings} == dict.fromkeys(spellings, expected)


def test_lengths_and_times_name_moments(now):
    for written in ("14d", "2w", "2 weeks", "336H"):
        assert parse_span(written, now) == (now - 14 * DAY,) * 2
    for written in ("2026-03-11T00:30", "2026-03-11 0:30:00", "March 11, 2026 at 12:30 AM"):
        assert parse_span(written, now) == (now, now)
    assert parse_span("1971-01-01T00:00:00Z", now)[0] == 365 * DAY


def test_what_is_no_date_or_could_be_two_is_refused(now):
    for written in ("", "soon", "2026-02-30", "01/02/2026", "9999-12-31T23:59", "²d", "1:2:3:4", "March madness"):
        with pytest.raises(WellwornError, match="not a date"):
            parse_span(written, now)


def test_a_due_date_counts_forward(now):
    for written, day in {
        "tomorrow": "2026-03-12",
        "in 7 days": "2026-03-18",
        "Friday": "2026-03-13",
        "1 April": "2026-04-01",
        "1 March 2026": "2026-03-01",
    }.items():
        assert local_day(parse_due(written, now)) == day


def test_a_date_is_taken_out_of_a_question(now):
    span, rest = find_span("what broke last Monday, again?", now)
    assert (days(span), rest) == ("2026-03-09 2026-03-09", "what broke again?")
    for text in ("it may fail", "upgrade to 2.10.3", "port 2026 is taken"):
        assert find_span(text, now) == (None, text)
