"""Fitting the prompt hook's gates and search's confidence, each a logistic regression.

A gate has to work from the first day, so it is fitted on memories of several sizes: the whole sample home,
a few of its conversations, and a handful of short ones.
"""

import csv
import json
import random
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from datasets import coding_memory
from scratch import cases, living_in, sample_home, write_conversation

from wellworn import Memory
from wellworn.recall.gate import Occasion
from wellworn.recall.prompt import contenders
from wellworn.recall.query import Query
from wellworn.recall.replay import past_prompts

CASES = Path(__file__).parent / "cases"
ROUTINE = [line for line in (CASES / "routine.txt").read_text("utf-8").splitlines() if line[0] != "#"]

# What speaking is worth, against 0.7 for silence: a needless recall is noticed, a missed one is not.
_WORTH = {"paraphrase": 0.7, "established": 0.3}


@dataclass
class Trial:
    """One prompt in one memory: the contenders' signals, and which of them are right."""

    group: str
    prompt: str
    should_speak: bool
    signals: list[dict[str, float]]
    is_right: list[bool]


def trial(memory: Memory, group: str, prompt: str, right: list[str], notes: bool) -> Trial:
    def collect(scope):
        names = dict(scope.db.execute("SELECT no, id FROM sessions UNION ALL SELECT no, id FROM notes"))
        query = Query(scope.db, prompt, scope.home.now())
        found = [pair for pair in contenders(scope, query, "") if pair[1].is_note == notes]
        signals = [Occasion(scope, query, "").signals(*pair) for pair in found]
        return Trial(group, prompt, bool(right), signals, [names[candidate.thread] in right for _, candidate in found])

    return memory.reading(collect)


def fresh_memory(work: Path, name: str, transcripts: list[Path], copy_of: Memory | None = None) -> Memory:
    home = work / "gates" / name
    shutil.rmtree(home / ".wellworn", ignore_errors=True)
    with living_in(home, work):
        if copy_of:
            shutil.copytree(copy_of.home.root, home / ".wellworn")
        memory = Memory(catch_up=False)
        memory.index(list(map(str, transcripts)), embed=False)
    return memory


def with_vault(memory: Memory, entries: list[dict]) -> Memory:
    folder = Path(memory.path("vault"))
    for entry in entries:
        properties = "".join(f"{name}: {json.dumps(value)}\n" for name, value in entry.items() if name != "body")
        (folder / f"{entry['id']}.md").write_text(f"---\n{properties}---\n{entry['body']}", encoding="utf-8")
    with living_in(Path(memory.home.root).parent, folder):
        memory.index(embed=False)
    return memory


def quiet_prompts(data: Path) -> list[str]:
    in_vault = [case["prompt"] for case in cases(data, "vault-prompts") if not case["entries"]]
    return [case["prompt"] for case in cases(data, "quiet")] + in_vault + ROUTINE


def message_trials(data: Path, work: Path) -> Iterator[Trial]:
    whole, chance = coding_memory(data, work), random.Random(0)
    prompts, quiet = cases(data, "prompts"), quiet_prompts(data)
    questions = [
        case | {"prompt": case["question"]} for case in cases(data, "questions") if case["style"] in ("how", "why")
    ]
    for case in prompts:
        yield (asked := trial(whole, "prompts", case["prompt"], case["sessions"], False))
        # What another project solved is still worth saying in an established one.
        yield replace(asked, group="established", signals=[each | {"established": 1} for each in asked.signals])
    yield from (trial(whole, "questions", case["prompt"], case["sessions"], False) for case in questions)
    yield from (trial(whole, "quiet" if n < 120 else "more quiet", prompt, [], False) for n, prompt in enumerate(quiet))
    for case in cases(data, "vault-prompts"):
        if case["entries"]:
            yield trial(whole, "other subjects", case["prompt"], [], False)

    for session in chance.sample([each for each in whole.sessions(1000) if 60 < len(each["title"]) < 115], 20):
        yield trial(whole, "again", session["title"], [session["id"]], False)

    yield from replay_trials(whole)

    files = {path.stem[-36:]: path for path in sorted(sample_home(data, work).glob(".*/**/*.jsonl"))}
    for part in range(5):
        own = prompts[part::5]
        chosen = {files[case["sessions"][0]] for case in own} | set(chance.sample(list(files.values()), 10 * part))
        memory = fresh_memory(work, f"few {part}", sorted(chosen))
        yield from (trial(memory, "few", case["prompt"], case["sessions"], False) for case in own)
        yield from (trial(memory, "few quiet", prompt, [], False) for prompt in chance.sample(quiet, 100))

    entries, asked = cases(data, "vault-entries"), cases(data, "vault-prompts")
    for part in range(8):
        home, start = work / "gates" / f"short {part}", datetime(2026, 1, 1, tzinfo=UTC)
        sessions = {
            entry["id"]: write_conversation(
                home,
                entry["id"],
                start,
                [("user", entry["title"]), ("assistant", entry["body"][: 600 if part % 2 else 200])],
            )
            for entry in entries[part::8]
        }
        for prompt in (routine := ROUTINE[part::8]):
            write_conversation(home, prompt, start, [("user", prompt), ("assistant", "Done. All the tests pass.")])
        memory = fresh_memory(work, f"short {part}", [home])
        for entry in entries[part::8]:
            yield trial(memory, "short again", entry["title"], [sessions[entry["id"]]], False)
        for case in asked:
            right = [sessions[id] for id in case["entries"] if id in sessions]
            if right and case["style"] == "named":
                yield trial(memory, "short", case["prompt"], right, False)
        yield from (trial(memory, "short routine", prompt, [], False) for prompt in routine)
        yield from (trial(memory, "short quiet", prompt, [], False) for prompt in chance.sample(quiet, 40))


