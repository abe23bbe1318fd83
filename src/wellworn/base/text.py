"""Small things done to text, light enough for hooks."""

from __future__ import annotations

# Everything that Wellworn tells an agent sits in a tag that starts so, and is never archived again.
OWN_TAG = "<wellworn-"


def one_line(text: str) -> str:
    return " ".join(text.split())


def size(text: str) -> int:
    return len(text.encode(errors="replace"))


def clip(text: str, limit: int) -> str:
    """At most `limit` bytes, ending at a word where there is one."""
    if size(text) <= limit:
        return text
    start = text.encode(errors="replace")[: max(limit - 3, 0)].decode(errors="ignore")
    whole_words = start.rpartition(" ")[0]
    return (whole_words if len(whole_words) > len(start) * 0.7 else start).rstrip() + "…"


def is_pause_request(prompt: str) -> bool:
    return len(prompt) < 80 and prompt.strip().strip("\"'`.!").casefold().split() == ["pause", "wellworn"]


def plural(count: int, noun: str) -> str:
    nouns = noun[:-1] + "ies" if noun.endswith("ry") else noun + "s"
    return f"{count:,} {noun if count == 1 else nouns}"
