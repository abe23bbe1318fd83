"""A small memory, each operation that writes to it, and what must hold of it whatever has happened."""

import json
import tomllib
from collections.abc import Callable
from itertools import count
from random import Random
from string import ascii_lowercase
from typing import NamedTuple

from builders import Claude
from driving import configure, git, in_home, index, search, traces_of, write
from faults.nursery import command, event
from sync.machines import Machine

from wellworn import Memory
from wellworn.base.activity import Activity
from wellworn.base.home import Home
from wellworn.vault.layout import FORGET_MESSAGE

SETTINGS = 'embedding_model = ""\nsync_archive = true\ncheckpoint_every = 1\n'


class Operation(NamedTuple):
    job: dict
    is_done: Callable[[], object]
    then: Callable[[], object] = lambda: True  # what follows from its being done


class World:
    def __init__(self, nursery, folder):
        self.nursery, self._folder, self.memory = nursery, folder, Memory()
        # So unlike each other that none is taken for a typo of another.
        self._words = ("".join(Random(seed).choices(ascii_lowercase, k=10)) for seed in count())
        self._elsewhere, self.done = None, []
        configure(SETTINGS)
        self.rule = self.memory.add("rule", "Never force-push", guard=["git push*--force*"])["id"]
        self.expired = self.talk("gannets")
        index()
        self.expired.path.unlink()  # from here on the archive has the only copy

    def prepare(self, name):
        return getattr(self, f"_{name}")(next(self._words))

    def talk(self, word, cwd="/work/shop", turns=1):
        session = Claude(cwd)
        for turn in range(turns):
            session.exchange(f"Count the {word} on ledge {turn}", f"There are {turn} {word} on that ledge.")
        return session

    def sweep(self):
        """The next run, such as any hook starts."""
        assert json.loads(self.nursery.run(command("sweep", "--json")).output) == {"ran": True, "problems": []}

    def check(self):
        assert self.memory.problems(thorough=True) == []
        assert [hit.session for hit in search("gannets")] == [self.expired.id] and self.memory.show(self.rule)
        for operation in self.done:
            assert operation.is_done() and operation.then(), operation.job
        vault = in_home("vault")
        git(vault, "fsck", "--no-dangling")
        assert git(vault, "--no-optional-locks", "status", "--porcelain", "--untracked-files=all") == ""
        assert ".tmp" not in git(vault, "log", "--all", "--name-only", "--format=")
        indexed = {entry["path"] for entry in self.memory.entries(archived=True)}
        assert indexed == set(map(str, vault.glob("*/*.md")))

    def _is_stored(self, session, messages):
        known = any(each["id"] == session.id for each in Memory(catch_up=False).sessions(-1))
        return known and len(Memory(catch_up=False).show(session.id)["messages"]) == messages

    def _indexing(self, word, *arguments):
        sessions = [self.talk(word, f"/work/{word}", turns=15) for _ in range(3)]
        return Operation(
            command(*arguments),
            lambda: all(self._is_stored(session, 30) for session in sessions),
            lambda: len(Memory(catch_up=False).search(word, keyword=True, kind="thought")) == 3,
        )

    def _index(self, word):
        return self._indexing(word, "index")

    def _rebuild(self, word):
        return self._indexing(word, "index", "--rebuild")

    def _sweep(self, word):
        write(in_home("vault", "notes", f"{word}.md"), "Written by hand.")
        return self._indexing(word, "sweep")

    def _titled(self, word):
        return [entry for entry in self.memory.entries(bodies=True) if entry["title"] == word]

    def _add(self, word):
        job = command("add", "--new", "--title", word, stdin="All of the body.")
        return Operation(
            job, lambda: self._titled(word), lambda: [e["body"] for e in self._titled(word)] == [job["stdin"]]
        )

    def _revise(self, word):
        id = self.memory.add("note", word, "Before.", new=True)["id"]
        job = command("revise", id, "--why", "More is known", stdin="Before.\n\nAfter.")
        return Operation(job, lambda: {"Before.": False, job["stdin"]: True}[self._titled(word)[0]["body"]])

    def _resolve(self, word):
        id = self.memory.add("prediction", word, "It will rain.", confidence=0.7, due="7d")["id"]
        job = command("resolve", id, "false", "--lesson", "It was dry")
        return Operation(job, lambda: self._titled(word)[0]["outcome"], lambda: self._titled(word)[0]["lesson"])

    def _forget_entry(self, word):
        entry = self.memory.add("rule", f"Feed the {word}", f"Each {word} eats at noon.")
        assert word in self.nursery.run(event("SessionStart", session=entry["id"][::-1])).output

        def left_nothing():
            latest = git(in_home("vault"), "log", "-1", "--format=%s", "--", entry["path"]).strip()
            return latest == FORGET_MESSAGE and all("/.git/" in path for path in traces_of(word, history=False))

        return Operation(command("forget", entry["id"], "--yes"), lambda: not search(word), left_nothing)

    def _erasing(self, word, job_for, project="shop"):
        """Its commands also reach the project's profile."""
        session = self.talk(word, f"/work/{project}", turns=5)
        for _ in range(3):
            session.run(f"make test-{word}", "ok")
        index()
        return Operation(
            job_for(session),
            lambda: not search(word, kind="thought"),
            lambda: all("/.git/" in path for path in traces_of(word, history=False)),
        )

    def _forget_session(self, word):
        return self._erasing(word, lambda session: command("forget", session.id, "--yes"))

    def _forget_project(self, word):
        project = f"client{word[-3:]}"
        return self._erasing(word, lambda _: command("forget", "--project", project, "--yes"), project)

    def _pause(self, word):
        return self._erasing(word, lambda session: command("pause", session.id))

    def _pause_hook(self, word):
        return self._erasing(word, lambda session: event("UserPromptSubmit", session.id, prompt="pause wellworn"))

    def _reclassify(self, word):
        session = self.talk(word, turns=20)
        index()
        with in_home("config.toml").open("a") as config:
            config.write(f'[[registers]]\nname = "{word}"\npatterns = ["{word}"]\n')
        return Operation(
            command("reclassify"),
            lambda: {message["kind"] for message in self.memory.show(session.id)["messages"]} == {"procedural"},
            lambda: search(word, kind="procedural"),
        )

    def _config(self, word):
        def excluded():
            settings = tomllib.loads(in_home("config.toml").read_text())
            assert settings["sync_archive"] and list(Home().config.exclude) == settings.get("exclude", [])
            return settings.get("exclude", [])

        return Operation(command("config", "exclude", *excluded(), word), lambda: word in excluded())

    def _sync(self, word):
        if not self._elsewhere:
            git(self._folder, "init", "--quiet", "--bare", "remote.git")
            self._elsewhere = Machine(self._folder / "desktop", self._folder / "remote.git", sync_archive=True)
            self.nursery.run(command("sync", "--remote", self._elsewhere.remote))
        theirs = self._elsewhere.add(f"There {word}", "Decided there.")
        self._elsewhere.sync()
        self.memory.add("decision", f"Here {word}", "Decided here.", why="It works.")
        self.talk(word)
        index()
        return Operation(
            command("sync"),
            lambda: f"Here {word}" in git(self._elsewhere.remote, "ls-tree", "-r", "main"),
            lambda: self.memory.show(theirs)["body"] == "Decided there.",
        )

    def _was_told(self, session):
        return any(each["session"] == session for each in self.memory.log())

    def _start_hook(self, word):
        write(in_home("vault", "rules", f"{word}.md"), f"---\ntype: rule\n---\nFeed the {word}.")
        return Operation(event("SessionStart", word), lambda: self._was_told(word), lambda: self._titled(word))

    def _guard_hook(self, word):
        job = event("PreToolUse", word, tool_name="Bash", tool_input={"command": "git push --force"})
        return Operation(job, lambda: self._was_told(word))

    def _stop_hook(self, word):
        session = self.talk(word).run("ls").run("pwd")
        query = "SELECT 1 FROM tallies WHERE session = ?"
        return Operation(
            event("Stop", session.id, transcript_path=session.path),
            lambda: Activity(Home()).reader.execute(query, (session.id,)).get,
        )


OPERATIONS = (
    *("index", "rebuild", "sweep", "reclassify", "config", "sync"),
    *("add", "revise", "resolve", "forget_entry", "forget_session", "forget_project", "pause"),
    *("pause_hook", "start_hook", "guard_hook", "stop_hook"),
)
