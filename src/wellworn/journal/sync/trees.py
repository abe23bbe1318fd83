"""Merging two states of the vault. Entries are matched by id, so a renamed one is still itself."""

import posixpath
import unicodedata
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from wellworn.journal.sync.entries import Version, merge_entry
from wellworn.journal.sync.lines import agreed
from wellworn.vault.git import Git
from wellworn.vault.layout import FORGET_MESSAGE

Files = dict[str, str]  # blobs by name
Forgotten = Mapping[str, Version]  # by id


class _File(NamedTuple):
    name: str
    blob: str


def forgotten_in(git: Git, commit: str, since: str | None) -> Forgotten:
    """The entries that `forget` removed in the commits that lead from `since` to `commit`, as they then stood."""
    wanted = ("--basic-regexp", f"--grep=^{FORGET_MESSAGE}$", "--reverse")
    commits = git.raw("rev-list", *wanted, commit, *([f"^{since}"] if since else []), "--")
    listing = ("diff-tree", "--stdin", "-r", "-z", "--no-commit-id", "--no-renames", "--diff-filter=D")
    fields = git(*listing, stdin=commits).split("\0") if commits else []
    removed = [_File(name, about.split()[2]) for about, name in zip(fields[::2], fields[1::2], strict=False)]
    return {version.id(file.name): version for file, version in _versions(git, removed).items()}


def merge_files(
    git: Git, base: Files, ours: Files, theirs: Files, we_forgot: Forgotten, they_forgot: Forgotten
) -> Files:
    sides = (base, ours, theirs)
    merged = {name: blob for name, blob in ours.items() if base.get(name) == blob == theirs.get(name)}
    changed = [[_File(*file) for file in side.items() if file[0] not in merged] for side in sides]
    versions = _versions(git, [file for files in changed for file in files])
    before, here, there = _by_identity(changed, versions)
    results = []
    for key in here | there:
        old, one, other = before.get(key), here.get(key), there.get(key)
        if one and other:
            name = agreed(old and old.name, one.name, other.name) or min(one.name, other.name)
            if blob := agreed(old and old.blob, one.blob, other.blob):
                results.append(_File(name, blob))
            elif one in versions and other in versions:
                content = merge_entry(versions.get(old) if old else None, versions[one], versions[other])
                results.append(_File(name, git.store(content)))
            else:
                results += [one, other]
        elif (left := one or other) and left != old:
            # An edit beats a deletion. A forgetting yields only to new words.
            forgotten = (they_forgot if one else we_forgot).get(key)
            known = [forgotten, versions.get(old) if old else None] if forgotten and left in versions else []
            if not any(version and version.says_the_same(versions[left]) for version in known):
                results.append(left)
    _place(results, merged, staying={_File(*file) for file in ours.items()})
    return merged


def folded(name: str) -> str:
    """Names that fold alike are one file on macOS."""
    return unicodedata.normalize("NFC", name).casefold()


def _versions(git: Git, files: list[_File]) -> dict[_File, Version]:
    notes = [file for file in files if file.name.lower().endswith(".md")]
    contents, versions = git.read(file.blob for file in notes), {}
    for file in dict.fromkeys(notes):
        with suppress(UnicodeDecodeError):
            versions[file] = Version(contents[file.blob])
    return versions


def _by_identity(sides: list[list[_File]], versions: dict[_File, Version]) -> list[dict[str, _File]]:
    """A file is known by its name if it is no entry, or if it was copied along with its id."""
    ids = {file: version.id(file.name) for file, version in versions.items()}
    shared = {id for files in sides for id, times in Counter(map(ids.get, files)).items() if times > 1}
    return [
        {ids[file] if file in ids and ids[file] not in shared else f"/{file.name}": file for file in files}
        for files in sides
    ]


def _place(files: list[_File], merged: Files, staying: set[_File]) -> None:
    """Of two that want one name, the one already here keeps it and the other gets a number."""
    taken, displaced = set(map(folded, merged)), []
    for file in sorted(files, key=lambda file: (file not in staying, file)):
        if folded(file.name) in taken and (file not in staying or file.name in merged):
            displaced.append(file)
        else:
            merged[file.name] = file.blob
            taken.add(folded(file.name))
    for file in displaced:
        stem, ending = posixpath.splitext(file.name)
        name = next(name for number in count(2) if folded(name := f"{stem} {number}{ending}") not in taken)
        merged[name] = file.blob
        taken.add(folded(name))
