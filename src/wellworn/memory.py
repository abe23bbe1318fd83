"""The public Python API. Every other way in translates to these calls."""

from __future__ import annotations

import os
import time
from contextlib import closing, suppress
from itertools import islice

import apsw

from wellworn.archive.projects import project_named
from wellworn.base.activity import Activity
from wellworn.base.background import start_sweep
from wellworn.base.database import DAMAGE, UNWRITABLE
from wellworn.base.errors import WellwornError
from wellworn.base.home import Home
from wellworn.recall import embedding, health, lookup, wording
from wellworn.recall.brief import brief
from wellworn.recall.hit import Hit
from wellworn.recall.index import read_index
from wellworn.recall.mending import repair
from wellworn.recall.query import Query, Vocabulary
from wellworn.recall.scope import Scope, Viewer
from wellworn.recall.search import apply_filters, search
from wellworn.recall.upkeep import Upkeep, no_progress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, TypeVar

    from pydantic_ai.models import Model

    from wellworn.journal.writing import Writing
    from wellworn.recall.upkeep import Progress

    T = TypeVar("T")

__all__ = ["Hit", "Memory", "Viewer", "WellwornError"]

_CATCH_UP_SECONDS = 1.0
_MANY_FILES = 1000


class Memory:
    """A memory as one viewer sees it. It holds nothing open, and can be shared between threads.

    `agent` (by default `$WELLWORN_AGENT`) says who is asking; a `viewer` can limit what it sees.
    Reads first take in new transcript bytes and hand edits, unless `catch_up` is off.
    """

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        agent: str | None = None,
        viewer: Viewer | None = None,
        clock: Callable[[], float] = time.time,
        catch_up: bool = True,
    ) -> None:
        self._root, self._clock, self._catches_up = Home(home).root, clock, catch_up
        self._rests_until = 0.0
        self.viewer = viewer or Viewer(agent or os.environ.get("WELLWORN_AGENT"))

    @property
    def home(self) -> Home:
        # Made anew each time, so that a long-lived server follows changes to the config.
        return Home(self._root, self._clock)

    def search(
        self,
        query: str,
        limit: int = 10,
        per_session: int = 1,
        *,
        keyword: bool = False,
        cross_project_boost: bool = False,
        file: str | None = None,
        **filters: Any,
    ) -> list[Hit]:
        """Best first. Filters: `project`, `kind`, `type`, `substrate`, `host`, `since`, `until`, `archived`."""

        def run(scope: Scope) -> list[Hit]:
            vocabulary = Vocabulary(scope.db, apply_filters(scope, **filters).message_shelf)
            parsed = Query(scope.db, query, self._clock(), mend_typos=True, vocabulary=vocabulary)
            meaning = None if keyword else embedding.meaning_of(scope.home, scope.db, parsed)
            return search(scope, parsed, limit, per_session, meaning, cross_project_boost, file)

        return self.reading(run, embed=not keyword) if limit > 0 else []

    def show(self, id: str, *, context: int = 3, offset: int = 0, limit: int = -1) -> dict[str, Any]:
        """A session, a message with the turns around it, an entry or a document. Opening counts as use."""

        def run(scope: Scope) -> dict[str, Any]:
            kind, whole_id = lookup.identify(scope, id)
            if kind == "session":
                opened = lookup.open_session(scope, whole_id, offset, limit)
            else:
                opened = (
                    lookup.open_message(scope, whole_id, context)
                    if kind == "message"
                    else lookup.open_note(scope, whole_id)
                )
            scope.activity.log_opening(whole_id, self.viewer.agent, opened.get("version"))
            return opened

        return self.reading(run)

    def sessions(self, limit: int = 20, **filters: Any) -> list[dict[str, Any]]:
        """Conversations, latest first. Filters: `project`, `host`, `since`, `until`."""
        return self.reading(lambda scope: lookup.sessions(apply_filters(scope, **filters), limit))

    def entries(self, limit: int = -1, *, bodies: bool = False, **filters: Any) -> list[dict[str, Any]]:
        """Latest first. Filters: `project`, `type`, `substrate`, `since`, `until`, `archived`."""
        return self.reading(
            lambda scope: lookup.entries(apply_filters(scope, listing=True, **filters), limit, bodies),
            transcripts=False,
        )

    def brief(self, project: str | None = None, budget: int | None = None) -> tuple[str, list[Hit]]:
        """What an agent is told when it starts in `project`, by default the one here; and the hits in it."""

        def run(scope: Scope) -> tuple[str, list[Hit]]:
            if project:
                scope.here = project_named(scope.db, str(project))
            return brief(scope, scope.home.config.brief_bytes if budget is None else budget)

        return self.reading(run)

    def topics(
        self, limit: int = 30, *, min_cluster_size: int = 3, unwritten: bool = False, **filters: Any
    ) -> list[dict[str, Any]]:
        """Subjects that keep coming up, best first; none without the embedding model. Filters: `project`, `since`."""
        from wellworn.recall.topics import topics

        return self.reading(lambda scope: topics(apply_filters(scope, **filters), limit, min_cluster_size, unwritten))

    def fix(self, error: str, limit: int = 3) -> list[Hit]:
        """Where an error was met before. A mined fix has the commands and edits in `details["fix"]`."""
        from wellworn.recall.fingerprint import telling_lines
        from wellworn.recall.fixes import known_fixes

        return self.reading(lambda scope: list(islice(known_fixes(scope, telling_lines(error)), limit)))

    def recurring_errors(self, limit: int = 10) -> list[dict[str, Any]]:
        """Errors met in several conversations that have no failure entry."""
        from wellworn.recall.fixes import recurring

        return self.reading(lambda scope: recurring(scope, limit))

    def add(
        self,
        type: str,
        title: str,
        body: str = "",
        *,
        private: bool = False,
        new: bool = False,
        figures: Sequence[str] = (),
        **properties: Any,
    ) -> dict[str, Any]:
        """Write an entry. A note close to existing ones raises an error with `closest`, unless it is `new`."""
        entry = properties | {"type": type, "title": title, "body": body}
        return self._writing().add(entry, private=private, new=new, figures=figures).as_dict()

    def revise(
        self,
        id: str,
        body: str | None = None,
        *,
        why: str,
        allow_removal: bool = False,
        version: str | None = None,
        figures: Sequence[str] = (),
        **properties: Any,
    ) -> dict[str, Any]:
        """Change an entry's body or properties. `version`, from `show`, guards against an outdated read."""
        changes = properties | {"body": body}
        writing = self._writing()
        return writing.revise(id, why, changes, allow_removal=allow_removal, version=version, figures=figures).as_dict()

    def resolve(self, id: str, came_true: bool, lesson: str = "") -> dict[str, Any]:
        """Record how a prediction turned out."""
        return self._writing().resolve(id, came_true, lesson).as_dict()

    def forget(self, id: str | None = None, *, project: str | None = None, dry_run: bool = False) -> dict[str, Any]:
        """Erase an entry, a session or a project for good. Says what went, and which entries cite it."""
        from wellworn.journal.erasure import erase

        self._mending(Upkeep(self.home).conversations)
        report = erase(self._scope_for_writing(), id, project and str(project), dry_run)
        if not dry_run:
            start_sweep(self.home)  # so that it travels to the other machines
        return report

    def pause(self, session: str) -> str:
        """Forget what is stored of a conversation, and keep the rest of it out. Returns its whole id."""
        from wellworn.journal.erasure import pause, session_to_pause

        session = self.reading(lambda scope: session_to_pause(scope, session))
        pause(self.home, session)
        start_sweep(self.home)
        return session

    def index(
        self,
        paths: Sequence[str] = (),
        *,
        rebuild: bool = False,
        embed: bool = True,
        parallel: bool = False,
        progress: Progress = no_progress,
    ) -> dict[str, Any]:
        """Bring everything up to date. `parallel` starts worker processes, as `multiprocessing` does."""
        from wellworn.journal.sweep import index_everything

        return self._mending(
            lambda: index_everything(self.home, list(map(str, paths)), rebuild, embed, parallel, progress)
        )

    def audit(self) -> dict[str, Any]:
        """Where the vault falls short, and how well predictions were calibrated."""
        from wellworn.journal.audit import audit

        return self.reading(audit)

    def evaluate(
        self, file: str, k: int = 5, *, save: bool = False, judge: bool = False, **options: Any
    ) -> dict[str, Any]:
        """Score a golden set. `options` are those of `search`."""
        from wellworn.journal.evaluation import evaluate

        return evaluate(self.home, file, lambda question: self.search(question, k, **options), k, save, judge)

    def replay(self, prompts: int = 2000, samples: int = 5, **filters: Any) -> dict[str, Any]:
        """How often the prompt hook would have spoken on past prompts, and what it would have said."""
        from wellworn.recall.replay import replay

        return self.reading(lambda scope: replay(apply_filters(scope, **filters), prompts, samples))

    def guide(self) -> str:
        """What a writer should read first."""
        from wellworn.journal.prompting import prompt

        return prompt("guide")

    def reclassify(self) -> int:
        """Apply the config's registers to every stored message. Returns how many changed kind."""
        return self._mending(Upkeep(self.home).reclassify)

    def log(self, limit: int = -1, session: str = "") -> list[dict[str, Any]]:
        """Exactly what hooks have injected, latest first."""
        return self.reading(lambda scope: lookup.injections(scope, limit, session), transcripts=False)

    def secrets(self) -> list[dict[str, Any]]:
        """What kind of secret was seen where; never the value."""
        return self.reading(lambda scope: health.secrets_seen(scope))

    def status(self) -> dict[str, Any]:
        with suppress(WellwornError, OSError, apsw.Error):
            Upkeep(self.home, patience_ms=0).entries()
        report: dict[str, Any] = health.status(self.home) | {
            "checkpoints": None,
            "latest_skips": [],
            "model_calls_today": [],
        }
        with suppress(WellwornError, OSError, apsw.Error):
            from wellworn.journal import checkpoints
            from wellworn.models.ledger import Ledger

            report |= {"checkpoints": checkpoints.counts(self.home), "latest_skips": checkpoints.skips(self.home)}
            report |= {"model_calls_today": Ledger(self.home).today()}
        return report

    def problems(self, thorough: bool = False) -> list[str]:
        return health.problems(self.home, thorough)

    def skipped_lines(self) -> list[dict[str, Any]]:
        return health.skipped_lines(self.home)

    def describe(self, hit: Hit) -> str:
        """A hit as one line for a model, worded as its substrate allows."""
        return wording.describe(hit)

    def redact(self, text: str) -> str:
        """The text without secrets or private parts, as it would be stored."""
        from wellworn.base.private import without_private
        from wellworn.base.secrets import redact

        return redact([without_private(text)], self.home)[0].text

    def api_model(self, name: str = "", url: str = "") -> Model | None:
        """A pydantic-ai model: the one named, or else the config's for companions, if that is an API's."""
        from wellworn.models.api import connect
        from wellworn.models.choice import CLIENTS, chosen

        config = self.home.config
        name, url = (name, url) if name else (chosen(config, "companions") or "", url or config.model_url)
        return connect(name, url) if name and name.partition(":")[0] not in CLIENTS else None

    def path(self, *parts: str) -> str:
        """A private folder in the home for a program's own files, made if need be."""
        return self.home.folder(*parts)

    def reading(self, read: Callable[[Scope], T], transcripts: bool = True, embed: bool = False) -> T:
        """Call `read` with what this viewer may see, all as of one moment."""

        def attempt() -> T:
            self._catch_up(transcripts, embed)
            home = self.home
            with closing(read_index(home)) as db:
                db.execute("BEGIN")
                return read(Scope(home, db, Activity(home), self.viewer))

        return self._mending(attempt)

    def _writing(self) -> Writing:
        from wellworn.journal.writing import Writing

        return Writing(self._scope_for_writing())

    def _scope_for_writing(self) -> Scope:
        def open_stores() -> Scope:
            Upkeep(home := self.home).entries()
            return Scope(home, read_index(home), Activity(home), self.viewer)

        return self._mending(open_stores)

    def _catch_up(self, transcripts: bool, embed: bool) -> None:
        started = time.monotonic()
        if not self._catches_up or started < self._rests_until:
            return
        # Where the home is read-only, full or busy, what is already there is still worth reading.
        upkeep = Upkeep(self.home, patience_ms=200)
        with suppress(*UNWRITABLE):
            upkeep.entries()
            if transcripts:
                upkeep.conversations(seconds=_CATCH_UP_SECONDS)
            if embed:
                embedding.embed_latest(self.home)
            if upkeep.files_left:
                start_sweep(self.home)
        # In a large memory even finding nothing new takes a while, so a busy server looks only now and then.
        spent = time.monotonic() - started
        if transcripts and upkeep.files_seen > _MANY_FILES and not upkeep.files_left:
            self._rests_until = started + min(60 * spent, 10)

    def _mending(self, work: Callable[[], T]) -> T:
        """The index is derived, so damage to it is mended and the work done again."""
        try:
            return work()
        except DAMAGE:
            repair(self.home)
            upkeep = Upkeep(self.home)
            upkeep.conversations()
            upkeep.documents()
            return work()
