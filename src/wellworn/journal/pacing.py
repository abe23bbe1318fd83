"""When the sweep's model jobs may spend a call, and on what."""

from collections.abc import Callable, Mapping

from wellworn.base.activity import Activity
from wellworn.base.dates import DAY
from wellworn.base.home import Home
from wellworn.models.asking import Model, ModelError, NotNowError, model_for

IDLE = 20 * 60
_HOUR, _LONGEST_WAIT = 3600, 7 * DAY
_FAILURES_WITHOUT_WAIT = 2


def model_on_duty(home: Home, job: str) -> tuple[Model, float] | None:
    """The job's model, and the time that its duty began: a day before it was picked. The rest is for `backfill`."""
    activity, mark = Activity(home), f"{job} since"
    model, since = model_for(home, job), activity.marked(mark)
    if model is None:
        if since is not None:
            activity.mark(mark, None)
        return None
    if since is None or since > home.now():
        activity.mark(mark, since := home.now() - DAY)
    return model, since


def in_turn(home: Home, tasks: Mapping[str, Callable[[], object]]) -> int:
    """Do the tasks until a call fails. One that keeps failing goes last and waits, so that it starves no other."""
    activity, done = Activity(home), 0
    failures = {name: activity.marked(f"failures of {name}", 0) for name in tasks}
    for name in sorted(tasks, key=failures.__getitem__):
        wait = min(_HOUR * 2 ** failures[name], _LONGEST_WAIT) if failures[name] > _FAILURES_WITHOUT_WAIT else 0
        if abs(home.now() - activity.marked(f"last failure of {name}", 0)) < wait:
            continue
        try:
            tasks[name]()
        except ModelError as error:
            if not isinstance(error, NotNowError):
                activity.mark(f"failures of {name}", failures[name] + 1)
                activity.mark(f"last failure of {name}", home.now())
            raise
        if failures[name]:
            activity.mark(f"failures of {name}", None)
        done += 1
    return done
