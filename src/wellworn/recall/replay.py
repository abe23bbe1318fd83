"""What the prompt hook would have said to the user's past prompts, knowing only what was known then."""

import random
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from apsw import Connection

from wellworn.base.database import rows
from wellworn.base.dates import iso
from wellworn.base.text import clip, one_line, size
from wellworn.recall.index import POSITION_BITS
from wellworn.recall.prompt import recall_for_prompt
from wellworn.recall.query import Query, Vocabulary, phrase
from wellworn.recall.scope import Scope, Viewer


class VocabularyThen(Vocabulary):
    """As it was before a session began. Sessions are numbered in the order in which they were read."""

    def __init__(self, db: Connection, session: int) -> None:
        super().__init__(db)
        self._first = session << POSITION_BITS
        self.size = db.execute("SELECT ifnull(sum(prose + actions), 0) FROM threads WHERE no < ?", (session,)).get

    def count(self, term: str) -> int:
        query = "SELECT (SELECT count(*) FROM said(?1) WHERE rowid < ?2) + (SELECT count(*) FROM noted(?1))"
        return int(self._db.execute(query, (phrase(term), self._first)).get)


class Prompt(NamedTuple):
    id: str
    thread: int
    session: str
    folder: str
    project: str | None
    time: float
    text: str


def past_prompts(scope: Scope, most: int) -> Iterator[tuple[Prompt, Scope, Query]]:
    """The latest `most`, oldest first, each with the memory and the query as they would have been."""
    query = f"""
        SELECT printf('%016x', key), session, id, folder, project, time, text
        FROM sessions JOIN messages ON session = sessions.no
        WHERE role = 'user' AND kind = 'thought' AND host != 'git' AND {scope.sessions} AND {scope.messages}
        ORDER BY time DESC LIMIT {most:d}"""
    for prompt in map(Prompt._make, reversed(rows(scope.db, query, scope.parameters))):
        then = Scope(scope.home, scope.db, scope.activity, Viewer(scope.viewer.agent, folder=prompt.folder))
        then.narrow("ended < :now", notes="time < :now", now=prompt.time)
        yield (
            prompt,
            then,
            Query(scope.db, prompt.text, prompt.time, vocabulary=VocabularyThen(scope.db, prompt.thread)),
        )


def replay(scope: Scope, most: int, samples: int) -> dict[str, Any]:
    """The samples are drawn at random, the same ones each time."""
    given: dict[str, set[str]] = defaultdict(set)
    prompts, recalls = 0, list[dict[str, Any]]()
    for prompt, then, query in past_prompts(scope, most):
        prompts += 1
        text, hits = recall_for_prompt(then, query, prompt.session, given[prompt.session])
        given[prompt.session].update(hit.id for hit in hits)
        if text:
            about = {"id": prompt.id, "time": iso(prompt.time), "session": prompt.session, "project": prompt.project}
            told = {"text": text, "hits": [hit.as_dict() for hit in hits]}
            recalls.append(about | {"prompt": clip(one_line(prompt.text), 600)} | told)
    tokens = sum(size(recall["text"]) for recall in recalls) // 4
    return {
        "prompts": prompts,
        "spoke": len(recalls),
        "share": round(len(recalls) / (prompts or 1), 3),
        "tokens": tokens,
        "tokens_per_prompt": round(tokens / (prompts or 1), 1),
        "samples": random.Random(0).sample(recalls, min(samples, len(recalls))),
    }
