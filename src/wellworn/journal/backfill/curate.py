"""Curating the candidates across projects: merging those on one topic, and dropping the weak."""

from functools import partial

from wellworn.base.database import Transaction
from wellworn.base.home import Home
from wellworn.base.text import plural
from wellworn.journal import drafts, material, sight
from wellworn.journal.backfill import state
from wellworn.journal.backfill.harvest import Candidates, as_topic
from wellworn.journal.backfill.parallel import Task
from wellworn.journal.backfill.state import Topic
from wellworn.models.asking import Model


def curating(home: Home, model: Model, stage: str) -> list[Task]:
    """The calls that take the topics at `stage` further. Too many for one call are sifted, and then meet again."""
    db, scope = state.STATE.write(home), sight.everything_shared(home)
    circles: dict[str | None, list[Topic]] = {}
    for topic in state.topics_at(db, stage):
        circles.setdefault(sight.circle_of_sessions(scope, topic.sessions), []).append(topic)
    state.release(db, circles.pop(None, []))
    sifted = {sight.circle_of_sessions(scope, topic.sessions) for topic in state.topics_at(db, state.SIFTED)}
    tasks: list[Task] = []
    for circle, topics in circles.items():
        batches = list(material.packed(topics, lambda topic: len(topic.title) + len(topic.about) + 60))
        meets_again = stage == state.FOUND and (len(batches) > 1 or circle in sifted)
        tasks += [
            partial(_curate, home, model, batch, state.SIFTED if meets_again else state.CURATED) for batch in batches
        ]
    return tasks


def _curate(home: Home, model: Model, topics: list[Topic], next_stage: str) -> None:
    scope, db = sight.everything_shared(home), state.STATE.write(home)
    sessions = {session for topic in topics for session in topic.sessions}
    circle = sight.circle_of_sessions(scope, sessions)
    if circle is None:
        return
    projects = sight.projects_of(scope, sessions)
    lines = []
    for no, topic in enumerate(topics, 1):
        names = ", ".join(sorted({projects[session] or "no project" for session in topic.sessions}))
        label = f"[{no}] {topic.type} ({plural(len(topic.sessions), 'conversation')} in {names})"
        lines.append(material.quoted(label, f"{topic.title}\n{topic.about}"))
    planned = [
        material.quoted(topic.type, topic.title)
        for topic in state.topics_at(db, state.PLANNED)[-100:]
        if sight.circle_of_sessions(scope, topic.sessions) == circle
    ]
    sections = [
        drafts.known_titles(home, circle),
        material.section("Already offered to the user", planned),
        material.section("Candidates", lines),
    ]
    chosen = model.ask(drafts.instructions("curate", "entries"), "\n\n".join(sections), Candidates).topics
    kept = [
        as_topic(candidate, [session for topic in sources for session in topic.sessions])
        for candidate in chosen
        if candidate.title.strip() and (sources := material.cited(topics, candidate.sources))
    ]
    with Transaction(db):
        if sight.circle_of_sessions(sight.everything_shared(home), sessions) == circle:
            state.drop_topics(db, topics)
            state.add_topics(db, kept, next_stage)
