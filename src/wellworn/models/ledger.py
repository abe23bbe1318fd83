"""Every call to a model, with the daily cap and the rest after a failure that follow from it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from wellworn.base.activity import Activity
from wellworn.base.database import Transaction, column, records
from wellworn.base.dates import day_around
from wellworn.base.home import Home
from wellworn.models.request import NotNowError, Usage

_FIRST_REST, _LONGEST_REST = 10 * 60, 6 * 3600


class Ledger:
    def __init__(self, home: Home) -> None:
        self._home, self._activity = home, Activity(home)

    @contextmanager
    def call(self, job: str, model: str) -> Iterator[Usage]:
        """Counted before it is made, so that the cap holds for parallel callers and for one that is killed."""
        db, started, usage, failed = self._activity.writer, self._home.now(), Usage(), True
        with Transaction(db):
            if not self.calls_left():
                raise NotNowError(
                    f"Today's {self._home.config.daily_calls} model calls are used up. "
                    "To allow more: wellworn config daily_calls N"
                )
            db.execute("INSERT INTO model_calls (time, job, model) VALUES (?, ?, ?)", (started, job, model))
            number = db.last_insert_rowid()
        try:
            yield usage
            failed = False
        finally:
            db.execute(
                "UPDATE model_calls SET failed = ?, seconds = ?, tokens_in = ?, tokens_out = ? WHERE no = ?",
                (failed, self._home.now() - started, usage.input_tokens, usage.output_tokens, number),
            )

    def calls_left(self) -> int:
        return max(self._home.config.daily_calls - sum(job["calls"] for job in self.today()), 0)

    def today(self) -> list[dict[str, Any]]:
        """What has been spent in the user's local day, by job and model."""
        query = """
            SELECT job, model, count(*) AS calls, count(*) FILTER (WHERE failed) AS failed,
                sum(tokens_in) AS tokens_in, sum(tokens_out) AS tokens_out
            FROM model_calls WHERE time >= ? AND time < ? GROUP BY job, model"""
        return records(self._activity.reader, query, day_around(self._home.now()))

    def is_resting(self, job: str, model: str) -> bool:
        """The rest doubles with each failure in a row."""
        query = """
            WITH own AS (SELECT * FROM model_calls WHERE job = ? AND model = ?)
            SELECT time + seconds FROM own WHERE failed AND no > (SELECT coalesce(max(no), 0) FROM own WHERE NOT failed)
            ORDER BY no DESC LIMIT 10"""
        failures = column(self._activity.reader, query, (job, model))
        rest = min(_FIRST_REST * 2 ** (len(failures) - 1), _LONGEST_REST)
        return bool(failures) and failures[0] <= self._home.now() < failures[0] + rest
