"""Adding, revising and removing entries: who may, what is checked, and keeping the index in step."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import msgspec
from msgspec import structs

from wellworn.archive.projects import folders_of, project_named
from wellworn.base.activity import ENTRY_ERASED, read_mark
from wellworn.base.database import UNWRITABLE, column
from wellworn.base.dates import parse_due
from wellworn.base.errors import NotFoundError, WellwornError
from wellworn.base.private import without_private
from wellworn.base.repository import find_root
from wellworn.base.text import one_line
from wellworn.journal.traces import wipe_erased_entries
from wellworn.recall import lookup
from wellworn.recall.hit import Hit
from wellworn.recall.neighbours import closest_entries
from wellworn.recall.scope import Scope
from wellworn.recall.upkeep import Upkeep
from wellworn.vault import checks, front_matter
from wellworn.vault.entry import Entry, check_size, with_defaults
from wellworn.vault.evidence import checksums
from wellworn.vault.layout import FORGET_MESSAGE
from wellworn.vault.store import Vault, read_figure

_NOT_SETTABLE = {"path", "version", "checksums", "misread"}
_LISTS = {name for name, default in structs.asdict(Entry(title="")).items() if isinstance(default, list)}
_REMARKS = {"annotations", "folded"}
_WITH_ID = "SELECT 1 FROM notes WHERE id = ?"


class CloseEntriesError(WellwornError):
    def __init__(self, closest: list[Hit]) -> None:
        listing = "".join(f"\n  {hit.id}  {hit.title}" for hit in closest)
        super().__init__(
            f"Nothing was written, because these entries are close to it:{listing}\n"
            "Revise one of them, or say that this is a different topic with --new."
        )
        self.closest = closest


class Writing:
    def __init__(self, scope: Scope) -> None:
        self._scope, self._viewer, self._home = scope, scope.viewer, scope.home
        self._vault = Vault(scope.home)

    def add(self, properties: Mapping[str, Any], *, private: bool, new: bool, figures: Sequence[str]) -> Entry:
        entry = self._changed(Entry(title=""), properties)
        entry.author = self._viewer.agent or entry.author
        if private or self._viewer.guest:
            if not self._viewer.agent:
                raise WellwornError("A private entry needs an owner. Say who is writing with --agent NAME.")
            entry.owner = self._viewer.agent
        if not entry.projects and self._scope.confined and self._scope.here in self._scope.confined:
            entry.projects = [self._scope.here]
        if entry.supersedes:
            replaced = self._own(entry.supersedes)
            if entry.owner and not replaced.owner:
                raise WellwornError(f"{replaced.title!r} is shared, so only a shared entry can supersede it.")
            entry.supersedes = replaced.id
        entry.checksums = self._checksums(entry)
        checks.check_entry(entry)
        is_topic = entry.type in ("note", "post") and not (new or entry.supersedes)
        if is_topic and (closest := closest_entries(self._scope, entry.title, entry.tags, entry.body)):
            raise CloseEntriesError(closest)
        with self._changing(f"Add {entry.type}: {entry.title}") as touched:
            entry.body = self._with_figures(entry.body, figures)
            touched.append(entry := self._vault.create(with_defaults(entry)))
        return entry

    def revise(
        self,
        id: str,
        why: str,
        changes: Mapping[str, Any],
        *,
        allow_removal: bool = False,
        version: str | None = None,
        figures: Sequence[str] = (),
        may_extend: bool = False,
    ) -> Entry:
        """`why` goes into the history. Lists, such as tags, are added to; with `allow_removal`, replaced."""
        if not why.strip():
            raise WellwornError("A revision needs its reason (--why).")
        with self._changing(one_line(why)) as touched:
            before = self._own(id)
            if version and version != before.version:
                raise checks.OutdatedReadError(before)
            after = self._changed(before, changes)
            if after.body != before.body:
                after = self._vault.clean(after)
                self._check_body(before, after.body, allow_removal, may_extend, is_pinned=bool(version))
            if not allow_removal:
                after = _with_earlier_items(before, after)
            if changes.get("evidence") is not None:
                after.checksums = self._checksums(after)
            if _passes(before):
                checks.check_entry(after)
            after.body = self._with_figures(after.body, figures)
            touched.append(revised := self._vault.update(before, after))
        with suppress(*UNWRITABLE):
            self._scope.activity.mark(read_mark(self._viewer.agent, revised.id), revised.version)
        return revised

    def resolve(self, id: str, came_true: bool, lesson: str) -> Entry:
        entry = self._own(id)
        if entry.type != "prediction":
            raise WellwornError(f"{entry.title!r} is a {entry.type}; only a prediction can be resolved.")
        if entry.outcome:
            raise WellwornError(f"{entry.title!r} has already been resolved as {entry.outcome}.")
        outcome = {"outcome": str(came_true).lower(), "lesson": lesson}
        return self.revise(entry.id, f"Resolve: {entry.title}", outcome, version=entry.version)

    def forget(self, id: str) -> Entry:
        """The vault's git history keeps the old text; nothing else does."""
        with self._vault.changing(FORGET_MESSAGE):
            entry = self._own(id)
            self._scope.activity.owe(ENTRY_ERASED + entry.id)
            self._vault.forget(entry)
        Upkeep(self._home).written([entry.path])
        wipe_erased_entries(self._home)
        return entry

    @contextmanager
    def _changing(self, message: str) -> Iterator[list[Entry]]:
        touched: list[Entry] = []
        with self._vault.changing(message):
            yield touched
        with suppress(*UNWRITABLE):  # it is saved, and an error now would only have it written twice
            Upkeep(self._home).written([entry.path for entry in touched])

    def _own(self, given: str) -> Entry:
        """The entry as it is on disk, if the viewer may change it."""
        kind, id = lookup.identify(self._scope, given)
        hit = lookup.note_with_id(self._scope, id) if kind == "note" else None
        if not hit or hit.source != "entry":
            raise WellwornError(f"{given!r} is a {hit.source if hit else kind}, and only entries can be changed.")
        if self._viewer.guest and not hit.details.get("owner"):
            raise WellwornError(f"{hit.title!r} is not {self._viewer.agent}'s own, so it cannot be changed.")
        try:
            entry = self._vault.read(hit.details["path"])
        except FileNotFoundError:
            raise NotFoundError(f"{hit.title!r} has just been removed from the vault.") from None
        # A copy of a file goes by the id that the index gave it, not by its original's.
        return structs.replace(entry, id=id)

    def _changed(self, entry: Entry, changes: Mapping[str, Any]) -> Entry:
        given = {name: value for name, value in changes.items() if value is not None}
        if unknown := given.keys() - (set(Entry.__struct_fields__) - _NOT_SETTABLE):
            raise WellwornError(f"An entry has no property {min(unknown)!r} that can be set.")
        if isinstance(given.get("due"), str):
            given["due"] = parse_due(given["due"], self._home.now())
        if self._viewer.guest and given.keys() & _REMARKS:
            raise WellwornError("Only the memory's owner can annotate an entry.")
        given = {name: _tidied(name, value) for name, value in given.items()}
        try:
            changed = msgspec.convert(structs.asdict(entry) | given, Entry)
        except msgspec.ValidationError as error:
            raise WellwornError(f"The entry is not valid: {error}.") from None
        changed.title, changed.why = one_line(changed.title), changed.why.strip()
        changed.owner = changed.owner.casefold()
        self._check_identity(entry, changed)
        if "body" in given:
            changed.body = _body(changed.body)
        if "tags" in given:
            changed.tags = ["-".join(tag.lstrip("#").split()) for tag in changed.tags]
        if "projects" in given:
            changed.projects = [project_named(self._scope.db, project) for project in changed.projects]
        return changed

    def _check_identity(self, before: Entry, after: Entry) -> None:
        """No one takes another entry's id, writes in another agent's name, or makes a shared entry their own."""
        if after.id != before.id and (before.id or column(self._scope.db, _WITH_ID, (after.id,))):
            raise WellwornError(f"The id {after.id!r} cannot be given to this entry.")
        if after.owner == before.owner or self._viewer.keeper:
            return
        if after.owner and (before.id or after.owner != self._viewer.agent):
            raise WellwornError("An entry can be private only to the agent that adds it (--private).")
        if self._viewer.guest and not after.owner:
            raise WellwornError("Only the memory's owner can share a guest's entry.")

    def _checksums(self, entry: Entry) -> list[str]:
        if self._viewer.guest or not entry.evidence:
            return []
        known, here = folders_of(self._scope.db), self._viewer.folder
        return checksums(entry.evidence, list(filter(None, [*map(known.get, entry.projects), here, find_root(here)])))

    def _check_body(self, before: Entry, body: str, allow_removal: bool, may_extend: bool, is_pinned: bool) -> None:
        last_read = self._scope.activity.marked(read_mark(self._viewer.agent, before.id), before.version)
        if not is_pinned and last_read != before.version and checks.altered_material(before.body, body):
            raise checks.OutdatedReadError(before)
        if not allow_removal and (lost := checks.lost_material(before.body, body)):
            raise checks.LostMaterialError(before, lost)
        if before.type == "post" and not may_extend:
            checks.check_not_extended(before, body)

    def _with_figures(self, body: str, figures: Sequence[str]) -> str:
        if figures and self._viewer.guest:
            raise WellwornError("A guest cannot attach files from this machine.")
        embeds = [self._vault.attach(figure, read_figure(figure)) for figure in figures]
        return "\n\n".join(filter(None, [body, *(embed for embed in embeds if embed not in body)]))


def _body(text: str) -> str:
    check_size(text)
    body = text.removeprefix("\ufeff").replace("\r\n", "\n").strip("\n").rstrip()
    # Someone has piped back a whole file of ours.
    properties, rest = front_matter.split(body + "\n")
    return rest if {"id", "type"} <= front_matter.read(properties).keys() else body


def _tidied(name: str, value: object) -> object:
    """Private text goes first, so that what is checked is what will be kept."""

    def public(text: str) -> str:
        return without_private(text.encode(errors="replace").decode())

    items = [value] if isinstance(value, str) else value
    if name in _LISTS and isinstance(items, list | tuple) and all(isinstance(item, str) for item in items):
        return list(filter(None, map(str.strip if name in _REMARKS else one_line, map(public, items))))
    return public(value) if isinstance(value, str) else value


def _with_earlier_items(before: Entry, after: Entry) -> Entry:
    for name in _LISTS - _REMARKS:
        items = getattr(before, name)
        setattr(after, name, items + [item for item in getattr(after, name) if item not in items])
    return after


def _passes(entry: Entry) -> bool:
    """A file written by hand may lack what `add` demands, and can be revised all the same."""
    with suppress(WellwornError):
        checks.check_entry(entry)
        return True
    return False
