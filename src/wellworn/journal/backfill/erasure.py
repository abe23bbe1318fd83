"""Taking forgotten conversations out of a backfill."""

import os

from wellworn.archive.forgetting import PROJECT
from wellworn.base.database import Lock, Transaction, column, scrub
from wellworn.base.home import Home
from wellworn.journal.backfill import plan, state
from wellworn.recall.index import read_index


def forget_topics(home: Home, sessions: set[str]) -> None:
    """A topic goes with any one of its conversations. The others are harvested again by the next backfill."""
    if not os.path.exists(home.path(state.STATE.name)):
        return
    db = state.STATE.write(home)
    projects = set(column(read_index(home), "SELECT DISTINCT project FROM sessions"))
    forgotten_projects = [name.removesuffix(".git") for name in sessions if name.startswith(PROJECT)]
    with Lock(home, "plan"), Transaction(db):
        every = state.topics_at(db, state.FOUND, state.SIFTED, state.CURATED, state.PLANNED)
        gone = [topic for topic in every if sessions.intersection(topic.sessions)]
        ids, titles = {topic.id for topic in gone}, {topic.title for topic in gone}

        def is_gone(item: plan.Item) -> bool:
            if item.type == plan.TIMELINE:
                name = plan.period_of(item.title)[0]
                return name not in projects and any(key.endswith(f"/{name}") for key in forgotten_projects)
            return item.topic in ids or item.title in titles

        plan.remove(state.plan_path(home), is_gone, ids)
        state.release(db, gone)
    if gone:
        scrub(db)
