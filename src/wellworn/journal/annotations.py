"""The user's remarks on an entry: stored at once, and later folded into its body by a model.

They stand in the front matter, where nothing that rewrites a body can drop or forge one.
"""

from collections.abc import Iterable
from contextlib import closing, suppress
from datetime import datetime
from typing import NamedTuple

import msgspec

from wellworn.base.activity import Activity
from wellworn.base.database import Lock, column
from wellworn.base.errors import NotFoundError, WellwornError
from wellworn.base.home import Home
from wellworn.base.private import without_private
from wellworn.journal.prompting import prompt
from wellworn.journal.writing import Writing
from wellworn.models.asking import Model, ModelError, model_for
from wellworn.recall import lookup
from wellworn.recall.index import read_index
from wellworn.recall.scope import Scope, Viewer
from wellworn.recall.upkeep import Upkeep
from wellworn.vault import checks
from wellworn.vault.entry import Entry
from wellworn.vault.store import Vault

SETTLED_AFTER = 10 * 60
LONGEST = 4000
_TRIES = 2


class Annotation(NamedTuple):
    time: float | None  # one written by hand may have none
    text: str
    is_folded: bool


class Folded(msgspec.Struct):
    body: str


def annotations_of(waiting: Iterable[str], folded: Iterable[str]) -> list[Annotation]:
    """Oldest first. After a sync one can be in both lists, and then it has been folded."""
    states = dict.fromkeys(waiting, False) | dict.fromkeys(folded, True)
    return sorted((_read(written, state) for written, state in states.items()), key=lambda each: each.time or 0)


def annotate(home: Home, id: str, text: str) -> Entry:
    text = without_private(text.replace("\r\n", "\n")).strip()
    if not text:
        raise WellwornError("The annotation is empty. Write a few words.")
    if len(text) > LONGEST:
        raise WellwornError(f"An annotation has at most {LONGEST:,} characters. Save it in parts.")
    written = f"{datetime.fromtimestamp(home.now()).astimezone().isoformat(timespec='seconds')} {text}"
    with Lock(home, "annotations"), closing((scope := _whole_memory(home)).db):
        entry = _on_disk(scope, id)
        changes = {"annotations": [*entry.annotations, written]}
        return Writing(scope).revise(entry.id, f"Annotate: {entry.title}", changes, version=entry.version)


def fold_annotations(home: Home) -> int:
    """A sweep job. Returns how many entries took their annotations in."""
    if not (model := model_for(home, "annotations")):
        return 0
    scope, folded, failures = _whole_memory(home), 0, []
    query = f"SELECT id FROM notes WHERE source = 'entry' AND properties ->> 'annotations' NOT NULL AND {scope.notes}"
    for id in column(scope.db, query, scope.parameters):
        try:
            folded += _fold(scope, model, _on_disk(scope, id))
        except (checks.OutdatedReadError, NotFoundError):
            continue  # it was changed meanwhile, and the next sweep will see how
        except ModelError:
            raise
        except WellwornError as error:
            failures.append(str(error))
    if failures:
        raise WellwornError(" ".join(failures[:3]))
    return folded


def _fold(scope: Scope, model: Model, entry: Entry) -> bool:
    waiting = [each for each in annotations_of(entry.annotations, entry.folded) if not each.is_folded]
    if not waiting or max(each.time or entry.updated for each in waiting) > scope.home.now() - SETTLED_AFTER:
        return False
    # A page that the model cannot rewrite without loss is not paid for again until it changes.
    refusal = f"unfoldable {entry.id}"
    if scope.activity.marked(refusal) != entry.version:
        if (body := _rewritten(model, entry, waiting)) is not None:
            changes = {"body": body, "annotations": [], "folded": [*dict.fromkeys(entry.folded + entry.annotations)]}
            why = f"Fold in annotations: {entry.title}"
            Writing(scope).revise(entry.id, why, changes, version=entry.version, may_extend=True)
            return True
        scope.activity.mark(refusal, entry.version)
    raise WellwornError(
        f"The model could not fold the annotations into {entry.title!r} without dropping material, "
        f"so they stay beside it. Work them in by hand: {entry.path}"
    )


def _rewritten(model: Model, entry: Entry, waiting: list[Annotation]) -> str | None:
    material = {"title": entry.title, "body": entry.body, "annotations": [each.text for each in waiting]}
    for _ in range(_TRIES):
        body = model.ask(prompt("annotations"), msgspec.json.encode(material).decode(), Folded).body
        if not (lost := checks.lost_material(entry.body, body)):
            return body
        material["dropped_last_time"] = lost
    return None


def _read(written: str, is_folded: bool) -> Annotation:
    time, _, text = written.partition(" ")
    with suppress(ValueError, OverflowError, OSError):
        if "T" in time:
            return Annotation(datetime.fromisoformat(time).timestamp(), text, is_folded)
    return Annotation(None, written, is_folded)


def _whole_memory(home: Home) -> Scope:
    Upkeep(home).entries()
    return Scope(home, read_index(home), Activity(home), Viewer("annotations", keeper=True))


def _on_disk(scope: Scope, id: str) -> Entry:
    kind, id = lookup.identify(scope, id)
    if kind != "note" or (hit := lookup.note_with_id(scope, id)).source != "entry":
        raise WellwornError(f"{id} is not an entry, so it cannot be annotated.")
    return Vault(scope.home).read(hit.details["path"])
