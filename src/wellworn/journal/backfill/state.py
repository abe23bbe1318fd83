"""How far a backfill has come. Each reply is recorded as it arrives, so that a run can stop anywhere."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from apsw import Connection

from wellworn.base import jsontext
from wellworn.base.database import Store, listed
from wellworn.base.home import Home
from wellworn.vault.entry import digest

FOLDER = "backfill"
STATE = Store(
    "backfill.db",
    [
        """
        CREATE TABLE harvested (session TEXT PRIMARY KEY, message INTEGER NOT NULL) WITHOUT ROWID;
        CREATE TABLE topics (
            id TEXT PRIMARY KEY, type TEXT NOT NULL, title TEXT NOT NULL, about TEXT NOT NULL,
            sessions TEXT NOT NULL,  -- all that it was drawn from
            stage TEXT NOT NULL
        );
        -- The plan's items that have had their call, with the entry that came of it if any.
        CREATE TABLE written (item TEXT PRIMARY KEY, entry TEXT) WITHOUT ROWID
        """
    ],
)
# A topic is found; sifted, if there are too many for one call; curated; and put in the plan.
FOUND, SIFTED, CURATED, PLANNED = "found", "sifted", "curated", "planned"


class Topic(NamedTuple):
    id: str
    type: str
    title: str
    about: str
    sessions: list[str]


def new_topic(type: str, title: str, about: str, sessions: Iterable[str]) -> Topic:
    sources = list(dict.fromkeys(sessions))
    return Topic(digest(f"{title} {sources}")[:8], type, title, about, sources)


def plan_path(home: Home) -> str:
    return os.path.join(home.path(FOLDER), "plan.md")


def topics_at(db: Connection, *stages: str) -> list[Topic]:
    query = """
        SELECT id, type, title, about, sessions FROM topics
        WHERE stage IN (SELECT value FROM json_each(?)) ORDER BY rowid"""
    rows = db.execute(query, (listed(stages),))
    return [Topic(id, type, title, about, jsontext.loads(sessions)) for id, type, title, about, sessions in rows]


def add_topics(db: Connection, topics: Iterable[Topic], stage: str) -> None:
    rows = [(*topic[:4], jsontext.dumps(topic.sessions), stage) for topic in topics]
    db.executemany("INSERT OR IGNORE INTO topics VALUES (?, ?, ?, ?, ?, ?)", rows)


def drop_topics(db: Connection, topics: Iterable[Topic]) -> None:
    db.executemany("DELETE FROM topics WHERE id = ?", [(topic.id,) for topic in topics])


def release(db: Connection, topics: list[Topic]) -> None:
    """Drop them, and have the conversations that they came from harvested again."""
    drop_topics(db, topics)
    sessions = [(session,) for topic in topics for session in topic.sessions]
    db.executemany("DELETE FROM harvested WHERE session = ?", sessions)
