"""The three sets of questions, each as memories to search and the right results.

LoCoMo: Maharana et al., CC BY-NC 4.0. LongMemEval: Wu et al., MIT. The coding cases are model-labelled.
"""

import json
import lzma
import random
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from scratch import cases, living_in, sample_home, write_conversation

from wellworn import Memory
from wellworn.base.dates import iso
from wellworn.base.terms import terms


@dataclass
class Question:
    memory: Memory
    text: str
    style: str
    sessions: set[str]
    turns: set[tuple[str, str]] = field(default_factory=set)  # each a session and a time


def indexed(home: Path, work: Path, transcripts: Path, now: datetime | None = None) -> Memory:
    with living_in(home, work):
        clock = {"clock": now.timestamp} if now else {}
        memory = Memory(catch_up=False, **clock)
        memory.index([str(transcripts)])
    return memory


def coding_memory(data: Path, work: Path) -> Memory:
    return indexed(work / "coding", work, sample_home(data, work))


def coding(data: Path, work: Path) -> Iterator[Question]:
    memory = coding_memory(data, work)
    for case in cases(data, "questions"):
        yield Question(memory, case["question"], case["style"], set(case["sessions"]))


def known_items(data: Path, work: Path) -> Iterator[Question]:
    """A few words copied from a message of any kind, as when someone pastes part of a command or an error."""
    memory, chance = coding_memory(data, work), random.Random(0)
    query = "SELECT id, kind, text FROM messages JOIN sessions ON sessions.no = session WHERE kind != 'harness'"
    messages = memory.reading(lambda scope: scope.db.execute(query).fetchall())
    counts = Counter(kind for _, kind, _ in messages)
    shares = [(3 if kind == "thought" else 1) / counts[kind] for _, kind, _ in messages]
    for _, kind, text in chance.choices(messages, shares, k=300):
        words = text[:600].split(" ")
        start = chance.randrange(max(len(words) - 4, 1))
        quoted = " ".join(words[start : start + chance.randint(3, 6)])
        sessions = {session for session, _, other in messages if quoted in other}
        if len(sessions) == 1 and len(terms(quoted)) > 2:
            # Half are in another order, as remembered words are.
            asked = chance.choice([quoted, " ".join(reversed(quoted.split(" ")))])
            yield Question(memory, asked, kind, sessions)


def locomo(data: Path, work: Path) -> Iterator[Question]:
    for sample in json.loads(next(data.glob("locomo*.json")).read_bytes()):
        home, talk, places = work / "locomo" / sample["sample_id"], sample["conversation"], {}
        for name in (key for key in talk if re.fullmatch(r"session_\d+", key)):
            start = datetime.strptime(talk[f"{name}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
            turns = [
                (
                    "user" if turn["speaker"] == talk["speaker_a"] else "assistant",
                    f"{turn['speaker']}: {turn['text']} {turn.get('blip_caption', '')}",
                )
                for turn in talk[name]
            ]
            session = write_conversation(home, f"{sample['sample_id']}/{name}", start, turns)
            places |= {turn["dia_id"]: (session, iso(start.timestamp() + n)) for n, turn in enumerate(talk[name])}
        memory = indexed(home, work, home, start + timedelta(days=1))
        for case in sample["qa"]:
            turns = {places[id] for id in re.findall(r"D\d+:\d+", " ".join(case["evidence"])) if id in places}
            if turns and case["category"] <= 4:
                yield Question(memory, case["question"], str(case["category"]), {turn[0] for turn in turns}, turns)


def longmemeval(data: Path, work: Path) -> Iterator[Question]:
    def moment(written: str) -> datetime:
        return datetime.strptime(written, "%Y/%m/%d (%a) %H:%M").replace(tzinfo=UTC)

    with lzma.open(next(data.glob("longmemeval*.jsonl.xz"))) as lines:
        for case in map(json.loads, lines):
            home = work / "longmemeval" / case["question_id"]
            haystack = zip(case["haystack_session_ids"], case["haystack_dates"], case["haystack_sessions"], strict=True)
            sessions = {
                name: write_conversation(home, name, moment(date), [(turn["role"], turn["content"]) for turn in turns])
                for name, date, turns in haystack
            }
            memory = indexed(home, work, home, moment(case["question_date"]))
            right = {sessions[name] for name in case["answer_session_ids"]}
            yield Question(memory, case["question"], case["question_type"], right)


SETS = {"coding": coding, "known items": known_items, "locomo": locomo, "longmemeval": longmemeval}
