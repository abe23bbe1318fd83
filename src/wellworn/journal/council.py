"""Two advisers debate a question. What they reach is a hypothesis until the user makes it a decision."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any

from msgspec import Meta, Struct

from wellworn.base.errors import WellwornError
from wellworn.base.home import Home
from wellworn.base.text import clip, one_line
from wellworn.journal.prompting import prompt
from wellworn.models.asking import Model, required_model
from wellworn.models.choice import model_name
from wellworn.models.ledger import Ledger
from wellworn.recall.hit import Hit
from wellworn.recall.wording import describe

_VIEWPOINTS = {
    "advocate": "you look for the simplest course that gets the most done, and count the cost of delay.",
    "sceptic": "you look for what will break, what is hard to undo, and what has gone wrong before.",
}
_ROUNDS = (
    "give your own view.",
    "answer the other's strongest reason. Concede what is right, and show what is not.",
    "give your final view. Change it if you were persuaded, but do not agree for agreement's sake.",
)
_CALLS = len(_VIEWPOINTS) * len(_ROUNDS) + 1
_LONGEST_TITLE = 200

Text = Annotated[str, Meta(pattern=r"\S")]


class Opinion(Struct):
    position: Text
    reasons: list[str]


class Speech(Struct):
    round: int
    adviser: str
    model: str
    opinion: Opinion

    def __str__(self) -> str:
        said = one_line(" ".join([self.opinion.position, *self.opinion.reasons]))
        return f"Round {self.round}, the {self.adviser}: {said}"


class Outcome(Struct):
    title: Text
    why: str
    agreement: list[str]
    dissent: list[str]
    rejected: list[str]
    test: str


class Council:
    """`models` name the advisers' models in turn; an adviser without one has the council job's."""

    def __init__(self, home: Home, question: str, hits: Sequence[Hit], models: Sequence[str] = ()) -> None:
        if not question.strip():
            raise WellwornError('The council needs a question, as in: wellworn council "Should we shard?"')
        named = [Model(home, "council", name) for name in map(model_name, models) if name]
        if len(named) > len(_VIEWPOINTS):
            raise WellwornError("There are two advisers, so give --model at most twice.")
        self._models = {adviser: named.pop(0) if named else required_model(home, "council") for adviser in _VIEWPOINTS}
        if (left := Ledger(home).calls_left()) < _CALLS:
            raise WellwornError(
                f"A council takes {_CALLS} model calls, and today has {left} left. "
                "To allow more: wellworn config daily_calls N"
            )
        self._question, self._hits = question.strip(), hits
        self.speeches: list[Speech] = []

    def debate(self) -> Iterator[Speech]:
        for round, task in enumerate(_ROUNDS, 1):
            material = self._material()  # the same for both, so that neither has the last word
            for adviser, model in self._models.items():
                instructions = prompt("council-adviser").format(
                    adviser=adviser, viewpoint=_VIEWPOINTS[adviser], task=task
                )
                self.speeches.append(Speech(round, adviser, model.name, model.ask(instructions, material, Opinion)))
                yield self.speeches[-1]

    def conclusion(self) -> dict[str, Any]:
        """The properties of the hypothesis."""
        outcome = self._models["advocate"].ask(prompt("council-summary"), self._material(), Outcome)
        sections = {
            "Agreement": outcome.agreement or ["None."],
            "Dissent": outcome.dissent or ["None."],
            "What would disprove it": [outcome.test],
        }
        return self._hypothesis(outcome.title, sections) | {"why": outcome.why, "rejected": outcome.rejected}

    def unfinished(self) -> dict[str, Any]:
        """The same, for a debate that a failure cut short."""
        return self._hypothesis(f"Unfinished council: {self._question}", {})

    def _material(self) -> str:
        recalled = "\n".join(map(describe, self._hits)) or "Nothing."
        debate = "\n".join(map(str, self.speeches)) or "It has not begun."
        return f"# Question\n{self._question}\n\n# From the memory\n{recalled}\n\n# The debate so far\n{debate}"

    def _hypothesis(self, title: str, sections: Mapping[str, list[str]]) -> dict[str, Any]:
        last_words = {speech.adviser: f"{speech} ({speech.model})" for speech in self.speeches}
        parts = [f"Question: {self._question}"]
        for heading, items in {**sections, "Last words": list(last_words.values())}.items():
            if lines := [f"- {one_line(item)}" for item in items if item.strip()]:
                parts.append("\n".join([f"## {heading}", "", *lines]))
        return {
            "type": "hypothesis",
            "title": clip(one_line(title), _LONGEST_TITLE),
            "body": "\n\n".join(parts),
            "tags": ["council"],
            "cues": [clip(one_line(self._question), _LONGEST_TITLE)],
            "evidence": [hit.id for hit in self._hits],
            # What drew on an agent's private entries may repeat them.
            "private": any(hit.details.get("owner") for hit in self._hits),
        }


def promoted(hypothesis: Mapping[str, Any], title: str | None, why: str | None) -> dict[str, Any]:
    """The properties of the decision that takes the place of a hypothesis, as `show` gives it."""
    if hypothesis.get("type") != "hypothesis":
        raise WellwornError(f"{hypothesis['id']} is not a hypothesis. List them with: wellworn list --type hypothesis")
    if hypothesis["state"] == "superseded":
        raise WellwornError(f"{hypothesis['title']!r} is already superseded. See: wellworn show {hypothesis['id']}")
    kept = {name: hypothesis[name] for name in ("body", "tags", "cues", "projects", "rejected", "evidence")}
    return kept | {
        "type": "decision",
        "title": title or hypothesis["title"],
        "why": why or hypothesis["why"],
        "supersedes": hypothesis["id"],
        "private": bool(hypothesis["owner"]),
    }
