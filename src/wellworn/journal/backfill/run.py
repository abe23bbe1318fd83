"""A backfill from end to end."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

from wellworn.archive.projects import project_named
from wellworn.base.database import Lock, Transaction, column
from wellworn.base.dates import day_around, local_day, parse_span
from wellworn.base.errors import WellwornError
from wellworn.base.home import Home
from wellworn.base.text import plural
from wellworn.journal import chronicle, sight
from wellworn.journal.backfill import harvest, plan, state, write
from wellworn.journal.backfill.curate import curating
from wellworn.journal.backfill.parallel import Progress, Task, run_all
from wellworn.journal.derived import forget_derived
from wellworn.models.asking import required_model
from wellworn.recall.scope import Scope
from wellworn.recall.search import apply_filters
from wellworn.recall.upkeep import no_progress
from wellworn.vault.checks import LONGEST_TITLE
from wellworn.vault.entry import Entry


class Remaining(NamedTuple):
    """What the plan, as it stands, still asks for."""

    topics: list[tuple[plan.Item, list[str]]]  # each with its conversations
    days: list[list[chronicle.Day]]
    skipped: list[int]  # lines on which no conversation in sight bears

    @property
    def calls(self) -> int:
        return len(self.topics) + len(self.days)


class Backfill:
    """The filters (`project`, `since`, `until`) limit what is planned. What is written is the plan alone."""

    def __init__(self, home: Home, jobs: int = 4, progress: Progress = no_progress, **filters: str | None) -> None:
        self._home, self._filters = home, filters
        self._run_all = partial(run_all, jobs=jobs, progress=progress)
        self.path = state.plan_path(home)
        forget_derived(home)

    def harvest_calls(self) -> int:
        """Curating takes one or a few more."""
        return len(harvest.unharvested(self._narrowed()))

    def has_candidates(self) -> bool:
        """Whether drafting was interrupted."""
        scope, db = self._sight(), state.STATE.read(self._home)
        topics = state.topics_at(db, state.FOUND, state.SIFTED, state.CURATED)
        return any(sight.circle_of_sessions(scope, topic.sessions) is not None for topic in topics)

    def draft(self, clusters: Callable[[], Iterable[Mapping[str, Any]]] = list) -> None:
        """Add to the plan what has not been harvested yet. `clusters` gives those of `topics`."""
        home, model = self._home, required_model(self._home, "backfill")
        with Lock(home, "backfill", patience_ms=0):
            home.folder(state.FOLDER)
            if batches := harvest.unharvested(self._narrowed()):
                harvest.start_from(home, clusters())
            self._run_all("Harvesting", [partial(harvest.harvest, home, model, batch) for batch in batches])
            self._run_all("Curating", curating(home, model, state.FOUND))
            self._run_all("Merging", curating(home, model, state.SIFTED))
            self._extend_plan()

    def remaining(self) -> Remaining:
        scope, db = self._sight(), state.STATE.read(self._home)
        topics = {topic.id: topic for topic in state.topics_at(db, state.CURATED, state.PLANNED)}
        done = set(column(db, "SELECT item FROM written"))
        found, days = Remaining([], [], []), dict[str, chronicle.Day]()
        for item in plan.read(self.path):
            if not item.is_ticked or item.key in done:
                continue
            done.add(item.key)
            if not item.title or len(item.title) > LONGEST_TITLE:
                raise self._fault(item, f"a title needs 1 to {LONGEST_TITLE} characters.")
            if item.type == plan.TIMELINE and _is_seen(scope, plan.period_of(item.title)[0]):
                days |= {day.id: day for day in self._days_of(item, scope)}
            elif item.type != plan.TIMELINE and (sessions := write.sources_of(scope, item, topics)):
                found.topics.append((item, sessions))
            else:
                found.skipped.append(item.line)
        return found._replace(days=chronicle.batches(sorted(days.values())))

    def write(self) -> dict[str, Any]:
        """Says which `entries` were written, which topics `declined`, which lines `skipped`, and how many `days`."""
        home, model = self._home, required_model(self._home, "backfill")
        if not os.path.exists(self.path):
            raise WellwornError("There is no plan to write yet. Draft one with: wellworn backfill")
        results: dict[str, Entry | None] = {}

        def write_topic(item: plan.Item, sessions: list[str]) -> None:
            results[item.title] = write.write_topic(home, model, item, sessions)

        with Lock(home, "backfill", patience_ms=0):
            remaining = self.remaining()
            tasks: list[Task] = [partial(write_topic, *topic) for topic in remaining.topics]
            tasks += [partial(chronicle.write_days, home, model, days) for days in remaining.days]
            self._run_all("Writing", tasks)
        return {
            "entries": [entry.as_dict() for entry in results.values() if entry],
            "declined": [title for title, entry in results.items() if not entry],
            "skipped": remaining.skipped,
            "days": sum(map(len, remaining.days)),
        }

    def discard(self) -> None:
        """The plan, and the record of what has been harvested. Entries stay."""
        with Lock(self._home, "backfill", patience_ms=0), Lock(self._home, "plan"):
            state.STATE.write(self._home).execute("DELETE FROM topics; DELETE FROM harvested; DELETE FROM written")
            if os.path.exists(self.path):
                os.remove(self.path)

    def _sight(self) -> Scope:
        """As with search, a confined project is backfilled only from inside it."""
        return sight.everything_shared(self._home, os.getcwd())

    def _narrowed(self) -> Scope:
        scope = self._sight()
        project = self._filters.get("project")
        if project and not _is_seen(scope, project):
            raise WellwornError(
                f"There is no project {project!r} to be seen from here. See the names with: wellworn sessions"
            )
        return apply_filters(scope, project=project, since=self._filters.get("since"), until=self._filters.get("until"))

    def _unwritten_days(self, project: str | None, since: str | None, until: str | None) -> list[chronicle.Day]:
        """Whole days, up to yesterday."""
        now = self._home.now()
        start = day_around(parse_span(since, now)[0])[0] if since else 0
        end = day_around(parse_span(until, now)[1] - 1)[1] if until else now
        scope = apply_filters(self._sight(), project=project)
        return chronicle.unwritten_days(scope, (start, min(end, day_around(now)[0])))

    def _days_of(self, item: plan.Item, scope: Scope) -> list[chronicle.Day]:
        project, since, until = plan.period_of(item.title)
        if not _is_seen(scope, project):
            return []
        try:
            return self._unwritten_days(project, since, until)
        except WellwornError as error:
            raise self._fault(item, str(error)) from None

    def _fault(self, item: plan.Item, cause: str) -> WellwornError:
        return WellwornError(f"{self.path}, line {item.line}: {cause}")

    def _extend_plan(self) -> None:
        """What the user has made of the plan stays as it is. If they have deleted it, all of it is offered again."""
        home, db = self._home, state.STATE.write(self._home)
        with Lock(home, "plan"), Transaction(db):
            scope, listed = self._sight(), plan.read(self.path)
            stages = [state.CURATED] if os.path.exists(self.path) else [state.CURATED, state.PLANNED]
            topics = [
                topic
                for topic in state.topics_at(db, *stages)
                if sight.circle_of_sessions(scope, topic.sessions) is not None
                and all(item.topic != topic.id for item in listed)
            ]
            offered = {day.id for item in listed if item.type == plan.TIMELINE for day in self._days_of(item, scope)}
            unwritten = self._unwritten_days(*map(self._filters.get, ("project", "since", "until")))
            days = [day for day in unwritten if day.id not in offered]
            if topics or days:
                plan.append(self.path, _plan_text(scope, topics, days))
            planned = [*(topic.id for topic in topics), *(item.topic for item in listed)]
            db.executemany("UPDATE topics SET stage = ? WHERE id = ?", [(state.PLANNED, id) for id in planned])


def _is_seen(scope: Scope, project: str) -> bool:
    query = f"SELECT 1 FROM sessions WHERE project = :name AND {scope.sessions} LIMIT 1"
    return bool(column(scope.db, query, scope.parameters | {"name": project_named(scope.db, project)}))


def _plan_text(scope: Scope, topics: list[state.Topic], days: list[chronicle.Day]) -> str:
    calls = len(topics) + len(chronicle.batches(days))
    text = f"## Drafted on {local_day(scope.home.now())}: {plural(calls, 'model call')}\n"
    if topics:
        text += "\nTopics, one call each. Rules and failures are saved as proposals.\n\n"
    for topic in topics:
        projects = ", ".join(sorted(filter(None, set(sight.projects_of(scope, topic.sessions).values()))))
        sources = plural(len(topic.sessions), "conversation") + f" in {projects}" * bool(projects)
        text += plan.item_text(topic.type, topic.title, topic.about, f"{topic.id}, {sources}")
    if days:
        text += "\nThe timeline. Change the dates to write less of it.\n\n"
    for project in sorted({day.project for day in days}):
        own = [day for day in days if day.project == project]
        cost = f"{plural(len(own), 'day')}, {plural(len(chronicle.batches(own)), 'call')}"
        text += plan.item_text(plan.TIMELINE, f"{project} from {own[0].day} to {own[-1].day}", cost)
    return text
