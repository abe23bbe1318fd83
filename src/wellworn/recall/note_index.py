"""Keeping the index in step with notes: the vault's entries and the user's documents."""

import math
import os
from collections.abc import Mapping
from itertools import islice
from pathlib import Path

from apsw import Connection

from wellworn.archive.projects import folders_of, project_named
from wellworn.base import jsontext
from wellworn.base.database import Transaction, column
from wellworn.base.errors import WellwornError
from wellworn.base.files import stamp
from wellworn.base.home import Home
from wellworn.recall.documents import INSTRUCTIONS
from wellworn.recall.index import NOTE_TEXT, NOTED, POSITION_BITS
from wellworn.recall.passages import passages
from wellworn.recall.postings import Postings, drop_threads
from wellworn.vault.entry import Entry, digest, parse, read_text
from wellworn.vault.evidence import checksums
from wellworn.vault.layout import LIFETIMES
from wellworn.vault.store import Vault

_BATCH = 250
_COLUMNS = ("id", "title", "body", "type")


def index_notes(home: Home, db: Connection, source: str, paths: Mapping[str, str | None]) -> None:
    """Read these files again, or drop them if they are gone. A document comes with its project."""
    vault, remaining = Vault(home), iter(sorted(paths.items(), key=lambda item: (len(item[0]), item[0])))
    while batch := dict(islice(remaining, _BATCH)):
        stamps = {path: stamp(path) for path in batch}
        read, unreadable = [], {}
        for path in filter(stamps.__getitem__, batch):
            try:
                read.append(vault.read(path) if source == "entry" else _document(path, batch[path]))
            except (OSError, WellwornError) as error:
                unreadable[path] = str(error)
        cleaned = vault.cleaned(read)
        with Transaction(db):
            drop_notes(db, list(batch))
            postings = Postings(db)
            for entry, secrets in cleaned:
                if any(map(os.path.exists, column(db, "SELECT path FROM notes WHERE id = ?", (entry.id,)))):
                    entry.id = digest(vault.name_of(entry.path) if source == "entry" else entry.path)  # a copied file
                _add(db, postings, source, entry, stamps[entry.path], secrets)
            postings.write()
            db.executemany(
                "INSERT INTO unreadable VALUES (?, ?, ?, ?)",
                [(path, source, stamps[path], problem) for path, problem in unreadable.items()],
            )
    if source == "entry":
        with Transaction(db):
            _mark_superseded(db)


def drop_notes(db: Connection, paths: list[str]) -> None:
    for path in paths:
        threads = column(db, "DELETE FROM notes WHERE path = ? RETURNING no", (path,))
        drop_threads(db, threads)
        db.execute("DELETE FROM unreadable WHERE path = ?", (path,))


def _document(path: str, project: str | None) -> Entry:
    written = parse(read_text(path), Path(path), path)
    time = Path(path).stat().st_mtime
    return Entry(
        id=written.id, type="document", title=written.title, body=written.body, tags=written.tags, path=path,
        projects=[project] if project else [], certainty="observed", lifetime="constitutional", updated=time,
    )  # fmt: skip


def _add(db: Connection, postings: Postings, source: str, entry: Entry, stamp: str, secrets: list[str]) -> None:
    entry.projects = [project_named(db, project) for project in entry.projects]
    if entry.evidence and not entry.checksums and entry.projects:
        folder = folders_of(db).get(entry.projects[0])
        entry.checksums = checksums(entry.evidence, [folder] if folder else [])
    properties = {
        name: value for name, value in entry.as_dict().items() if value not in (None, []) and name not in _COLUMNS
    }
    if secrets:
        properties["secrets"] = sorted(set(secrets))
    if source == "document" and Path(entry.path).name.lower() in INSTRUCTIONS:
        properties["loaded_by_host"] = True
    lifetime = LIFETIMES[entry.lifetime]
    no = db.execute(
        """
        INSERT INTO notes (id, source, path, stamp, type, substrate, state, owner, time, expires, watches, title,
            projects, properties, text)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING no""",
        (
            entry.id, source, entry.path, stamp, entry.type, entry.substrate,
            entry.status if entry.status in ("proposed", "archived") else "active",
            entry.owner or None, entry.updated,
            entry.updated + lifetime if lifetime and entry.lifetime == "operational" else None,
            bool(entry.type in ("rule", "failure") and (entry.guard or entry.paths)),
            entry.title, jsontext.dumps(entry.projects), jsontext.dumps(properties), entry.body,
        ),
    ).get  # fmt: skip
    heading = "\n".join([entry.title, " ".join(entry.tags), *entry.aliases, *entry.cues, *entry.rejected])
    text = db.execute(f"SELECT {NOTE_TEXT} FROM notes WHERE no = ?", (no,)).get
    postings.add(NOTED, no << POSITION_BITS, None, heading, 0, len(heading))
    spans = list(passages(text))
    for position, (start, stop) in enumerate(spans, 1):
        postings.add(NOTED, no << POSITION_BITS | position, None, text, start, stop)
    for position in range(bool(text) * len(spans) + 1):
        postings.embed_later(no << POSITION_BITS | position, math.inf if source == "entry" else entry.updated)
    db.execute("INSERT INTO threads VALUES (?, ?, 0, 0, ?)", (no, len(spans), heading))


def _mark_superseded(db: Connection) -> None:
    """A proposal retires nothing, and an agent's private entry retires only that agent's own."""
    db.execute(
        """
        UPDATE notes SET state = 'active', successor = NULL WHERE state = 'superseded';
        WITH replacing AS MATERIALIZED (
            SELECT no, owner, trim(properties ->> 'supersedes', '[]') AS replaced FROM notes
            WHERE source = 'entry' AND state != 'proposed' AND instr(properties, '"supersedes"')
        )
        UPDATE notes SET state = 'superseded', successor = replacing.no FROM replacing
        WHERE replaced IN (notes.id, notes.title) AND notes.no != replacing.no AND notes.state = 'active'
            AND (replacing.owner ISNULL OR replacing.owner = notes.owner)"""
    )
