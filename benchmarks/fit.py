"""Fit the ranker, search's confidence and the hook's gates, and rewrite `wellworn/recall/weights.py`.

    python benchmarks/fit.py DATA WORK [ranker] [gates]

Each stage starts from the weights on disk, so after `ranker`, run `gates`.
"""

import argparse
import subprocess
import sys
from itertools import islice
from pathlib import Path

import fit_gates
import fit_ranker
import numpy as np
from datasets import SETS, Question, coding_memory
from scratch import cases

from wellworn.recall import weights

LEXICAL = "own, dense, before, near, thread, heading, sprawl, opening, date, length, asks, aside"
LEXICAL += ", action, focus, pairs"
MEANING = "meaning, meaning before, meaning after, best meanings, thread meaning, like words, like words near, lead"
MESSAGE_GATE = "thread, near, sprawl, passages, pairs, rare, novelty, maturity, margin, established, bias"
NOTE_GATE = "thread, pairs, own, missed, named, phrase, second in heading, novelty, maturity, bias"
SHARES = {"coding": 0.5, "locomo": 0.3, "longmemeval": 0.15, "known items": 0.05}
FAMILIAR_GATE = "rare, thread share, heading share, same project, passages, margin, bias"
PRECISION = 0.8
# Each gate's threshold is raised until it speaks on no more than this share of each group of quiet prompts.
NAGGING = {"quiet": 0.017, "alone quiet": 0.073, "beside quiet": 0.055}


def names(listing: str) -> list[str]:
    return listing.split(", ")


def fit_search(data: Path, work: Path, most: int) -> None:
    sets = {
        name: list(islice(load(data, work), most if name == "longmemeval" else None)) for name, load in SETS.items()
    }
    memory = coding_memory(data, work)
    foreign = [case for case in cases(data, "quiet") if case["style"] != "routine"]
    unanswerable = [Question(memory, case["prompt"], "", set()) for case in foreign]
    for by_meaning in (False, True):
        examples = {name: [fit_ranker.example(each, by_meaning) for each in own] for name, own in sets.items()}
        # A question that the model cannot read is searched by keyword.
        examples = {
            name: [e for e in own if e.signals and ("meaning" in e.signals[0]) == by_meaning]
            for name, own in examples.items()
        }
        fitted = fit_ranker.fit(
            [(examples[name], share) for name, share in SHARES.items()], names(LEXICAL) + names(MEANING) * by_meaning
        )
        setattr(weights, "WITH_MEANING" if by_meaning else "KEYWORD", fitted)

        judged = examples["coding"] + examples["known items"] + examples["longmemeval"]
        judged += [fit_ranker.example(each, by_meaning) for each in unanswerable]
        judged = [each for each in judged if each.signals]
        best = [np.argmax(fit_ranker.table(each, list(fitted)) @ list(fitted.values())) for each in judged]
        rows = [each.signals[at] for each, at in zip(judged, best, strict=True)]
        labels = [each.in_right_session[at] for each, at in zip(judged, best, strict=True)]
        signals = names("near, thread, pairs, matched, bias") + ["cosine", "thread meaning"] * by_meaning
        setattr(weights, "CONFIDENCE" + "_WITH_MEANING" * by_meaning, fit_gates.logistic(rows, labels, signals))


def fit_gate(trials: list[fit_gates.Trial], signals: str) -> dict[str, float]:
    fitted = fit_gates.fit_gate(trials, names(signals))

    def loudest(trial: fit_gates.Trial) -> float:
        return max((sum(w * each.get(name, 0) for name, w in fitted.items()) for each in trial.signals), default=-99)

    groups = {group: sorted(loudest(t) for t in trials if t.group == group)[::-1] for group in NAGGING}
    excess = max(scores[int(len(scores) * NAGGING[group])] for group, scores in groups.items() if scores)
    return fitted | {"bias": round(fitted["bias"] - max(excess + 0.01, 0), 2)}


def fit_familiar_gate(trials: list[fit_gates.Trial]) -> dict[str, float]:
    """On real prompts and, lightly, on written ones with a known answer; set to let through mostly what helps."""
    real = [(trial.signals[0], trial.should_speak) for trial in trials if trial.group == "familiar"]
    written = [t.signals[t.is_right.index(True)] for t in trials if t.group in ("prompts", "few") and any(t.is_right)]
    rows, labels = [row for row, _ in real] + written, [label for _, label in real] + [True] * len(written)
    fitted = fit_gates.logistic(rows, labels, names(FAMILIAR_GATE), [1] * len(real) + [0.15] * len(written), 0.1)
    ranked = sorted(((sum(w * row[name] for name, w in fitted.items()), label) for row, label in real), reverse=True)
    precision = np.cumsum([label for _, label in ranked]) / np.arange(1, len(ranked) + 1)
    return fitted | {"bias": round(fitted["bias"] - ranked[np.flatnonzero(precision >= PRECISION).max()][0], 2)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("stages", nargs="+", choices=["ranker", "gates"])
    parser.add_argument("--longmemeval", type=int, default=500, help="use at most this many of its questions")
    given = parser.parse_args()
    if "ranker" in given.stages:
        fit_search(given.data, given.work, given.longmemeval)
    if "gates" in given.stages:
        trials = list(fit_gates.message_trials(given.data, given.work))
        weights.MESSAGE_GATE = fit_gate([trial for trial in trials if trial.group != "familiar"], MESSAGE_GATE)
        weights.FAMILIAR_GATE = fit_familiar_gate(trials)
        weights.NOTE_GATE = fit_gate(list(fit_gates.note_trials(given.data, given.work)), NOTE_GATE)
    lines = [f"{name}: dict[str, float] = {value!r}\n" for name, value in vars(weights).items() if name.isupper()]
    Path(weights.__file__).write_text(f'"""{weights.__doc__}"""\n\n' + "".join(lines))
    subprocess.run([sys.executable, "-m", "ruff", "format", "--quiet", weights.__file__], check=True)


if __name__ == "__main__":
    main()
