"""How fast the reader's pages answer, for many readers at a human pace, while an index runs.

    python benchmarks/pages.py HOME [--readers 20] [--seconds 60] [--index apart|in-place|none]

HOME is a scratch home folder with its transcripts and an indexed `.wellworn`. Meanwhile `wellworn index` reads all
the transcripts again and again: `apart` into an empty memory, so that the served index stays whole, or `in-place`
with --rebuild, which competes for the stores too but leaves search less to look through.
"""

import argparse
import os
import random
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from http.client import HTTPConnection
from itertools import cycle
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote, urlsplit

from scratch import environment

from wellworn import Memory, Viewer
from wellworn.base.database import column

TARGET_MS = 150
# A reader looks at each page for this long.
PAUSE_SECONDS = (1, 5)
WELLWORN = [sys.executable, "-m", "wellworn"]


def addresses(home: Path) -> dict[str, list[str]]:
    """For each kind of page, many of its addresses, so that few are asked for twice."""

    def read(scope):
        def some(path, query):
            return [path + quote(name, safe="") for name in column(scope.db, f"{query} LIMIT 300")]

        entries = "SELECT id FROM notes WHERE source = 'entry' ORDER BY id"
        sessions = "FROM sessions WHERE parent ISNULL AND title NOT NULL"
        longest = "SELECT session FROM messages GROUP BY session ORDER BY count(*) DESC LIMIT 1"
        messages = "SELECT printf('%016x', key) FROM messages WHERE kind = 'thought'"
        titles = column(scope.db, f"SELECT title {sessions} ORDER BY id LIMIT 300")
        return {
            "search": ["/search?q=" + quote(" ".join(title.split()[:6])) for title in titles],
            "search while typing": ["/search?typing=1&q=" + quote(title[:18]) for title in titles],
            "entry": some("/entries/", entries),
            "history": some("/history/", entries),
            "conversation": some("/conversations/", f"SELECT id {sessions} ORDER BY id"),
            "conversation at a hit": some("/messages/", f"{messages} ORDER BY key"),
            "longest conversation": some("/messages/", f"{messages} AND session = ({longest}) ORDER BY key"),
            "project": some("/projects/", f"SELECT DISTINCT project {sessions} AND project NOT NULL"),
        }

    found = Memory(home / ".wellworn", viewer=Viewer(keeper=True), catch_up=False).reading(read)
    fixed = {
        name: [f"/{name}"] for name in ("entries", "conversations", "projects", "timeline", "topics", "audit", "log")
    }
    return {"front": ["/"]} | {name: paths for name, paths in found.items() if paths} | fixed


class Reader:
    def __init__(self, link: str):
        address = urlsplit(link)
        self._connection = HTTPConnection(address.netloc, timeout=120)
        self._headers = {}
        self._headers["cookie"] = self.get(f"/?{address.query}", 303).getheader("set-cookie").partition(";")[0]

    def get(self, path: str, status: int = 200):
        # The server closes a connection that has been idle, so each request makes its own.
        self._connection.request("GET", path, headers=self._headers)
        response = self._connection.getresponse()
        response.read()
        self._connection.close()
        if response.status != status:
            raise RuntimeError(f"{path} answered {response.status}")
        return response

    def milliseconds(self, path: str) -> float:
        started = time.perf_counter()
        self.get(path)
        return 1000 * (time.perf_counter() - started)


@contextmanager
def serving(env: dict[str, str]) -> Iterator[str]:
    """Gives the sign-in link, once the topics and the audit have been made."""
    with subprocess.Popen([*WELLWORN, "serve", "--port", "0"], env=env, stdout=subprocess.PIPE, text=True) as server:
        try:
            reader = Reader(link := server.stdout.readline().split()[-1])
            while any(reader.get(path).getheader("refresh") for path in ("/topics", "/audit")):
                time.sleep(0.5)
            yield link
        finally:
            server.terminate()


@contextmanager
def indexing(env: dict[str, str], in_place: bool) -> Iterator[None]:
    """The last run is left to finish, so that the home stays whole."""
    done = threading.Event()

    def keep_indexing():
        while not done.is_set():
            with TemporaryDirectory() as empty:
                command = [*WELLWORN, "index", "--rebuild", "--no-embed"]
                subprocess.run(
                    command,
                    env=env if in_place else env | {"WELLWORN_HOME": empty},
                    stdout=subprocess.DEVNULL,
                    check=True,
                )

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(keep_indexing)
        try:
            yield
        finally:
            done.set()
        running.result()


def measure(
    home: Path, work: Path, readers: int = 20, seconds: float = 60, index: str = "apart"
) -> dict[str, list[float]]:
    """For each kind of page, the milliseconds that its answers took. `work` holds the embedding model's cache."""
    env, pages, times = environment(home, work), addresses(home), defaultdict(list)

    def read(number: int) -> None:
        reader, chance = Reader(link), random.Random(number)
        for name in cycle(chance.sample(list(pages), len(pages))):
            time.sleep(chance.uniform(*PAUSE_SECONDS))
            if time.monotonic() > end:
                return
            times[name].append(reader.milliseconds(chance.choice(pages[name])))

    meanwhile = nullcontext() if index == "none" else indexing(env, index == "in-place")
    with serving(env) as link, meanwhile, ThreadPoolExecutor(readers) as pool:
        end = time.monotonic() + seconds
        list(pool.map(read, range(readers)))
    return {name: times[name] for name in pages if times[name]}


def percentile(times: list[float], share: float) -> float:
    return sorted(times)[ceil(share * len(times)) - 1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("home", type=Path)
    parser.add_argument("--readers", type=int, default=20)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--index", choices=("apart", "in-place", "none"), default="apart")
    given, load = parser.parse_args(), os.getloadavg()[0]
    home = given.home.resolve()
    times = measure(home, home.parent, given.readers, given.seconds, given.index)
    times["all"] = [each for of_page in times.values() for each in of_page]
    print("| Page | Requests | Median, ms | p95, ms |\n|---|---:|---:|---:|")
    for name, taken in times.items():
        print(f"| {name} | {len(taken)} | {percentile(taken, 0.5):.0f} | {percentile(taken, 0.95):.0f} |")
    print(f"\n{os.cpu_count()} cores, with a load of {load:.1f} before the run. The target is a p95 of {TARGET_MS} ms.")
    sys.exit(any(percentile(taken, 0.95) > TARGET_MS for taken in times.values()))


if __name__ == "__main__":
    main()
