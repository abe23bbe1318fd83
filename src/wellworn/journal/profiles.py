"""A profile for every active project, made without a model: purpose, stack, docs, commands that worked."""

from contextlib import suppress

from msgspec import structs

from wellworn.archive.forgetting import PROJECT
from wellworn.archive.projects import folders_of, listed_projects
from wellworn.base.activity import Activity
from wellworn.base.database import column
from wellworn.base.dates import DAY
from wellworn.base.errors import WellwornError
from wellworn.base.home import Home
from wellworn.journal.generated import facts_in, with_facts
from wellworn.journal.project_facts import facts_about
from wellworn.recall.index import read_index
from wellworn.recall.upkeep import Upkeep
from wellworn.vault.entry import Entry, digest, with_defaults
from wellworn.vault.store import Vault

ACTIVE_FOR = 30 * DAY
# Of a project's profiles, the one to refresh comes last.
_PROFILES = """
    SELECT projects ->> 0, path FROM notes WHERE type = 'profile' AND owner ISNULL AND projects != '[]'
    ORDER BY instr(text, '<!-- generated') > 0, state = 'active', path DESC"""
_ACTIVE = """
    SELECT DISTINCT project FROM sessions
    WHERE project NOT NULL AND ended > ? AND no IN (SELECT session FROM messages WHERE no > ?)"""
# A session that came from another machine has no transcript.
_WORKED_ON_HERE = f"""
    SELECT EXISTS (SELECT 1 FROM sessions WHERE project = ?1 AND transcript NOT NULL)
        OR EXISTS (SELECT 1 FROM forgotten WHERE name LIKE '{PROJECT}%/' || ?1)"""


def refresh_profiles(home: Home, everywhere: bool = False, after_message: int = 0) -> int:
    """Of the projects with messages after that one, or of all. Returns how many profiles changed."""
    db, vault, activity = read_index(home), Vault(home), Activity(home)
    existing, folders = dict(db.execute(_PROFILES)), folders_of(db)
    projects = set(column(db, _ACTIVE, (home.now() - ACTIVE_FOR, after_message)))
    projects |= existing.keys() if everywhere else set()
    changes = list[tuple[Entry | None, Entry, str]]()
    for project in sorted(projects - listed_projects(db, home.config.exclude)):
        if not db.execute(_WORKED_ON_HERE, (project,)).get:
            continue
        with suppress(OSError, WellwornError):  # a file that cannot be read is reported with the others
            before = vault.read(existing[project]) if project in existing else None
            entry = before or Entry(id=digest(f"profile {project}"), type="profile", title=project, projects=[project])
            body = with_facts(entry.body, facts_about(db, project, folders.get(project)))
            after, mark = vault.clean(structs.replace(entry, body=body)), f"profile {digest(project)}"
            # With nothing new here, another machine's facts stand, or the two would take turns for ever.
            if facts_in(entry.body) and activity.marked(mark) == digest(after.body):
                continue
            if after.body == entry.body:
                activity.mark(mark, digest(after.body))
            else:
                changes.append((before, after, mark))
    if changes:
        paths = []
        with vault.changing("Refresh project profiles"):
            for before, after, mark in changes:
                with suppress(WellwornError):  # it was edited just now, or holds a secret
                    paths.append(_write(vault, before, after))
                    activity.mark(mark, digest(after.body))
        Upkeep(home).written(paths)
    return len(changes)


def _write(vault: Vault, before: Entry | None, after: Entry) -> str:
    if before and not after.body:
        vault.remove(before.path)
        return before.path
    return (vault.update(before, after) if before else vault.create(with_defaults(after))).path
