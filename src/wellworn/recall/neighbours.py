"""The entries closest to one that is about to be written.

No score can tell a duplicate from a distinct neighbour, so the writer is shown them and decides.
"""

from wellworn.recall.hit import Hit, note_hit
from wellworn.recall.index import NOTED
from wellworn.recall.query import Query
from wellworn.recall.ranker import Effort, Ranking
from wellworn.recall.scope import STATE, Scope

_MOST = 3
_SHARED_WORDS = 0.3


def closest_entries(scope: Scope, title: str, tags: list[str], body: str) -> list[Hit]:
    scope.narrow(notes=f"type IN ('note', 'post', 'decision', 'failure') AND {STATE} = 'active'")
    query = Query(scope.db, f"{title} {' '.join(tags)} {body}", scope.home.now())
    leaders = Ranking(NOTED, query, scope, Effort(20_000, 10, 3, 0)).leaders()[:_MOST]
    if not any(candidate.signals["near"] > _SHARED_WORDS for candidate in leaders):
        return []
    return [note_hit(scope, candidate.thread) for candidate in leaders]
