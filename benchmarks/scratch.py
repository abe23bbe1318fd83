"""Scratch home folders, so that no benchmark reads or writes the real one."""

import json
import os
import tarfile
import uuid
from collections.abc import Iterable
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from unittest.mock import patch

# The model's cache is shared between homes, and its download needs the machine's certificates.
_KEPT = ("PATH", "LANG", "HF_", "SSL_", "REQUESTS_CA", "CURL_CA")


def environment(home: Path, work: Path) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name.startswith(_KEPT)}
    return {"HF_HOME": str(work / "models"), **kept, "HOME": str(home), "WELLWORN_BACKGROUND": "0", "TZ": "UTC"}


@contextmanager
def living_in(home: Path, work: Path):
    home.mkdir(parents=True, exist_ok=True)
    with patch.dict(os.environ, environment(home, work), clear=True):
        yield home


def sample_home(data: Path, work: Path) -> Path:
    if not (home := work / "sample").exists():
        with tarfile.open(data / "sample-home.tar.xz") as archive:
            archive.extractall(home, filter="data")
    return home


def cases(data: Path, name: str) -> list[dict]:
    return [json.loads(line) for line in (data / "cases" / f"{name}.jsonl").read_text("utf-8-sig").splitlines()]


def write_conversation(home: Path, name: str, start: datetime, turns: Iterable[tuple[str, str]]) -> str:
    """As a Claude Code transcript, a second to a turn. Returns the session's id, which says nothing of `name`."""
    session = str(uuid.uuid5(uuid.NAMESPACE_OID, name))
    path = home / ".claude/projects/chat" / f"{session}.jsonl"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        records = (
            {
                "type": role,
                "uuid": f"{session}-{number}",
                "sessionId": session,
                "cwd": "/chat",
                "timestamp": (start + timedelta(seconds=number)).isoformat(),
                "message": {"role": role, "content": text},
            }
            for number, (role, text) in enumerate(turns)
        )
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return session
