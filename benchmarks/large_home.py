"""Large memories to time: transcripts, entries and vectors. Right for timing, and wrong for judging quality."""

import random
import resource
import subprocess
import sys
import time
import zlib
from pathlib import Path

import numpy as np
from scratch import sample_home

from wellworn import Memory
from wellworn.base.database import column
from wellworn.recall import embedding, vectors
from wellworn.recall.index import write_index

# Beyond this many passages, running the model would take an hour.
_MOST_EMBEDDED = 40_000


def grown(data: Path, work: Path, messages: int) -> Path:
    if not (home := work / f"grown-{messages}").exists():
        grow = [sys.executable, data.parent / "tools/grow_home.py", sample_home(data, work), home]
        subprocess.run([*grow, "--messages", str(messages), *["--lean"] * (messages > 100_000)], check=True)
    return home


def peak_megabytes(env: dict[str, str]) -> int:
    """Of an index and its workers together, counting shared pages once. Linux only."""

    def kilobytes(process: str) -> int:
        try:
            own = int(Path(f"/proc/{process}/smaps_rollup").read_text().partition("Pss:")[2].split()[0])
            return own + sum(map(kilobytes, Path(f"/proc/{process}/task/{process}/children").read_text().split()))
        except (OSError, IndexError):
            return 0

    peak = 0
    with subprocess.Popen(["wellworn", "index", "--no-embed"], env=env, stdout=subprocess.DEVNULL) as index:
        while index.poll() is None:
            peak = max(peak, kilobytes(str(index.pid)))
            time.sleep(0.1)
    return peak // 1024


def write_entries(home: Path, count: int) -> None:
    """In the words of the home's own conversations. One in twenty is a rule, and one in a hundred has a guard."""
    query = "SELECT text FROM messages WHERE kind = 'thought' AND length(text) > 300 LIMIT 20000"
    texts, chance = Memory(catch_up=False).reading(lambda scope: column(scope.db, query)), random.Random(0)
    for number in range(count):
        type = "rule" if number % 20 == 0 else chance.choice(["note", "note", "note", "decision", "log"])
        words = [word for word in chance.choice(texts).split() if word.isalpha()] or ["Empty"]
        properties = {"type": type, "title": " ".join(chance.choices(words, k=5)), "why": " ".join(words[:12])}
        properties |= {"projects": f"project{number % 22}"} | (
            {"guard": f"tool{number} *"} if number % 100 == 0 else {}
        )
        path = home / ".wellworn/vault" / f"{type}s" / f"{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        front = "".join(f"{name}: {value}\n" for name, value in properties.items())
        path.write_text(f"---\n{front}---\n{' '.join(words[: 30 if type == 'rule' else 120])}\n", encoding="utf-8")


class Borrower:
    """Stands in for the model in the largest home: real vectors of other passages, with noise."""

    def __init__(self, pool: np.ndarray) -> None:
        self._pool, self._noise = pool, np.random.default_rng(0).normal(0, 0.02, (1009, pool.shape[1]))

    def embed(self, text: str) -> np.ndarray:
        number = zlib.crc32(text.encode())
        return self._pool[number % len(self._pool)] + self._noise[number % len(self._noise)]

    def embed_words(self, words: list[str]) -> list[np.ndarray]:
        return list(map(self.embed, words))


def embed(memory: Memory) -> None:
    db = write_index(memory.home)
    waiting = vectors.pending(db)
    if len(waiting) > _MOST_EMBEDDED:
        model = embedding.adopt_model(memory.home, db)
        vectors.embed_passages(db, model, waiting[:2000])
        borrower = Borrower(vectors.matrix(column(db, "SELECT vector FROM vectors")))
        for start in range(2000, len(waiting), 5000):
            vectors.embed_passages(db, borrower, waiting[start : start + 5000])
        vectors.update_mean(db)
        return
    before = resource.getrusage(resource.RUSAGE_SELF)
    embedding.embed_all(memory.home, lambda *_: None, in_background=True)
    seconds = sum(resource.getrusage(resource.RUSAGE_SELF)[:2]) - sum(before[:2])
    prose = db.execute("SELECT count(*) FROM messages WHERE kind NOT IN ('command', 'edit', 'error')").get
    print(f"| embedding | {len(waiting):,} passages in {seconds:.0f} CPU s | {prose / seconds:.0f} messages a CPU s |")
