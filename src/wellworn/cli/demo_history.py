"""A small invented history for the demo, written out as Claude Code would have."""

from __future__ import annotations

import json
import uuid
from pathlib import Path

from wellworn.base.dates import DAY, iso

# Days ago, project, then what the user and the agent said in turn.
CONVERSATIONS = (
    (
        143,
        "menu-timer",
        "Set up code signing and notarization for the macOS app. Notarization keeps rejecting the build.",
        "Notarization rejected the build because the bundled helper was signed without the hardened "
        "runtime. Code signing has to go from the inside out: sign the helper, then the app, both with "
        "`codesign --options runtime --timestamp`, and never with `--deep`. The macOS app now passes "
        "`notarytool submit --wait`, and the release script staples the ticket.",
    ),
    (
        96,
        "bookshop",
        "Some customers are charged once but get two orders. Can you find out why?",
        "Stripe retries a webhook when we take more than a few seconds to answer, and each retry created "
        "an order. The handler now records the event id under a unique constraint and answers at once; "
        "a worker creates the order. Duplicate webhooks are ignored.",
        "fix the tests",
        "Two tests expected the order straight after the request. They now run the worker first.",
    ),
    (
        71,
        "trail-map",
        "The map stutters when it shows more than a few thousand markers.",
        "Every marker was a DOM node. I moved them to a single canvas layer and cluster them below zoom "
        "level 12, so panning stays smooth with the whole data set.",
    ),
    (
        58,
        "bookshop",
        "The migration that adds an index locked the orders table in production.",
        "A plain CREATE INDEX blocks writes in Postgres. Use CREATE INDEX CONCURRENTLY, outside a "
        "transaction, and set a lock timeout so that a stuck migration gives up.",
    ),
    (
        40,
        "garden-sensors",
        "The soil sensor drains its battery in two days.",
        "The radio stayed on between readings. The board now goes into deep sleep and sends six readings "
        "in one batch every hour, which should last a season.",
    ),
    (
        23,
        "trail-map",
        "Docker builds reinstall every dependency on each commit.",
        "The Dockerfile copied the whole tree before installing, so any edit invalidated that layer. "
        "It now copies the lock file first and mounts the package cache.",
    ),
    (
        9,
        "bookshop",
        "The daily sales report is off by one day for customers in Sydney.",
        "The query grouped by the UTC date. It now converts to the shop's time zone before truncating.",
        "commit that",
        "Committed.",
    ),
)


def write_history(folder: Path, now: float) -> None:
    """Put the transcripts under `folder`, with the projects said to be there too."""
    for days_ago, project, *texts in CONVERSATIONS:
        session = str(uuid.uuid4())
        records = [
            {
                "type": (role := "assistant" if turn % 2 else "user"),
                "uuid": str(uuid.uuid4()),
                "sessionId": session,
                "timestamp": iso(now - days_ago * DAY + turn * 90),
                "cwd": str(folder / project),
                "gitBranch": "main",
                "message": {"role": role, "content": [{"type": "text", "text": text}]},
            }
            for turn, text in enumerate(texts)
        ]
        transcript = folder / "projects" / project / f"{session}.jsonl"
        transcript.parent.mkdir(parents=True, exist_ok=True)
        transcript.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
