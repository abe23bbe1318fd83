"""Indexing, and looking at what the archive then holds."""

import json
from pathlib import Path

from wellworn import Memory
from wellworn.archive.store import ARCHIVE
from wellworn.base.home import Home


def index(*paths, **options):
    return Memory().index([str(path) for path in paths], embed=False, **options)


def stored(columns="text", where="1"):
    query = f"SELECT {columns} FROM messages JOIN sessions ON sessions.no = session WHERE {where} ORDER BY messages.no"
    return [row if len(row) > 1 else row[0] for row in ARCHIVE.read(Home()).execute(query)]


def configure(**settings):
    text = "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
    Path(Home().folder(), "config.toml").write_text(text, encoding="utf-8")


def append(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
    return path


def is_anywhere(text):
    return any(text.encode() in path.read_bytes() for path in Path(Home().root).rglob("*") if path.is_file())
