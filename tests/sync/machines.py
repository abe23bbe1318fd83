"""Several homes that share one bare repository."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

from builders import Claude

from wellworn import Memory
from wellworn.journal.sync import exchange, has_joined


def git(folder, *arguments):
    command = [
        "git",
        "-c",
        "maintenance.auto=false",
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@localhost",
        *map(str, arguments),
    ]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout.decode(errors="replace")


def every_object(repository):
    return git(repository, "cat-file", "--batch-all-objects", "--batch")


@contextmanager
def offline(remote):
    away = remote.rename(remote.with_name("away"))
    try:
        yield
    finally:
        away.rename(remote)


def settle(*machines):
    """Sync all round until nobody has more to send, and return the files that they agree on."""
    for machine in (*machines, *machines[:-1]):
        machine.sync()
    assert all(machine.files() == machines[0].files() for machine in machines)
    assert len({machine.head() for machine in machines}) == 1
    return machines[0].files()


class Machine:
    def __init__(self, root, remote, **settings):
        self.root, self.remote, self.vault = Path(root), remote, Path(root, "vault")
        self.memory = Memory(root)
        self.configure(**settings)

    @property
    def home(self):
        return self.memory.home

    def configure(self, **settings):
        self.root.mkdir(exist_ok=True)
        (self.root / "config.toml").write_text("".join(f"{k} = {json.dumps(v)}\n" for k, v in settings.items()))

    def sync(self):
        return exchange.sync(self.home, None if has_joined(self.home) else str(self.remote))

    def add(self, title, body, **properties):
        return self.memory.add("decision", title, body, **{"why": "It works."} | properties)["id"]

    def write(self, name, text):
        path = self.vault / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())

    def read(self, name):
        return (self.vault / name).read_bytes().decode()

    def replace(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new))

    def files(self):
        paths = (path for path in self.vault.rglob("[!.]*") if path.is_file())
        names = (path.relative_to(self.vault).as_posix() for path in paths)
        return {name: (self.vault / name).read_bytes().decode(errors="replace") for name in names if name[0] != "."}

    def head(self):
        return git(self.vault, "rev-parse", "HEAD").strip()

    def talk(self, asked, answered="Noted, and done.", name=None, **options):
        folder = self.root.with_name(f"{self.root.name} transcripts")
        transcript = Claude(path=folder / f"{name or len(list(folder.glob('*')))}.jsonl", **options)
        return self.take_in(transcript.exchange(asked, answered))

    def take_in(self, transcript):
        self.memory.index([str(transcript.path)], embed=False)
        return transcript

    def finds(self, words):
        return [hit.session or hit.id for hit in self.memory.search(words, keyword=True)]

    def problems(self):
        return self.memory.status()["problems"]
