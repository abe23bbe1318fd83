"""A memory with a clock that tests move, and a scripted model."""

import re
import time
from pathlib import Path

from builders import Claude

from wellworn import Memory
from wellworn.base.config import Config
from wellworn.base.config_file import write_setting

HOUR, DAY = 3600, 86_400
FILLER = "I went through the steps one at a time, and checked the outcome of each before going on to the next. " * 2


class Scene:
    def __init__(self, model):
        self.model, self.now = model, time.mktime((2026, 3, 10, 18, 0, 0, 0, 0, -1))
        self.memory = Memory(clock=lambda: self.now)
        model.choose(self.home)

    @property
    def home(self):
        return self.memory.home

    def set(self, key, value):
        write_setting(self.home.path("config.toml"), key, value, Config)

    def talk(self, asked, answered="", project="shop", ago=HOUR):
        return Claude(Path("/work", project), at=self.now - ago).exchange(asked, f"{answered} {FILLER}")

    def run(self, job, *replies):
        self.model.script += replies
        self.memory.index(embed=False)
        return job(self.home)

    def entries(self, type=None):
        every = self.memory.entries(bodies=True, type=type, archived=True)
        return [entry for entry in every if entry["type"] != "profile"]

    def files_with(self, word):
        """Outside the vault's history."""
        files = (path for path in Path(self.home.root).rglob("*") if path.is_file() and ".git" not in path.parts)
        return [path.name for path in files if word.encode() in path.read_bytes()]


def draft(title, body="Staple the ticket after notarytool accepts the upload.", type="note", **more):
    empty = {"why": "", "tags": [], "cues": [], "rejected": [], "guard": [], "turns": []}
    return {"type": type, "title": title, "body": body, **empty, **more}


def entries(*drafts):
    return {"entries": list(drafts)}


def obliging(sent):
    """Finds a topic in each conversation that opens with `About`, keeps every candidate, and writes what is asked."""
    if "# Topic\n" in sent:
        return entries(draft("The model's title", "What was learnt.", turns=[1]))
    if dates := re.findall(r"^# (\d{4}-\d\d-\d\d) in", sent, re.M):
        return {"days": [{"day": day, "lines": ["Worked."]} for day in dates]}
    found = re.findall(r"^\[(\d+)\] note \(.*\): (.+)", sent, re.M) or re.findall(
        r"^# \[(\d+)\] .*: About (\w+)", sent, re.M
    )
    return {"topics": [{"type": "note", "title": title, "about": "Why.", "sources": [int(n)]} for n, title in found]}
