"""Fitted by `benchmarks/fit.py`, which rewrites this file."""

KEYWORD: dict[str, float] = {
    "own": 1,
    "dense": 1,
    "before": 0.5,
    "near": 1,
    "thread": 3,
    "heading": 0.5,
    "date": 1,
    "action": -0.3,
}
WITH_MEANING = KEYWORD
MESSAGE_GATE = {"near share": 8, "near": 3, "bias": -13}
NOTE_GATE = {"near share": 8, "near": 3, "bias": -10}
CONFIDENCE = {"near": 6, "bias": -3}
CONFIDENCE_WITH_MEANING = CONFIDENCE
