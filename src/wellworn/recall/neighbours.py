"""The entries closest to one that is about to be written.

No score can tell a duplicate from a distinct neighbour, so the writer is shown them and decides.
"""

from wellworn.recall import embedding
from wellworn.recall.hit import Hit, note_hit
from wellworn.recall.index import NOTED
from wellworn.recall.query import Query
from wellworn.recall.ranker import Candidate, Effort, Ranking
from wellworn.recall.scope import STATE, Scope

_MOST = 3
# Neighbours in one field are as close in meaning as duplicates are, so shared words have to bear it out.
_CLOSE_IN_BOTH, _CLOSE_IN_WORDS = 0.72, 0.2
_EFFORT = Effort(postings=20_000, threads=10, passages=3, closely=10)


def closest_entries(scope: Scope, title: str, tags: list[str], body: str) -> list[Hit]:
    """None, unless one of them is close."""
    scope.narrow(notes=f"type IN ('note', 'post', 'decision', 'failure') AND {STATE} = 'active'")
    scope.is_narrow = True
    query = Query(scope.db, f"{title}. {' '.join(tags)}. {body}", scope.home.now())
    embedding.embed_latest(scope.home, at_most=100)
    meaning = embedding.meaning_of(scope.home, scope.db, query)
    leaders = Ranking(NOTED, query, scope, _EFFORT, meaning).leaders()[:_MOST]
    hits = [note_hit(scope, candidate.thread) for candidate in leaders]
    is_namesake = any(hit.title.casefold() == title.casefold() for hit in hits)
    return hits if is_namesake or any(map(_is_close, leaders)) else []


def _is_close(candidate: Candidate) -> bool:
    shared = candidate.signals["near"]
    if candidate.cosine:
        return max(candidate.cosine, candidate.signals["thread meaning"]) + shared > _CLOSE_IN_BOTH
    # A few words are a large share of a short note, even by chance.
    return shared > _CLOSE_IN_WORDS and candidate.near.bit_count() > (2 if shared > 0.5 else 3)
