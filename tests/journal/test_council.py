import pytest
from driving import ask, run
from fake_model import FakeModel, Status

from wellworn.memory import Memory

QUESTION = "Should the job queue move to Redis?"
OUTCOME = {
    "title": "Keep the job queue in Postgres",
    "why": "One less server to run.",
    "agreement": ["The load is small."],
    "dissent": ["The advocate expects it to grow."],
    "rejected": ["Redis: another server"],
    "test": "Jobs wait longer than a second.",
}
SPEECHES = [{"position": f"Position {number}.", "reasons": [f"Reason {number}."]} for number in range(1, 7)]


@pytest.fixture
def fake(home):
    with FakeModel(*SPEECHES, OUTCOME) as model:
        yield model.choose(home)


def test_three_rounds_end_in_a_hypothesis_that_can_become_a_decision(fake):
    note = Memory().add("note", "Job queue throughput", "The job queue peaks at 40 jobs a second.")
    hypothesis = ask("council", "--model", "openai:one", "--model", "openai:two", QUESTION)

    assert [request["model"] for request in fake.requests] == ["one", "two"] * 3 + ["one"]
    assert all(QUESTION in sent and "40 jobs a second" in sent for sent in fake.sent)
    assert "Position 1." not in fake.sent[1] and "Reason 2." in fake.sent[2]
    assert (hypothesis["type"], hypothesis["substrate"]) == ("hypothesis", "interior")
    assert hypothesis["evidence"] == [note["id"]]
    assert "## Dissent\n\n- The advocate expects it to grow." in hypothesis["body"]
    assert hypothesis["id"] not in [hit.id for hit in Memory().search("job queue Postgres")]

    decision = ask("council", "--promote", hypothesis["id"][:6])
    assert (decision["type"], decision["substrate"], decision["supersedes"]) == ("decision", "fact", hypothesis["id"])
    assert (decision["why"], decision["rejected"]) == (OUTCOME["why"], OUTCOME["rejected"])
    assert Memory().search("job queue Postgres")[0].id == decision["id"]
    for id, refusal in (hypothesis["id"], "already superseded"), (note["id"], "not a hypothesis"):
        assert refusal in run("council", "--promote", id, code=1).stderr


def test_a_person_is_shown_the_outcome_and_the_next_command(fake):
    shown = run("council", *QUESTION.split()).stdout
    assert OUTCOME["title"] in shown and "The load is small." in shown and "wellworn council --promote" in shown


def test_a_debate_that_is_cut_short_is_kept(fake):
    fake.script[3] = Status(401)
    assert "The debate so far is kept" in run("council", QUESTION, code=1).stderr
    (kept,) = Memory().entries(type="hypothesis", bodies=True)
    assert "Position 2." in kept["body"] and "Position 3." in kept["body"]


def test_what_draws_on_private_entries_stays_private(fake):
    Memory(agent="ada").add("note", "Job queue throughput", "The job queue is slow.", private=True)
    assert ask("council", "--agent", "ada", QUESTION)["owner"] == "ada"


@pytest.mark.parametrize(
    ("settings", "question", "refusal"),
    [({"daily_calls": 6}, QUESTION, "takes 7"), ({"model": ""}, QUESTION, "config model"), ({}, " ", "a question")],
)
def test_nothing_is_spent_on_a_council_that_cannot_end(fake, home, settings, question, refusal):
    fake.choose(home, **settings)
    assert refusal in run("council", question, code=1).stderr
    assert not fake.requests
