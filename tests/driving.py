"""Wellworn's ways in, as its users and hosts use them, and a look at what it leaves on disk."""

import json
import os
import subprocess
import time
from pathlib import Path

from click.testing import CliRunner

from wellworn import Memory
from wellworn.base.dates import DAY
from wellworn.cli import wellworn

# Shaped like a GitHub token, and put together here so that no scanner finds one in the source.
TOKEN = "ghp" + "_" + "x7Kq2mZ9pLw4Rt8Vb3Nc6Yd1Hs5Jf0Ga2UeQ"


def run(*arguments, stdin="", code=0):
    """A command, in this process."""
    result = CliRunner().invoke(wellworn, list(map(str, arguments)), input=stdin, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def ask(*arguments, **options):
    """What a command reports with --json."""
    return json.loads(run(*arguments, "--json", **options).stdout)


def index(*paths, **options):
    return Memory().index(list(map(str, paths)), embed=False, **options)


def search(query, **options):
    return Memory().search(query, keyword=True, **options)


def texts(query, **options):
    return [hit.text for hit in search(query, **options)]


def stored(session):
    return [(message["kind"], message["text"]) for message in Memory().show(session.id)["messages"]]


def hook(event, *arguments, env=None, **fields):
    """What the host adds to the model's context after this event."""
    payload = {"hook_event_name": event, "session_id": "listener", "cwd": "/work/elsewhere"} | fields
    done = subprocess.run(
        ["wellworn", "hook", *arguments],
        input=json.dumps(payload, ensure_ascii=False, default=str).encode(),
        capture_output=True,
        env=os.environ | (env or {}),
        timeout=60,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    return json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"] if done.stdout else ""


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@localhost"]
    done = subprocess.run(["git", "-C", folder, *identity, *arguments], capture_output=True, check=True)
    return done.stdout.decode(errors="replace")


def repository(folder, remote=None, files=None):
    folder.mkdir(parents=True)
    git(folder, "init", "--quiet")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    for name, text in (files or {}).items():
        write(folder / name, text)
    return folder


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def in_home(*parts):
    return Path.home().joinpath(".wellworn", *parts)


def configure(toml):
    return write(in_home("config.toml"), toml)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def traces_of(text, history=True):
    """The files in the memory's home that hold `text` in any letter case, git's objects included."""
    # Closing a database file here would release the locks of this process's own connections to it.
    grep = subprocess.run(["grep", "-rliaF", "-e", text, in_home()], capture_output=True, encoding="utf-8")
    found = grep.stdout.splitlines()
    if history and in_home("vault", ".git").exists():
        objects = git(in_home("vault"), "cat-file", "--batch-all-objects", "--batch")
        found += ["git objects"] * (text.lower() in objects.lower())
    return found


class Clock:
    def __init__(self):
        self.now = time.time()

    def __call__(self):
        return self.now

    def advance(self, days):
        self.now += days * DAY
