import pytest
from fake_model import FakeModel

from wellworn.journal.judge import Verdict, judge
from wellworn.memory import Memory

QUESTION, UNKNOWN = "Where are jobs queued?", {"is_known": False, "answer": ""}


@pytest.fixture
def hits():
    Memory().add("decision", "Jobs are queued in Postgres", why="One less server")
    return Memory().search(QUESTION)


@pytest.mark.parametrize("is_correct", [True, False])
def test_the_answer_comes_from_the_hits_alone_and_is_then_graded(home, hits, is_correct):
    with FakeModel({"is_known": True, "answer": "Postgres."}, {"reason": "So.", "is_correct": is_correct}) as fake:
        fake.choose(home)
        assert judge(home, QUESTION, "In the main database", hits) == Verdict(is_correct, "Postgres.", "So.")
    answering, grading = fake.sent
    assert "One less server" in answering and "main database" not in answering
    assert "main database" in grading and "One less server" not in grading


def test_no_answer_is_right_only_where_none_is_expected(home, hits):
    with FakeModel(otherwise=UNKNOWN) as fake:
        fake.choose(home)
        assert not judge(home, QUESTION, "Postgres", []).correct and not fake.requests
        assert not judge(home, QUESTION, "Postgres", hits).correct
        assert judge(home, "Who wrote the queue?", "", hits).correct
    assert len(fake.requests) == 2
