"""Finishing the word that is being typed, since the index knows only the stems of whole words."""

import re

from apsw import Connection

from wellworn.base.database import column
from wellworn.base.terms import English, terms
from wellworn.recall.index import NOTED, SAID
from wellworn.recall.query import Query

_LAST_WORD = re.compile(r"(?<!\S)[^\W\d_]{3,}\Z")
_ENDINGS = ("ization", "ation", "ing", "ment", "ity", "ness", "ence", "ance", "able", "ive")


def completed(db: Connection, query: str, now: float) -> str:
    """The query with its last word finished, if neither the index nor English has it as it stands."""
    last = _LAST_WORD.search(query)
    if not last or any(English().rank(term) for term in terms(last[0])):
        return query
    start, typed = query[: last.start()], last[0].casefold()
    if not Query(db, typed, now).unknown:
        return query
    # The typing may be past the stem, and partway through the ending.
    words = [typed + ending[at:] for ending in _ENDINGS for at in range(len(ending)) if typed.endswith(ending[:at])]
    # Or it is short of the stem. The query is stemmed again, which a stem survives only with some ending.
    words[:0] = [term + end for term in _terms_starting(db, typed) for end in ("", "e") if terms(term + end) == [term]]
    return next((start + word for word in words if Query(db, word, now).terms), query)


def _terms_starting(db: Connection, prefix: str) -> list[str]:
    """The commonest first."""
    selects = []
    for shelf in (SAID, NOTED):
        db.execute(f"CREATE VIRTUAL TABLE IF NOT EXISTS temp.{shelf}_terms USING fts5vocab(main, {shelf}, row)")
        selects.append(f"SELECT * FROM (SELECT * FROM {shelf}_terms WHERE term >= ?1 AND term < ?1 || '~' LIMIT 200)")
    query = f"SELECT term FROM ({' UNION ALL '.join(selects)}) GROUP BY term ORDER BY sum(doc) DESC, term LIMIT 5"
    return column(db, query, (prefix,))
