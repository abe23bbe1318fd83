"""Scoring search against a golden set: by ids, never by word overlap."""

import csv
import io
import json
import re
from collections.abc import Callable, Sequence
from statistics import mean
from typing import Any, NamedTuple

import yaml

from wellworn.base.errors import WellwornError
from wellworn.recall.hit import Hit
from wellworn.vault.entry import read_text

TIERS = ("easy", "medium", "hard")
MEASURES = ("recall", "hit", "mrr", "answered")
_EXPECTED = ("expected", "expected_ids", "expected_id", "ids", "sessions", "entries")
_SHORTEST_PREFIX = 6
_FENCE = re.compile(r"\A\s*```.*|^```\s*\Z", re.M)
# A table's row of column names, which may come after a title.
_HEADING = re.compile(r'(?im)^(?=.*[,;\t])(?:[^:\n]*[,;\t])?[ "]*question[ "]*(?:[,;\t].*|\r?)$')


class Case(NamedTuple):
    question: str
    tier: str
    expected: list[str]
    answer: str


def read_cases(path: str) -> list[Case]:
    """From JSON Lines, a JSON or YAML list, or CSV."""
    text = _FENCE.sub("", read_text(path)).strip()
    try:
        records = _records(text)
    except (ValueError, yaml.YAMLError, csv.Error) as error:
        raise WellwornError(f"{path} cannot be read as a golden set: {error}") from None
    if not (isinstance(records, list) and records):
        raise WellwornError(f"{path} holds no list of questions. See the form in: wellworn eval --help")
    return [_case(record, f"{path}, question {number}") for number, record in enumerate(records, 1)]


def score(
    cases: Sequence[Case], search: Callable[[str], list[Hit]], judge: Callable[[Case, list[Hit]], bool] | None
) -> dict[str, Any]:
    results = []
    for case in cases:
        hits = search(case.question)
        ranks = [next((rank for rank, hit in enumerate(hits, 1) if _is(hit, id)), None) for id in case.expected]
        first = min(filter(None, ranks), default=None)
        result: dict[str, Any] = {
            "question": case.question,
            "tier": case.tier,
            "expected": case.expected,
            "rank": first,
        }
        result |= {"recall": mean(map(bool, ranks)), "hit": int(bool(first)), "mrr": 1 / first if first else 0}
        results.append(result | ({"answered": int(judge(case, hits))} if judge and case.answer else {}))
    tiers = {tier: [result for result in results if tier in ("all", result["tier"])] for tier in (*TIERS, "all")}
    return {"tiers": {tier: _summary(own) for tier, own in tiers.items() if own}, "questions": results}


def _summary(results: list[dict[str, Any]]) -> dict[str, float]:
    values = {measure: [result[measure] for result in results if measure in result] for measure in MEASURES}
    return {"questions": len(results)} | {measure: round(mean(own), 3) for measure, own in values.items() if own}


def _is(hit: Hit, expected: str) -> bool:
    ids = filter(None, (hit.id, hit.session))
    return any(id.lower() == expected or (len(expected) >= _SHORTEST_PREFIX and id.startswith(expected)) for id in ids)


def _records(text: str) -> object:
    lines = text.split("\n")
    if text.startswith("{") and lines[0].rstrip().endswith("}"):
        records = [_json_line(line, number) for number, line in enumerate(lines, 1) if line.strip()]
        whole = records[0] if len(records) == 1 else records
    elif text.startswith(("[", "{")):
        whole = json.loads(text)
    elif heading := _HEADING.search(text):
        delimiter = max(",;\t", key=heading[0].count)
        rows = csv.DictReader(io.StringIO(text[heading.start() :]), delimiter=delimiter, skipinitialspace=True)
        return [row for row in rows if any(row.values())]
    else:
        whole = yaml.load(text, yaml.CBaseLoader)
    return whole.get("questions", [whole]) if isinstance(whole, dict) else whole


def _json_line(line: str, number: int) -> object:
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        raise ValueError(f"line {number}: {error.msg}") from None


def _case(record: object, place: str) -> Case:
    given = record if isinstance(record, dict) else {}
    fields = {re.sub(r"[\s-]+", "_", str(name).strip().lower()): value for name, value in given.items()}
    question, tier = str(fields.get("question") or "").strip(), str(fields.get("tier") or "medium").strip().lower()
    expected = next((fields[name] for name in _EXPECTED if fields.get(name)), "")
    ids = re.findall(r"[^\s,;]+", " ".join(map(str, expected)) if isinstance(expected, list) else str(expected))
    if not (question and ids):
        raise WellwornError(f"{place} needs a `question` and the `expected` ids.")
    if tier not in TIERS:
        raise WellwornError(f"{place}: {tier!r} is not a tier. Choose from: {', '.join(TIERS)}.")
    return Case(question, tier, [id.lower() for id in ids], str(fields.get("answer") or ""))
