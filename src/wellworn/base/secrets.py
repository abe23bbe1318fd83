"""Take secrets out of text before it is stored."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence
from typing import NamedTuple

from kingfisher_sdk import Rules, Scanner

from wellworn.base.home import Home

RANDOM_WORD = re.compile(r"\b(?=\w{0,40}[A-Z])(?=\w{0,40}[a-z])(?=\w{0,40}\d)\w{30}")


class Redacted(NamedTuple):
    text: str
    kinds: tuple[str, ...]


def prepare(home: Home) -> None:
    """Get ready for a large batch, without waiting."""


def redact(texts: Sequence[str], home: Home) -> list[Redacted]:
    """Replace each secret with `[REDACTED:<kind>]`."""
    return [_redact(text, home) for text in texts]


def _redact(text: str, home: Home) -> Redacted:
    kinds = []
    if RANDOM_WORD.search(text):
        for finding in _scanner(home.folder("cache")).scan(text.encode(errors="replace")):
            if finding.visible and finding.secret in text:
                kinds.append(finding.rule_id.rpartition(".")[2])
                text = text.replace(finding.secret, f"[REDACTED:{kinds[-1]}]")
    return Redacted(text, tuple(kinds))


@functools.cache
def _scanner(cache: str) -> Scanner:
    return Scanner(Rules(cache_dir=cache))
