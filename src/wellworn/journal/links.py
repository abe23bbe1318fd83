"""Links between entries. A model proposes the anchors; code adds the markup and changes nothing else."""

import os
from collections import Counter
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from wellworn.base import jsontext
from wellworn.base.database import rows
from wellworn.base.dates import DAY
from wellworn.base.files import stamp
from wellworn.base.home import Home
from wellworn.base.text import clip, one_line
from wellworn.journal import markup, material, sight
from wellworn.journal.pacing import in_turn, model_on_duty
from wellworn.journal.prompting import prompt
from wellworn.models.asking import Model
from wellworn.recall.query import Query
from wellworn.recall.scope import STATE, Scope
from wellworn.recall.search import search
from wellworn.recall.upkeep import Upkeep
from wellworn.vault import front_matter
from wellworn.vault.checks import sentences
from wellworn.vault.entry import digest, read_text
from wellworn.vault.store import Vault

_LINKED = f"type IN ('note', 'post', 'decision', 'failure') AND substrate = 'fact' AND {STATE} = 'active'"
_MOST_TARGETS = 6
_MOST_LINKS = 4
_LONGEST_BODY = 6000
# Each day so many old entries are looked over, and so many of those are shown to the model again.
_LOOKED_OVER, _REVISITED = 50, 8


class Link(Struct):
    entry: int
    target: int
    anchor: str


class Links(Struct):
    links: list[Link]


class Note(NamedTuple):
    id: str
    path: str
    stamp: str
    title: str
    body: str
    circle: str
    time: float


class Offer(NamedTuple):
    """An entry, with those that it might link to."""

    note: Note
    targets: list[Note]

    @property
    def signature(self) -> str:
        return digest(f"{sentences(self.note.body)} {sorted(target.id for target in self.targets)}")


def link_entries(home: Home) -> int:
    """New and revised entries at once, and a few old ones a day. Returns the number of calls."""
    if not (duty := model_on_duty(home, "links")):
        return 0
    model, since = duty
    scope = sight.everything_shared(home)
    notes, activity = _notes(scope), scope.activity
    looked = {id: activity.marked(f"links of {id}", 0) for id in notes}
    fresh = [note for note in notes.values() if note.time > max(since, looked[note.id])]
    is_time = abs(home.now() - activity.marked("links revisited", 0)) >= DAY
    old = sorted(set(notes.values()) - set(fresh), key=lambda note: looked[note.id])[: _LOOKED_OVER * is_time]
    names = Counter(
        Path(path).stem.casefold() for (path,) in scope.db.execute("SELECT path FROM notes WHERE source = 'entry'")
    )
    targets = {id: note for id, note in notes.items() if names[Path(note.path).stem.casefold()] == 1}

    def offer(note: Note) -> Offer | None:
        found = Offer(note, _near(home, note, targets))
        if found.targets and found.signature != activity.marked(f"offered to {note.id}"):
            return found
        activity.mark(f"links of {note.id}", max(home.now(), note.time))
        return None

    offers = [*filter(None, map(offer, fresh)), *islice(filter(None, map(offer, old)), _REVISITED)]
    calls = in_turn(
        home,
        {
            f"links {batch[0].note.id}": partial(_link, home, model, batch)
            for circle in {each.note.circle for each in offers}
            for batch in material.packed((each for each in offers if each.note.circle == circle), _length)
        },
    )
    if is_time:
        activity.mark("links revisited", home.now())
    return calls


def _notes(scope: Scope) -> dict[str, Note]:
    query = f"SELECT id, path, stamp, title, text, projects, time FROM notes WHERE {_LINKED} AND {scope.notes}"
    return {
        id: Note(id, path, stamp, title, body, circle, time)
        for id, path, stamp, title, body, projects, time in rows(scope.db, query, scope.parameters)
        if (circle := sight.circle_of(scope, jsontext.loads(projects))) is not None
    }


def _near(home: Home, note: Note, targets: dict[str, Note]) -> list[Note]:
    scope = sight.entries_in(home, note.circle).narrow(notes=_LINKED)
    query = Query(scope.db, f"{note.title} {note.body}", home.now())
    hits = search(scope, query, _MOST_TARGETS + 1, 1, None, cross_project_boost=False) if query.terms else []
    near = [targets[hit.id] for hit in hits if hit.id in targets and hit.id != note.id]
    return [target for target in near if markup.can_link_to(Path(target.path).stem)]


def _length(offer: Offer) -> int:
    return min(len(offer.note.body), _LONGEST_BODY) + 300 * len(offer.targets)


def _link(home: Home, model: Model, offers: list[Offer]) -> None:
    if not all(stamp(note.path) for offer in offers for note in (offer.note, *offer.targets)):
        return  # one was forgotten during an earlier call
    sections = []
    for number, (note, targets) in enumerate(offers, 1):
        lines = [material.quoted("text", clip(note.body, _LONGEST_BODY))]
        lines += [
            material.quoted(f"target {place}", one_line(f"{target.title} — {clip(target.body, 200)}"))
            for place, target in enumerate(targets, 1)
        ]
        sections.append(material.section(f"Entry {number}: {one_line(note.title)}", lines))
    links = model.ask(prompt("links"), "\n\n".join(sections), Links).links
    vault, scope = Vault(home), sight.everything_shared(home)
    with vault.changing("Link entries"):
        for number, offer in enumerate(offers, 1):
            anchors = [
                (link.anchor.strip(), Path(target.path).stem)
                for link in links
                if link.entry == number
                for target in material.cited(offer.targets, [link.target])
            ]
            if stamp(offer.note.path) == offer.note.stamp:
                _add_markup(vault, offer.note, anchors[:_MOST_LINKS])
                scope.activity.mark(f"offered to {offer.note.id}", offer.signature)
                scope.activity.mark(f"links of {offer.note.id}", max(home.now(), offer.note.time))
    Upkeep(home).written([offer.note.path for offer in offers])


def _add_markup(vault: Vault, note: Note, anchors: list[tuple[str, str]]) -> None:
    """In the file's own bytes and with its own dates, because a link is no revision."""
    path = Path(note.path)
    text = read_text(path)
    if not anchors or front_matter.split(text)[1] != note.body:
        return  # the file holds a secret or private text, which the model has not seen
    lines = path.read_bytes().splitlines(keepends=True)
    above = text[: text.rindex(note.body)].count("\n")
    head, written = b"".join(lines[:above]), b"".join(lines[above:]).decode()
    body = written.removeprefix("\ufeff")
    linked = body
    for anchor, target in anchors:
        linked = markup.with_link(linked, anchor, target)
    if linked != body:
        before = path.stat()
        vault.write_file(path, head + (written.removesuffix(body) + linked).encode())
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
