"""Searching what was done: the commands that worked, and the changes to a file."""

from __future__ import annotations

import os
from itertools import islice

from wellworn.base.database import listed, rows
from wellworn.base.repository import find_root, is_within, portable
from wellworn.base.shell import only_looks
from wellworn.base.terms import terms
from wellworn.recall.hit import Hit, conclusion, message_hit
from wellworn.recall.passages import PASSAGE
from wellworn.recall.query import phrase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from wellworn.recall.ranker import Candidate
    from wellworn.recall.scope import Scope

_BY_TERMS = """
    FROM said(:match) CROSS JOIN passages ON passages.id = said.rowid CROSS JOIN messages ON messages.no = message"""


def working_commands(scope: Scope, candidates: Iterable[Candidate], limit: int) -> list[Hit]:
    """Each command once, at its latest use, with how often it has worked."""
    scores: dict[str, float] = {}
    for candidate in candidates:
        if len(scores) < 2 * limit and candidate.own and candidate.message:
            scores.setdefault(message_hit(scope.db, candidate.message).text, candidate.signals["own"])
    query = f"""
        SELECT messages.no, count(*), max(time) {_BY_TERMS}
        WHERE text = :text AND {scope.messages} AND session IN (SELECT no FROM sessions WHERE {scope.sessions})"""
    hits = []
    for text, score in scores.items():
        message, count, _ = rows(scope.db, query, scope.parameters | {"text": text, "match": _all_of(text)})[0]
        hits += [_counted(scope, message, count, score)] if count else []
    return sorted(hits, key=lambda hit: (-hit.score, -hit.details["count"], -hit.seconds))[:limit]


def usual_commands(scope: Scope, limit: int) -> list[Hit]:
    query = f"""
        SELECT no, count(*), max(time) FROM messages
        WHERE {scope.messages} AND session IN (SELECT no FROM sessions WHERE {scope.sessions})
        GROUP BY text ORDER BY 2 DESC, 3 DESC"""
    counted = (_counted(scope, message, count, 0) for message, count, _ in rows(scope.db, query, scope.parameters))
    return list(islice((hit for hit in counted if not only_looks(hit.text)), limit))


def narrow_to_file(scope: Scope, file: str) -> list[int]:
    """Keep only conversations that changed the file. Returns the last change in each, latest first."""
    whole, root = portable(os.path.join(scope.viewer.folder, os.path.expanduser(file))), find_root(scope.viewer.folder)
    whole = os.path.normpath(whole)
    name = whole if file.startswith(("~", "../")) else portable(os.path.normpath(file))
    if root and is_within(whole, root) and os.path.exists(whole):
        # It means this project's file, in whichever checkout it was changed.
        name = whole[len(root) + 1 :]
        scope.narrow("project = :file_project", file_project=scope.here)
    last_part = name.rpartition("/")[2]
    query = f"""
        SELECT messages.no, session, max(time) {_BY_TERMS if terms(last_part) else "FROM messages"}
        WHERE kind = 'edit' AND ifnull(outcome, 'ok') = 'ok' AND substr('/' || text, -length(:file) - 1) = '/' || :file
            AND session IN (SELECT no FROM sessions WHERE {scope.sessions})
        GROUP BY session ORDER BY 3 DESC"""
    changes = rows(scope.db, query, scope.parameters | {"file": name, "match": _all_of(last_part)})
    changed = listed(session for _, session, _ in changes)
    scope.narrow("sessions.no IN (SELECT value FROM json_each(:changed))", notes="0", changed=changed)
    scope.is_narrow = True
    return [message for message, _, _ in changes]


def reasoning_around(scope: Scope, edit: int) -> Hit:
    """How the agent summed up the turn in which it made a change, and what it had been asked."""
    query = """
        SELECT earlier.no FROM messages this JOIN messages earlier USING (session)
        WHERE this.no = ? AND earlier.no < this.no AND earlier.role = ? AND earlier.kind IN ('thought', 'procedural')
        ORDER BY earlier.no DESC LIMIT 1"""
    asked, announced = (scope.db.execute(query, (edit, role)).get for role in ("user", "assistant"))
    summed_up = conclusion(scope.db, edit)
    hit = message_hit(scope.db, summed_up if summed_up != edit else announced or asked or edit)
    if announced and summed_up != edit and announced > (asked or 0):
        hit.text = f"{message_hit(scope.db, announced).text[:PASSAGE]} … {hit.text}"
    hit.text = hit.text[: 2 * PASSAGE]
    hit.details["file"] = message_hit(scope.db, edit).text
    if asked and hit.details["role"] != "user":
        hit.details["asked"] = " ".join(message_hit(scope.db, asked).text[:120].split())
    return hit


def _counted(scope: Scope, message: int, count: int, score: float) -> Hit:
    hit = message_hit(scope.db, message)
    hit.score, hit.details["count"] = round(score, 3), count
    return hit


def _all_of(text: str) -> str:
    """The first words are enough to narrow a search for the very text."""
    start = text if len(text) < 300 else text[:300].rpartition(" ")[0]
    return " AND ".join(map(phrase, sorted(set(terms(start)), key=len)[-5:])) or phrase("")
