"""What the prompt hook would have said to the user's past prompts, knowing only what was known then."""

import random
from collections import defaultdict
from typing import Any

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


def replay(scope: Scope, most: int, samples: int) -> dict[str, Any]:
    """Of the latest `most` prompts. The samples are drawn at random, the same ones each time."""
    query = f"""
        SELECT session, id, folder, project, time, text FROM sessions JOIN messages ON session = sessions.no
        WHERE role = 'user' AND kind = 'thought' AND host != 'git' AND {scope.sessions} AND {scope.messages}
        ORDER BY time DESC LIMIT {most:d}"""
    prompts, recalls = rows(scope.db, query, scope.parameters), []
    given: dict[str, set[str]] = defaultdict(set)
    for no, session, folder, project, time, prompt in reversed(prompts):
        then = Scope(scope.home, scope.db, scope.activity, Viewer(scope.viewer.agent, folder=folder))
        then.narrow("ended < :then", notes="time < :then", then=time)
        asked = Query(scope.db, prompt, time, vocabulary=VocabularyThen(scope.db, no))
        text, hits = recall_for_prompt(then, asked, session, given[session])
        given[session].update(hit.id for hit in hits)
        if text:
            about = {"time": iso(time), "session": session, "project": project, "prompt": clip(one_line(prompt), 400)}
            recalls.append(about | {"text": text, "hits": [hit.as_dict() for hit in hits]})
    tokens = sum(size(recall["text"]) for recall in recalls) // 4
    return {
        "prompts": len(prompts),
        "spoke": len(recalls),
        "share": round(len(recalls) / (len(prompts) or 1), 3),
        "tokens": tokens,
        "tokens_per_prompt": round(tokens / (len(prompts) or 1), 1),
        "samples": random.Random(0).sample(recalls, min(samples, len(recalls))),
    }
