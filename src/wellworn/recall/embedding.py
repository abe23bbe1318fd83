"""Whether search by meaning is to be had, and the work that makes it so. Light until there is such work."""

from __future__ import annotations

import os
from contextlib import suppress

from wellworn.base import jsontext
from wellworn.base.database import UNWRITABLE, Lock, Transaction, get_value, set_value
from wellworn.base.errors import BusyError, WellwornError
from wellworn.base.files import stamp
from wellworn.recall.index import read_index, write_index
from wellworn.recall.postings import drop_sketches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from apsw import Connection

    from wellworn.base.home import Home
    from wellworn.models.embedder import Embedder
    from wellworn.recall.meaning import Meaning
    from wellworn.recall.query import Query
    from wellworn.recall.upkeep import Progress

_AT_A_SEARCH = 8
_BETWEEN_ATTEMPTS = 3600


def embedder(home: Home, db: Connection) -> Embedder | None:
    """The configured model, if the index's vectors are its own. Never downloads."""
    if not (files := _model_files(home, db)):
        return None
    from wellworn.models.embedder import load

    try:
        return load(*files)
    except WellwornError:
        return None


def meaning_of(home: Home, db: Connection, query: Query) -> Meaning | None:
    if not ((query.terms or query.unknown) and (model := embedder(home, db)) and model.can_read(query.text)):
        return None
    from wellworn.recall.meaning import Meaning

    return Meaning(db, model, query)


def embed_latest(home: Home, at_most: int = _AT_A_SEARCH) -> None:
    """So that what was written a moment ago is found by meaning too."""
    db = read_index(home)
    if _waiting(db, at_most + 1) in range(1, at_most + 1) and (model := embedder(home, db)):
        from wellworn.recall import vectors

        with suppress(*UNWRITABLE), Lock(home, "embedder", patience_ms=0):
            vectors.embed_passages(write_index(home, 200), model, vectors.pending(db, at_most))


def embed_all(home: Home, progress: Progress, in_background: bool = False) -> int:
    """Returns how many passages were done. With no model to be had, `describe` says why."""
    db = read_index(home)
    if not (home.config.embedding_model and _has_work(home, db, in_background)):
        return 0
    from wellworn.recall import vectors

    with suppress(BusyError), Lock(home, "embedder", patience_ms=1000):
        db = write_index(home)
        if not (model := embedder(home, db) or adopt_model(home, db)):
            return 0
        waiting = vectors.pending(db)
        for done in range(0, len(waiting), vectors.BATCH):
            progress("Embedding", done, len(waiting))
            vectors.embed_passages(db, model, waiting[done : done + vectors.BATCH], threads=1 if in_background else 4)
        vectors.update_mean(db)
        return len(waiting)
    return 0


def describe(home: Home, db: Connection) -> str:
    if not home.config.embedding_model:
        return "by keyword: embedding_model is switched off"
    if not _model_files(home, db):
        failure = get_value(db, "index_facts", "model failure", "nothing is embedded yet")
        return f"by keyword only: {failure}. To search by meaning too, run: wellworn index"
    waiting = _waiting(db, -1)
    return f"by keyword and by meaning ({home.config.embedding_model}{f'; {waiting:,} passages to go' * bool(waiting)})"


def _has_work(home: Home, db: Connection, in_background: bool) -> bool:
    if _model_files(home, db):
        return bool(_waiting(db, 1))
    has_just_failed = 0 <= home.now() - get_value(db, "index_facts", "tried", 0) < _BETWEEN_ATTEMPTS
    return bool(get_value(db, "index_facts", "passages")) and not (in_background and has_just_failed)


def _waiting(db: Connection, at_most: int) -> int:
    return int(db.execute("SELECT count(*) FROM (SELECT 1 FROM unembedded LIMIT ?)", (at_most,)).get)


def _model_files(home: Home, db: Connection) -> tuple[str, str] | None:
    name, graph, tokenizer, version = jsontext.loads(get_value(db, "index_facts", "model", '["", "", "", "none"]'))
    is_current = name == home.config.embedding_model and stamp(graph) == version and os.path.exists(tokenizer)
    return (graph, tokenizer) if is_current else None


def adopt_model(home: Home, db: Connection) -> Embedder | None:
    from hashlib import file_digest

    from wellworn.models.embedder import fetch, load

    try:
        graph, tokenizer = fetch(home.config.embedding_model)
        model = load(graph, tokenizer)
    except WellwornError as error:
        set_value(db, "index_facts", "model failure", str(error))
        set_value(db, "index_facts", "tried", home.now())
        return None
    with open(graph, "rb") as file:
        space = file_digest(file, "sha256").hexdigest()
    with Transaction(db):
        if space != get_value(db, "index_facts", "space"):
            # Vectors of two models must never meet.
            drop_sketches(db)
            db.execute("DELETE FROM vectors; DELETE FROM word_vectors")
            set_value(db, "index_facts", "mean", None)
        set_value(db, "index_facts", "space", space)
        set_value(
            db, "index_facts", "model", jsontext.dumps([home.config.embedding_model, graph, tokenizer, stamp(graph)])
        )
        set_value(db, "index_facts", "model failure", None)
    return model
