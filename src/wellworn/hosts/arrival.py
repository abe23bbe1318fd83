"""Proof, from a host's own transcript, that what a hook printed reached the model."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from wellworn.base.text import OWN_TAG
from wellworn.hosts.finding import Finding
from wellworn.hosts.host import Host

# Other events may speak to a subagent, whose transcript is not the one that the hook is told of.
EVENTS = ("SessionStart", "UserPromptSubmit")
# More than the newest, which an open conversation may not have written out yet.
LOOKED_FOR = 3


def check_arrival(host: Host, log: Sequence[Mapping[str, Any]]) -> Finding | None:
    """`log` has the latest first. None while there is nothing to go by."""
    recent = [
        injection
        for injection in log
        if injection["host"] == host.name
        and injection["event"] in EVENTS
        and os.path.isfile(injection["transcript"] or "")
    ][:LOOKED_FOR]
    if not recent:
        return None
    for injection in recent:
        if _arrived(host, injection["text"], injection["transcript"]):
            return Finding("arrival", "ok", f"Injected text arrived in session {injection['session']}.")
    return Finding(
        "arrival",
        "fault",
        f"Injected text is missing from {recent[0]['transcript']}, so the model did not get it. "
        f"Run `wellworn setup` and restart {host.title}.",
    )


def _arrived(host: Host, text: str, transcript: str) -> bool:
    escaped = json.dumps(text.strip())[1:-1]
    with open(transcript, "rb") as lines:
        for line in lines:
            with suppress(ValueError):
                if OWN_TAG.encode() in line and escaped in json.dumps(host.hook_context(json.loads(line))):
                    return True
    return False
