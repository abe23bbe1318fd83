"""Finishing the word that is being typed, since the index knows only whole words."""

import re

from apsw import Connection

from wellworn.base.database import column
from wellworn.base.terms import terms
from wellworn.recall.index import NOTED, SAID
from wellworn.recall.query import Query

# A stem is shorter than its word, so the typing may be some letters past it.
_LONGEST_ENDING = 5
_SHORTEST = 3


def completed(db: Connection, query: str, now: float) -> str:
    """The query with a last word that the index has, if it does not have the one typed so far."""
    last = re.search(rf"(?<!\S)[^\W\d_]{{{_SHORTEST},}}\Z", query)
    if not last or not Query(db, last[0], now, mend_typos=False).unknown or Query(db, query, now).span:
        return query
    start, typed = query[: last.start()], last[0].casefold()
    stems = [typed[:length] for length in range(len(typed) - 1, max(len(typed) - _LONGEST_ENDING, 4), -1)]
    for term in (*_terms_starting(db, typed), *stems):
        # The query is stemmed again, and a stem does not always survive that.
        for word in (term, f"{term}e", f"{term}ed"):
            if terms(word) == [term] and Query(db, word, now).terms:
                return start + word
    return query


def _terms_starting(db: Connection, prefix: str) -> list[str]:
    """The commonest first."""
    selects = []
    for shelf in (SAID, NOTED):
        db.execute(f"CREATE VIRTUAL TABLE IF NOT EXISTS temp.{shelf}_terms USING fts5vocab(main, {shelf}, row)")
        selects.append(f"SELECT * FROM (SELECT * FROM {shelf}_terms WHERE term >= ?1 AND term < ?1 || '~' LIMIT 200)")
    query = f"SELECT term FROM ({' UNION ALL '.join(selects)}) GROUP BY term ORDER BY sum(doc) DESC, term LIMIT 5"
    return column(db, query, (prefix,))
