"""Score search, the hooks and the rest against the labelled cases, through the interfaces that users call.

    python benchmarks/quality.py DATA WORK [PART]...

WORK keeps the indexed homes between runs. Embedding them all takes about half an hour the first time.
"""

import argparse
import json
import subprocess
import sys
import uuid
from collections import defaultdict
from datetime import datetime
from pathlib import Path
from statistics import mean

import datasets
from fit_gates import fresh_memory, with_vault
from scratch import cases, environment, living_in

from wellworn import Memory, WellwornError


def percent(values) -> str:
    return f"{100 * mean(values):.1f}"


def tally(groups: dict[str, list[bool]]) -> str:
    return ", ".join(f"{name} {sum(values)}/{len(values)}" for name, values in groups.items())


def injected(memory: Memory, work: Path, event: str, **fields) -> list[dict]:
    """The hits that a real hook process gives in a new conversation, in a new project."""
    session = str(uuid.uuid4())
    payload = {"hook_event_name": event, "session_id": session, "cwd": "/new/project", **fields}
    command, home = [sys.executable, "-m", "wellworn", "hook"], Path(memory.home.root).parent
    subprocess.run(
        command, input=json.dumps(payload).encode(), env=environment(home, work), capture_output=True, check=True
    )
    return [hit for injection in memory.log(session=session) for hit in injection["hits"]]


def questions(data: Path, work: Path) -> None:
    asked = list(datasets.coding(data, work))
    for keyword in (True, False):
        styles = defaultdict(list)
        for question in asked:
            right = [hit.session in question.sessions for hit in question.memory.search(question.text, keyword=keyword)]
            for style in ("all", question.style):
                styles[style].append((any(right[:1]), any(right[:5])))
        scores = (f"{style} {'/'.join(map(percent, zip(*own, strict=True)))}" for style, own in styles.items())
        print(f"questions, {'keyword' if keyword else 'default'}, hit@1/hit@5:", ", ".join(scores))


def locomo(data: Path, work: Path) -> None:
    turns, sessions = [], []
    for question in datasets.locomo(data, work):
        found = {(hit.session, hit.time) for hit in question.memory.search(question.text, 10, per_session=10)}
        turns.append(len(found & question.turns) / len(question.turns))
        found = {hit.session for hit in question.memory.search(question.text, 5)}
        sessions.append(len(found & question.sessions) / len(question.sessions))
    print(f"LoCoMo, {len(turns)} questions: turn R@10 {percent(turns)}, session R@5 {percent(sessions)}")


def longmemeval(data: Path, work: Path) -> None:
    found = [
        (q.sessions, {hit.session for hit in q.memory.search(q.text, 5)}) for q in datasets.longmemeval(data, work)
    ]
    some, every = (percent(test(*pair) for pair in found) for test in (lambda a, b: bool(a & b), lambda a, b: a <= b))
    print(f"LongMemEval, {len(found)} questions: any@5 {some}, all@5 {every}")


def prompts(data: Path, work: Path) -> None:
    memory, groups = datasets.coding_memory(data, work), defaultdict(list)
    for case in cases(data, "prompts"):
        hits = injected(memory, work, "UserPromptSubmit", prompt=case["prompt"])
        groups["right"].append(any(hit["session"] in case["sessions"] for hit in hits))
    for case in cases(data, "quiet"):
        groups["speaks on quiet"].append(bool(injected(memory, work, "UserPromptSubmit", prompt=case["prompt"])))
    print("prompt hook:", tally(groups))


def vault(data: Path, work: Path) -> None:
    for name, archive in (("vault", None), ("vault and archive", datasets.coding_memory(data, work))):
        memory, groups = (
            with_vault(fresh_memory(work, name, [], archive), cases(data, "vault-entries")),
            defaultdict(list),
        )
        for case in cases(data, "vault-prompts"):
            ids = {hit["id"] for hit in injected(memory, work, "UserPromptSubmit", prompt=case["prompt"])}
            groups[case["style"] if case["entries"] else "speaks on quiet"].append(
                bool(ids & set(case["entries"] or ids))
            )
        print(f"prompt hook, {name}:", tally(groups))


def duplicates(data: Path, work: Path) -> None:
    for embed in (False, True):
        memory, groups = with_vault(fresh_memory(work, "vault", []), cases(data, "vault-entries")), defaultdict(list)
        with living_in(Path(memory.home.root).parent, work):
            memory.index(embed=embed)
            for case in cases(data, "vault-duplicates"):
                try:
                    memory.forget(memory.add("note", case["title"], case["body"], tags=case["tags"])["id"])
                    closest = []
                except WellwornError as error:
                    closest = [hit.id for hit in error.closest]
                if case["duplicate_of"]:
                    groups["duplicate named"].append(case["duplicate_of"] in closest)
                else:
                    groups["distinct but held back"].append(bool(closest))
        print(f"duplicates, {'with' if embed else 'without'} the model:", tally(groups))


def errors(data: Path, work: Path) -> None:
    memory, groups = datasets.coding_memory(data, work), defaultdict(list)
    for case in cases(data, "errors"):
        call = {
            "tool_name": "Bash",
            "tool_input": {"command": case["command"]},
            "error": f"Exit code 1\n{case['error']}",
        }
        hits = injected(memory, work, "PostToolUseFailure", **call)
        is_right = any(hit["session"] in case["sessions"] for hit in hits)
        groups["right" if case["sessions"] else "silent on others"].append(is_right if case["sessions"] else not hits)
    print("failure hook:", tally(groups))


def kinds(data: Path, work: Path) -> None:
    memory, groups = datasets.coding_memory(data, work), defaultdict(list)
    for case in cases(data, "kinds"):
        # Codex's two copies of a message are a few milliseconds apart.
        time = datetime.fromisoformat(case["time"])
        near = [
            (abs((datetime.fromisoformat(message["time"]) - time).total_seconds()), message["kind"])
            for message in memory.show(case["session"])["messages"]
            if message["role"] == case["role"] and message["kind"] not in ("command", "edit")
        ]
        distance, kind = min(near, default=(1, ""))
        groups["stored in that session"].append(distance < 0.005)
        if distance < 0.005:
            groups["of those, agreeing"].append(kind == case["kind"].lower())
    print("kinds:", tally(groups))


PARTS = {part.__name__: part for part in (questions, prompts, kinds, vault, duplicates, errors, locomo, longmemeval)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; all by default")
    given = parser.parse_args()
    for name in given.parts or PARTS:
        PARTS[name](given.data, given.work)
