"""How much the memory holds, and what is wrong with it."""

from __future__ import annotations

import os

from wellworn.archive.store import ARCHIVE, secret_sightings
from wellworn.base.activity import ACTIVITY, Activity
from wellworn.base.database import DAMAGE, column, records
from wellworn.base.dates import DAY, iso
from wellworn.base.errors import WellwornError
from wellworn.base.files import files_under
from wellworn.recall import embedding
from wellworn.recall.index import INDEX, read_index
from wellworn.vault.layout import CONFLICT_FLAG

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from wellworn.base.home import Home
    from wellworn.recall.scope import Scope

HOOK_FAILURE = "hook-failure.txt"
_REMEDIES = {
    ARCHIVE: "It has been left untouched: restore it from a backup.",
    INDEX: "Nothing is lost. Run: wellworn index",
    ACTIVITY: "Run: wellworn index",
}
_COMMITS = "SELECT count(*) FROM messages WHERE session IN (SELECT no FROM sessions WHERE host = 'git')"
_COUNTS = {
    "sessions": (ARCHIVE, "SELECT count(*) FROM sessions WHERE started NOT NULL AND host != 'git'"),
    "messages": (ARCHIVE, f"SELECT count(*) - ({_COMMITS}) FROM messages"),
    "commits": (ARCHIVE, _COMMITS),
    "projects": (ARCHIVE, "SELECT count(DISTINCT name) FROM projects"),
    "skipped_lines": (ARCHIVE, "SELECT ifnull(sum(skipped), 0) FROM sources"),
    "secrets_redacted": (ARCHIVE, "SELECT count(*) FROM sightings"),
    "entries": (INDEX, "SELECT count(*) FROM notes WHERE source = 'entry'"),
    "documents": (INDEX, "SELECT count(*) FROM notes WHERE source = 'document'"),
    "recalls": (ACTIVITY, "SELECT count(*) FROM injections WHERE event NOT LIKE '%Start' AND hits != '[]'"),
    "recalls_opened": (
        ACTIVITY,
        """
        SELECT count(*) FROM injections WHERE event NOT LIKE '%Start' AND EXISTS (
            SELECT 1 FROM json_each(hits) hit JOIN openings ON item IN (hit.value ->> 'id', hit.value ->> 'session')
            WHERE openings.time BETWEEN injections.time AND injections.time + 86400
        )""",
    ),
    "tokens_added": (ACTIVITY, "SELECT ifnull(sum(octet_length(text)), 0) / 4 FROM injections"),
}


def status(home: Home) -> dict[str, Any]:
    """Never fails: what cannot be counted is 0, and `problems` says why."""
    report: dict[str, Any] = {"home": home.root, **dict.fromkeys(_COUNTS, 0), "latest": None}
    report["bytes"] = sum(map(os.path.getsize, files_under(home.root, (".db", ".md"))))
    report["search"] = "by keyword"
    found = problems(home)
    for store in _REMEDIES:
        try:
            db = store.read(home)
            report |= {name: db.execute(query).get for name, (own, query) in _COUNTS.items() if own is store}
            if store is ARCHIVE and (latest := db.execute("SELECT max(ended) FROM sessions").get):
                report["latest"] = iso(latest)
            if store is INDEX:
                report["search"] = embedding.describe(home, db)
        except (*DAMAGE, OSError, WellwornError):
            found = found or problems(home, thorough=True)
    return report | {"problems": found}


def problems(home: Home, thorough: bool = False) -> list[str]:
    """Sentences. A `thorough` look reads every page of every store."""
    found = []
    for store, remedy in _REMEDIES.items():
        try:
            if not store.is_sound(home, thorough):
                found.append(f"{home.path(store.name)} is damaged. {remedy}")
        except (OSError, WellwornError) as error:
            found.append(str(error))
    if not found:
        try:
            read_index(home)  # only the two together show that the archive was emptied
            found += [*Activity(home).problems().values(), *_vault_problems(home)]
        except WellwornError as error:
            found.append(str(error))
        except DAMAGE:
            return [] if thorough else problems(home, thorough=True)
    try:
        _ = home.config
    except WellwornError as error:
        found.append(str(error))
    if os.path.exists(home.root) and not os.path.isdir(home.root):
        found.append(f"{home.root} is not a folder. Set WELLWORN_HOME to one.")
    if os.path.isdir(home.root) and not os.access(home.root, os.W_OK):
        found.append(f"{home.root} is read-only here, so nothing new can be remembered.")
    failure = home.path(HOOK_FAILURE)
    if os.path.exists(failure) and os.path.getmtime(failure) > home.now() - DAY:
        with open(failure, encoding="utf-8") as file:
            found.append(file.read())
    return found


def skipped_lines(home: Home) -> list[dict[str, Any]]:
    return records(ARCHIVE.read(home), "SELECT path, skipped AS lines FROM sources WHERE skipped ORDER BY path")


def secrets_seen(scope: Scope) -> list[dict[str, Any]]:
    query = f"""
        SELECT secret.value AS kind, projects ->> 0 AS project, notes.path, properties ->> 'updated' AS time
        FROM (SELECT * FROM notes WHERE {scope.visible_notes}) notes, json_each(properties, '$.secrets') secret"""
    said = [each for each in secret_sightings(scope.db) if each["project"] not in scope.hidden]
    return said * scope.viewer.conversations + records(scope.db, query, scope.parameters)


def _vault_problems(home: Home) -> list[str]:
    query = """
        SELECT problem FROM unreadable WHERE source = 'entry' UNION ALL
        SELECT path || ' holds a secret (' || (properties ->> '$.secrets[0]') || '), so it is kept out of git. '
            || 'Take the secret out of the file, and rotate it.'
        FROM notes WHERE source = 'entry' AND instr(properties, '"secrets":[') UNION ALL
        SELECT path || ': its ' || (properties ->> '$.misread[0]') || ' was not understood, so the default is used.'
        FROM notes WHERE source = 'entry' AND instr(properties, '"misread":[') UNION ALL
        SELECT path || ' was changed on two machines and holds both versions. '
            || 'Keep what is right, and delete the "Sync conflict" box.'
        FROM notes WHERE source = 'entry' AND instr(char(10) || text, char(10) || ?)"""
    return column(INDEX.read(home), query, (CONFLICT_FLAG,))
