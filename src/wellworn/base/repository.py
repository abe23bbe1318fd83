"""Which repository a folder belongs to, read from git's files: a hook has no time to run git."""

from __future__ import annotations

import os

import apsw


def find_root(folder: str) -> str | None:
    """The top of the checkout that holds `folder`."""
    if not os.path.isabs(folder):
        return None
    root, home = folder, os.path.expanduser("~")
    while not os.path.exists(os.path.join(root, ".git")):
        root, child = os.path.dirname(root), root
        # A repository of dotfiles in the home folder does not own all that lies below it.
        if root in (child, home):
            return None
    return root


def identify(folder: str) -> str | None:
    """What all checkouts of the folder's repository share: its remote, or else its first checkout."""
    root = find_root(folder)
    if root is None:
        return None
    seen = set()
    while root not in seen:
        seen.add(root)
        git = _common_directory(root)
        url = _remote_url(git)
        if key := remote_key(url):
            return key
        root = os.path.dirname(git) if os.path.basename(git) == ".git" else git
        if url:
            root = os.path.realpath(os.path.join(root, url.removeprefix("file://").removesuffix("/.git")))
    return os.path.realpath(root)


def remote_key(url: str) -> str | None:
    """`host/owner/name` for any spelling of a remote, without its credentials; None for a local path."""
    scheme, separator, rest = url.partition("://")
    if not separator:
        host, separator, path = url.partition(":")
        rest = f"{host}/{path}" if separator and len(host) > 1 and "/" not in host else ""
    host, _, path = rest.rpartition("@")[2].partition("/")
    if scheme == "file" or not (host and path):
        return None
    return f"{host.partition(':')[0]}/{path.partition('?')[0].strip('/').removesuffix('.git')}".lower()


def is_path(key: str) -> bool:
    return key[:1] == "/" or key[1:2] == ":"


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(folder.rstrip("/") + "/")


def portable(path: str) -> str:
    return path.replace("\\", "/").rstrip("/") or path


def glob_matches(pattern: str, text: str) -> bool:
    return apsw.strglob(pattern, text) == 0


def _common_directory(root: str) -> str:
    git = os.path.join(root, ".git")
    if os.path.isfile(git):
        git = os.path.join(root, _read(git).removeprefix("gitdir:").strip())
        git = os.path.join(git, _read(os.path.join(git, "commondir")).strip())
    return os.path.normpath(git) if os.path.isdir(git) else root


def _remote_url(git: str) -> str:
    urls, section = {}, ""
    for line in _read(os.path.join(git, "config")).splitlines():
        name, _, value = line.strip().partition("=")
        if name.startswith("["):
            section = name
        elif name.strip() == "url" and section.startswith("[remote "):
            urls[section] = value.strip().strip('"')
    return urls.get('[remote "origin"]') or next(iter(urls.values()), "")


def _read(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError:
        return ""
