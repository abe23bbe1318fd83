"""Log entries that have outlived their lifetime are folded into summaries by topic, and archived."""

from contextlib import suppress
from functools import partial
from itertools import islice
from typing import NamedTuple

from msgspec import Struct, structs

from wellworn.base import jsontext
from wellworn.base.activity import Activity
from wellworn.base.database import rows
from wellworn.base.dates import DAY, local_day
from wellworn.base.errors import WellwornError
from wellworn.base.files import stamp
from wellworn.base.home import Home
from wellworn.base.text import clip, one_line
from wellworn.journal import material, sight
from wellworn.journal.pacing import in_turn, model_on_duty
from wellworn.journal.prompting import prompt
from wellworn.models.asking import Model
from wellworn.recall.scope import STATE, Scope
from wellworn.recall.upkeep import Upkeep
from wellworn.vault.entry import Entry, with_defaults
from wellworn.vault.store import Vault

# Logs lapse one by one, and a topic shows only among several.
_EVERY = 7 * DAY
_FEWEST = 3
_MOST_CALLS = 3


class Summary(Struct):
    title: str
    body: str
    logs: list[int]


class Summaries(Struct):
    summaries: list[Summary]


class Log(NamedTuple):
    id: str
    path: str
    stamp: str
    text: str


def fold_logs(home: Home) -> int:
    """Returns the number of calls."""
    if not (duty := model_on_duty(home, "folding")):
        return 0
    scope = sight.everything_shared(home)
    if abs(home.now() - scope.activity.marked("logs folded", 0)) < _EVERY:
        return 0
    tasks = (
        (f"folding {batch[0].id}", partial(_fold, home, duty[0], list(projects), batch))
        for projects, logs in _lapsed(scope).items()
        if len(logs) >= _FEWEST
        for batch in material.packed(logs, lambda log: len(log.text))
    )
    if calls := in_turn(home, dict(islice(tasks, _MOST_CALLS))):
        scope.activity.mark("logs folded", home.now())
    return calls


def _lapsed(scope: Scope) -> dict[tuple[str, ...], list[Log]]:
    """By their projects, so that a summary is seen by exactly those who saw its logs."""
    query = f"""
        SELECT id, path, stamp, time, title, text, projects FROM notes
        WHERE type = 'log' AND substrate = 'episodic' AND state = 'active' AND {STATE} = 'archived' AND {scope.notes}
        ORDER BY time"""
    found: dict[tuple[str, ...], list[Log]] = {}
    for id, path, written, time, title, body, projects in rows(scope.db, query, scope.parameters):
        if scope.activity.marked(f"folded {id}") != written:
            log = Log(id, path, written, f"{local_day(time)} {title}\n{material.both_ends(body, 3000)}")
            found.setdefault(tuple(sorted(jsontext.loads(projects))), []).append(log)
    return found


def _have_changed(logs: list[Log]) -> bool:
    """One can be edited or forgotten while a call is under way."""
    return any(stamp(log.path) != log.stamp for log in logs)


def _fold(home: Home, model: Model, projects: list[str], logs: list[Log]) -> None:
    if _have_changed(logs):
        return
    listing = material.section("Logs", (material.quoted(f"[{no}] log", log.text) for no, log in enumerate(logs, 1)))
    summaries = model.ask(prompt("folding"), listing, Summaries).summaries
    vault, paths, folded = Vault(home), [], dict[str, str]()
    with vault.changing("Fold old logs into summaries"):
        if _have_changed(logs):
            return
        for summary in summaries:
            sources = material.cited(logs, summary.logs)
            if sources and summary.title.strip() and summary.body.strip():
                entry = Entry(
                    type="log", title=clip(one_line(summary.title), 200), body=summary.body.strip(), author="folding",
                    projects=projects, lifetime="strategic", evidence=[log.id for log in sources],
                )  # fmt: skip
                paths.append(vault.create(with_defaults(entry)).path)
                folded |= {log.id: log.path for log in sources}
        for path in folded.values():
            with suppress(WellwornError):  # it holds a secret, and has lapsed in any case
                before = vault.read(path)
                paths.append(vault.update(before, structs.replace(before, status="archived")).path)
    Upkeep(home).written(paths)
    activity = Activity(home)
    for log in logs:
        activity.mark(f"folded {log.id}", log.stamp)
