"""Deciding which sessions belong to one project, even when their folders are long gone."""

import os
from collections import Counter, defaultdict
from functools import cache
from itertools import combinations

from apsw import Connection

from wellworn.archive.projects import checkout_of, free_name, short_name
from wellworn.base.database import listed, rows
from wellworn.base.repository import is_path, is_within

# Two folders of one name are taken for clones once this many of the same nested files were edited in both.
_SHARED_EDITS = 3

# A session's folder, and its repository's identity if that is known.
Place = tuple[str, str | None]


class _Groups:
    """Disjoint sets of keys, each led by a remote if it has one."""

    def __init__(self) -> None:
        self._leader: dict[str, str] = {}

    def leader(self, key: str) -> str:
        while self._leader.setdefault(key, key) != key:
            key = self._leader[key]
        return key

    def join(self, *keys: str) -> None:
        first, second = sorted(map(self.leader, keys), key=lambda key: (is_path(key), len(key), key))
        self._leader[second] = first


def regroup(db: Connection) -> None:
    """Give every session its project. Names already given are kept."""
    found = rows(
        db,
        "SELECT folder, repository, max(in_repository) FROM sessions WHERE folder != '' GROUP BY 1, 2 ORDER BY max(no)",
    )
    groups = _Groups()
    keys = _keys(found, groups)
    places: dict[str, list[Place]] = defaultdict(list)
    for place, key in keys.items():
        places[groups.leader(key)].append(place)
    _join_clones(db, places, groups)

    earlier = dict(db.execute("SELECT key, name FROM projects"))
    names: dict[str, str] = {}
    for key in sorted(set(keys.values()) & earlier.keys(), key=lambda key: (len(earlier[key]), key)):
        if earlier[key] not in names.values():
            names.setdefault(groups.leader(key), earlier[key])
    # The group with most folders gets the short name, and takes it from the remote that it used last.
    latest = {groups.leader(key): key for key in sorted(keys.values(), key=is_path, reverse=True)}
    for leader, _ in Counter(map(groups.leader, keys.values())).most_common():
        if leader not in names:
            names[leader] = free_name(leader if is_path(leader) else latest[leader], set(names.values()))

    db.execute("DELETE FROM projects")
    project_of = {place: names[groups.leader(key)] for place, key in keys.items()}
    folders = [(key, name) for (folder, _), name in project_of.items() for key in (folder, checkout_of(folder))]
    identities = [(keys[place], name) for place, name in project_of.items()]
    db.executemany("INSERT OR REPLACE INTO projects VALUES (?, ?)", folders + identities)
    current = rows(db, "SELECT no, folder, repository, project FROM sessions WHERE folder != ''")
    moved = [(project_of[row[1:3]], row[0]) for row in current if project_of[row[1:3]] != row[3]]
    db.executemany("UPDATE sessions SET project = ? WHERE no = ?", moved)


def _keys(found: list[tuple[str, str | None, int]], groups: _Groups) -> dict[Place, str]:
    """Each place's best identity: its own, that of its folder or a folder above, or else its path."""
    known: dict[str, str] = {}
    for folder, repository, _ in found:
        if repository:
            before = known.get(folder, repository)
            gained_a_remote = is_path(before) and is_within(folder, before) and not is_path(repository)
            if gained_a_remote or short_name(before) == short_name(repository):
                groups.join(before, repository)
            known[folder] = known[checkout_of(folder)] = repository
    for folder in sorted({checkout_of(folder) for folder, _, in_repository in found if in_repository}, key=len):
        known.setdefault(folder, _nearest(folder, known) or folder)
    return {
        (folder, repository): repository or _nearest(folder, known) or checkout_of(folder)
        for folder, repository, _ in found
    }


def _nearest(folder: str, known: dict[str, str]) -> str | None:
    # `/home/name` may be a repository of dotfiles, and owns nothing below it.
    while folder not in known and folder.count("/") > 3:
        folder = folder.rpartition("/")[0]
    return known.get(folder)


def _join_clones(db: Connection, places: dict[str, list[Place]], groups: _Groups) -> None:
    """A folder that vanished without naming its repository is known by its name and the files edited in it."""
    checkouts = {key: {checkout_of(folder) for folder, _ in own} for key, own in places.items()}
    certain = {key for key, own in places.items() if any(known or os.path.isdir(folder) for folder, known in own)}
    namesakes = defaultdict(set)
    for key in places:
        for name in (key, *checkouts[key]):
            namesakes["".join(filter(str.isalnum, short_name(name).lower()))].add(key)
    edited = cache(lambda key: _edited(db, [folder for folder, _ in places[key]]))
    for keys in namesakes.values():
        for one, other in combinations(sorted(keys), 2):
            leaders = {groups.leader(one), groups.leader(other)}
            # Two known repositories are one only if it was renamed where it stood.
            if len(leaders) == 1 or (leaders <= certain and not checkouts[one] & checkouts[other]):
                continue
            if len(edited(one) & edited(other)) >= _SHARED_EDITS:
                groups.join(one, other)
                certain |= {groups.leader(one)} if leaders & certain else set()


def _edited(db: Connection, folders: list[str]) -> set[str]:
    query = """
        SELECT DISTINCT folder, text FROM sessions JOIN messages ON session = sessions.no
        WHERE folder IN (SELECT value FROM json_each(?)) AND kind = 'edit'"""
    paths = (
        path[len(folder) + 1 :] for folder, path in db.execute(query, (listed(folders),)) if is_within(path, folder)
    )
    # Files near the top, such as `src/app.py`, are much the same everywhere; deep ones and their folders are not.
    files = {path for path in paths if "/" in path}
    return files | {path.rpartition("/")[0] for path in files if path.count("/") > 1}
