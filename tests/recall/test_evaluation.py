"""Scoring a golden set, and replaying past prompts."""

import json
import time

import pytest
from builders import Claude
from driving import ask, run, write
from fake_model import FakeModel

from wellworn import Memory
from wellworn.base.dates import DAY

PROBLEM = "Notarization rejects the macOS build of the menu bar app. Can you fix the code signing?"
SOLUTION = (
    "Notarization rejected the macOS build because the bundled helper was signed without the hardened "
    "runtime. Code signing has to go from the inside out: the helper first, then the app, never with --deep."
)
SAME_NEED = "Set up code signing and notarization for this macOS app"


@pytest.fixture
def signing():
    return Claude("/work/timer", at=time.time() - 10 * DAY).exchange(PROBLEM, SOLUTION)


@pytest.fixture
def golden(user_home):
    def save(*cases):
        return write(user_home / "golden.jsonl", "\n".join(map(json.dumps, cases)))

    return save


def test_scores_go_by_ids_for_each_tier(signing, golden):
    runner_up = Claude().exchange("Is the app done?", "All but the notarization.")
    note = Memory().add("note", "Queues", "Jobs are rows in Postgres.")["id"]
    report = ask(
        "eval",
        golden(
            {"question": "hardened runtime", "tier": "easy", "expected": [signing.id[:8]]},
            {"question": "where are jobs kept?", "tier": "easy", "expected": note},
            {"question": "macOS helper notarization", "expected": [runner_up.id, note]},
            {"question": SOLUTION, "tier": "hard", "expected": ["0123456789abcdef"]},
        ),
    )
    assert report["tiers"] == {
        "easy": {"questions": 2, "recall": 1, "hit": 1, "mrr": 1},
        "medium": {"questions": 1, "recall": 0.5, "hit": 1, "mrr": 0.5},
        "hard": {"questions": 1, "recall": 0, "hit": 0, "mrr": 0},
        "all": {"questions": 4, "recall": 0.625, "hit": 0.75, "mrr": 0.625},
    }


def test_a_run_is_compared_with_the_saved_baseline(signing, golden):
    file = golden({"question": "hardened runtime", "expected": [signing.id]})
    assert ask("eval", file, "--save-baseline")["baseline"] is None
    Memory().forget(signing.id)
    for _ in range(2):
        assert "0.000 (-1.000)" in run("eval", file).stdout
    assert ask("eval", file, "-k", 1)["baseline"] is None


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", '\ufeff{"question": "Größe, runtime", "tier": "easy", "expected": ["ID"]}\r\n\r\n'),
        ("a.json", '[\n {"question": "Größe, runtime", "tier": "Easy", "expected_ids": ["ID"]}\n]'),
        ("a.json", '{"questions": [{"question": "Größe, runtime", "tier": "easy", "expected": "ID"}]}'),
        ("a.yaml", "questions:\n- question: Größe, runtime\n  tier: easy\n  expected: [ID]\n"),
        ("a.csv", '\ufeffQuestion,Tier,Expected Ids\r\n"Größe, runtime",easy,ID\r\n,,\r\n'),
        ("a.csv", "My golden set;;\n\nquestion;tier;expected\nGröße, runtime;easy;ID\n ; ; \n"),
        ("a.md", '```csv\nquestion,tier,expected\n"Größe, runtime",easy,ID\n```\n'),
        ("a.txt", "question\ttier\texpected\nGröße, runtime\teasy\tID\n"),
    ],
)
def test_a_golden_set_is_read_as_people_save_it(signing, user_home, name, text):
    (result,) = ask("eval", write(user_home / name, text.replace("ID", signing.id)))["questions"]
    assert (result["question"], result["tier"], result["rank"]) == ("Größe, runtime", "easy", 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no list of questions"),
        ('{"question": "a", "expected": "b"}\n{"question": ', "line 2"),
        ('{"question": "a"}', "question 1 needs"),
        ('{"question": "a", "expected": "b", "tier": "tough"}', "'tough' is not a tier"),
    ],
)
def test_a_bad_golden_set_gets_its_cause(user_home, text, cause):
    assert cause in run("eval", write(user_home / "golden.jsonl", text), code=1).stderr


def test_a_model_judges_only_on_request_and_only_where_there_is_an_answer(signing, golden, home):
    case = {"question": "why did notarization fail?", "expected": [signing.id]}
    file = golden(case | {"answer": "No hardened runtime"}, case | {"answer": "An expired key", "tier": "hard"}, case)
    assert "model" in run("eval", file, "--judge", code=1).stderr

    answer = {"is_known": True, "answer": "The helper lacked the hardened runtime."}
    with FakeModel(
        answer, {"reason": "Same.", "is_correct": True}, answer, {"reason": "No.", "is_correct": False}
    ) as fake:
        fake.choose(home)
        assert "answered" not in ask("eval", file)["tiers"]["all"] and not fake.requests
        tiers = ask("eval", file, "--judge")["tiers"]
    assert {tier: own["answered"] for tier, own in tiers.items()} == {"medium": 1, "hard": 0, "all": 0.5}
    assert len(fake.requests) == 4 and "bundled helper" in fake.sent[0]


def test_a_replay_reports_what_the_hook_would_have_said_and_logs_nothing(signing):
    later = Claude("/work/notes").user(SAME_NEED).user(f"{SAME_NEED}, as I said")
    report = ask("eval", "--replay")
    (sample,) = report["samples"]
    assert (report["prompts"], report["spoke"], report["share"]) == (3, 1, 0.333)
    assert (sample["session"], sample["prompt"]) == (later.id, SAME_NEED) and "hardened runtime" in sample["text"]
    assert report["tokens"] == len(sample["text"].encode()) // 4 and ask("log") == []
    assert "1 of 3 prompts" in run("eval", "--replay").stdout


def test_a_replay_knows_only_the_past():
    now = time.time()
    overlapping = Claude("/work/timer", at=now - 3 * DAY).user(PROBLEM)
    Claude("/work/notes", at=now - 2 * DAY).user(SAME_NEED)
    overlapping.time = now - DAY
    overlapping.assistant(SOLUTION)
    Memory().add("note", "Code signing and notarization for a macOS app", SOLUTION)
    assert [ask("eval", "--replay")[name] for name in ("prompts", "spoke")] == [2, 0]


def test_a_replay_of_an_empty_memory():
    assert "no prompts to replay" in run("eval", "--replay").stdout
