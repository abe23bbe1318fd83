"""The outcome of one health check."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """A fault keeps memory from working. A `todo` is a step that is worth taking, a `note` needs none."""

    check: str
    state: Literal["ok", "note", "todo", "fault"]
    detail: str
