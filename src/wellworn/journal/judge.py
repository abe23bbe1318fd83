"""Whether what was recalled is enough for a model to answer a question rightly."""

from collections.abc import Sequence

from msgspec import Struct

from wellworn.base.home import Home
from wellworn.journal.prompting import prompt
from wellworn.models.asking import required_model
from wellworn.recall.hit import Hit
from wellworn.recall.wording import describe


class Verdict(Struct):
    correct: bool
    answer: str  # empty if the model found none
    reason: str


class _Attempt(Struct):
    is_known: bool
    answer: str


class _Grade(Struct):
    reason: str
    is_correct: bool


def judge(home: Home, question: str, expected_answer: str, hits: Sequence[Hit]) -> Verdict:
    """Two calls at most, so that the one that answers never sees what is expected.

    An empty `expected_answer` says that the memory has none, and then declining is correct.
    """
    model, answer = required_model(home, "judge"), ""
    if hits:
        material = "\n".join([f"Question: {question}", "", "Recalled:", *map(describe, hits)])
        attempt = model.ask(prompt("judge-answer"), material, _Attempt)
        answer = attempt.answer.strip() if attempt.is_known else ""
    if not answer:
        return Verdict(not expected_answer, "", "What was recalled holds no answer.")
    if not expected_answer:
        return Verdict(False, answer, "An answer was given where the memory has none.")
    material = f"Question: {question}\n\nExpected answer: {expected_answer}\n\nAnswer to grade: {answer}"
    grade = model.ask(prompt("judge-grade"), material, _Grade)
    return Verdict(grade.is_correct, answer, grade.reason)
