"""Making several calls at once."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from wellworn.models.asking import ModelError, NotNowError

Task = Callable[[], object]
Progress = Callable[[str, int, int], None]

# One task that always fails must not hold up the rest, and a model that always fails must not be asked for all.
_MOST_FAILURES = 3


def run_all(label: str, tasks: Sequence[Task], jobs: int, progress: Progress) -> None:
    """Each task records its own result, so those under way are waited for whatever happens."""
    failures: list[ModelError] = []

    def attempt(task: Task) -> None:
        if len(failures) < _MOST_FAILURES and not any(isinstance(each, NotNowError) for each in failures):
            try:
                task()
            except ModelError as error:
                failures.append(error)

    if tasks:
        progress(label, 0, len(tasks))
    pool = ThreadPoolExecutor(jobs)
    try:
        for done, future in enumerate(as_completed([pool.submit(attempt, task) for task in tasks]), 1):
            future.result()
            progress(label, done, len(tasks))
    finally:
        pool.shutdown(cancel_futures=True)
    if failures:
        raise ModelError(f"{failures[-1]}\nWhat was done so far is kept. Run the same command again to go on.")