def replay_trials(memory: Memory) -> list[Trial]:
    """Real prompts, mostly about their own project, where much matches and little helps."""
    labels = {row["prompt"]: row for row in csv.DictReader((CASES / "recalls.csv").read_text().splitlines()[1:])}

    def collect(scope):
        sessions = dict(scope.db.execute("SELECT no, id FROM sessions"))
        for prompt, then, query in past_prompts(scope, 10_000):
            if label := labels.get(prompt.id):
                helps = label["helps"] == "1"
                for ranking, candidate in contenders(then, query, prompt.session):
                    if sessions.get(candidate.thread, "").endswith(label["session"]):
                        signals = Occasion(then, query, prompt.session).signals(ranking, candidate)
                        group = "familiar" if signals.get("is familiar") else "real"
                        yield Trial(group, prompt.id, helps, [signals], [helps])

    return memory.reading(lambda scope: list(collect(scope)))


def note_trials(data: Path, work: Path) -> Iterator[Trial]:
    entries, asked = cases(data, "vault-entries"), cases(data, "vault-prompts")
    alone = with_vault(fresh_memory(work, "vault", []), entries)
    beside = with_vault(fresh_memory(work, "vault and archive", [], coding_memory(data, work)), entries)
    for name, memory in (("alone", alone), ("beside", beside)):
        for case in asked:
            yield trial(
                memory, f"{name} {case['style'] if case['entries'] else 'quiet'}", case["prompt"], case["entries"], True
            )
        elsewhere = [case["prompt"] for case in cases(data, "quiet") if case["style"] != "unrelated"]
        yield from (trial(memory, "more quiet", prompt, [], True) for prompt in elsewhere + ROUTINE)
    for part in range(8):
        memory, ids = (
            with_vault(fresh_memory(work, f"notes {part}", []), entries[part::8]),
            {e["id"] for e in entries[part::8]},
        )
        for case in asked:
            if ids & set(case["entries"]) or not case["entries"]:
                yield trial(
                    memory,
                    f"few {case['style']}" if case["entries"] else "few quiet",
                    case["prompt"],
                    case["entries"],
                    True,
                )


def logistic(
    rows: list[dict[str, float]], labels: list[bool], names: list[str], shares=None, shrinkage=0.02
) -> dict[str, float]:
    """By Newton's method. The bias is not shrunk."""
    table = np.array([[row.get(name, 0) for name in names] for row in rows], float)
    shares = np.ones(len(rows)) if shares is None else np.array(shares)
    penalty, weights = np.diag([shrinkage * (name != "bias") for name in names]), np.zeros(len(names))
    for _ in range(30):
        chances = 1 / (1 + np.exp(-table @ weights))
        gradient = table.T @ (shares * (chances - labels)) + penalty @ weights
        weights -= np.linalg.solve(table.T * (shares * chances * (1 - chances)) @ table + penalty, gradient)
    return {name: round(float(weight), 2) for name, weight in zip(names, weights, strict=True)}


def fit_gate(trials: list[Trial], names: list[str], shrinkage: float = 0.1) -> dict[str, float]:
    """On a right contender where there is one, and on the leading contenders of each quiet prompt."""
    rows, labels, shares = [], [], []
    for each in trials:
        right = [signals for signals, is_right in zip(each.signals, each.is_right, strict=True) if is_right]
        chosen = right[:1] if each.should_speak else each.signals[:3]
        rows += chosen
        labels += [each.should_speak] * len(chosen)
        shares += [_WORTH.get(each.group.split()[-1], 2) if each.should_speak else 0.7] * len(chosen)
    return logistic(rows, labels, names, shares, shrinkage)
