"""A golden set's score, beside its saved baseline and, if asked, a model's verdicts."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from wellworn.base.files import write_atomically
from wellworn.base.home import Home
from wellworn.recall import golden
from wellworn.recall.hit import Hit
from wellworn.vault.entry import digest


def evaluate(
    home: Home, path: str, search: Callable[[str], list[Hit]], k: int, save: bool, judged: bool
) -> dict[str, Any]:
    def judge(case: golden.Case, hits: list[Hit]) -> bool:
        from wellworn.journal.judge import judge

        return judge(home, case.question, case.answer, hits).correct

    report = {"k": k, **golden.score(golden.read_cases(path), search, judge if judged else None)}
    baseline = Path(home.path("baselines", f"{digest(str(Path(path).resolve()))}-{k}.json"))
    report["baseline"] = json.loads(baseline.read_bytes()) if baseline.exists() else None
    if save:
        home.folder("baselines")
        write_atomically(baseline, json.dumps(report["tiers"]).encode())
    return report
