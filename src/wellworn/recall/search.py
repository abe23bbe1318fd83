"""One search over messages, entries and documents."""

from __future__ import annotations

from wellworn.archive.projects import project_named
from wellworn.archive.store import KINDS
from wellworn.base.database import column
from wellworn.base.dates import parse_span
from wellworn.base.errors import WellwornError
from wellworn.base.terms import terms
from wellworn.recall import actions
from wellworn.recall.gate import confidence
from wellworn.recall.hit import Hit, message_hit, note_hit, successor
from wellworn.recall.index import NOTED, POSITION, SAID, matches_archive
from wellworn.recall.passages import PASSAGE
from wellworn.recall.query import Query
from wellworn.recall.ranker import Candidate, Effort, Ranking
from wellworn.recall.scope import STATE, Scope
from wellworn.vault.layout import INTERIOR_TYPES, SUBSTRATES, TYPES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Iterator

    from wellworn.recall.meaning import Meaning

# Added in proportion to the match, so that a note outranks the chatter it came from.
_CURATED = 4.0
_RECURRING = 3.0
# Passages about unrelated things seldom have a cosine above this.
_RELATED = 0.3


def apply_filters(
    scope: Scope,
    *,
    project: str | None = None,
    kind: str | None = None,
    type: str | None = None,
    substrate: str | None = None,
    host: str | None = None,
    since: str | None = None,
    until: str | None = None,
    archived: bool = False,
    listing: bool = False,
) -> Scope:
    """A `listing` has what search gives only on request: interior entries, and proposals."""
    kind, type = (
        _choice("kind", kind, (*KINDS, *TYPES, "document")),
        _choice("type", type, (*TYPES, "document")),
    )
    if kind and kind not in KINDS:
        kind, type = None, kind
    if project:
        name = project_named(scope.db, str(project))
        if name in scope.hidden:
            raise WellwornError(f"The config keeps the project {name!r} from being searched from here.")
        mentioned = "EXISTS (SELECT 1 FROM json_each(projects) WHERE value = :project COLLATE NOCASE)"
        scope.narrow("project = :project", notes=mentioned, project=name)
    if kind:
        scope.kinds = [kind]
        scope.narrow(messages="outcome = 'ok'" if kind == "command" else "1", notes="0")
    if type:
        scope.narrow("0", notes="type = :type", type=type)
    if substrate := _choice("substrate", substrate, SUBSTRATES):
        scope.narrow("1" if substrate == "episodic" else "0", notes="substrate = :substrate", substrate=substrate)
    elif type not in INTERIOR_TYPES and not listing:
        scope.narrow(notes="substrate != 'interior'")
    if host:
        scope.narrow("host LIKE :host || '%'", notes="0", host=host)
    if since:
        scope.narrow(
            "ended >= :since",
            "time >= :since",
            "time >= :since",
            since=parse_span(str(since), scope.home.now())[0],
        )
    if until:
        scope.narrow(
            "started < :until", "time < :until", "time < :until", until=parse_span(str(until), scope.home.now())[1]
        )
    scope.narrow(notes="1" if archived else f"{STATE} != 'archived'")
    scope.narrow(notes="1" if listing else "state != 'proposed'")
    scope.is_narrow = bool(project or kind or type or substrate or host or since or until)
    return scope


def rankings(scope: Scope, query: Query, effort: Effort, meaning: Meaning | None) -> Iterator[Ranking]:
    if scope.wants_messages and matches_archive(scope.db):
        yield Ranking(scope.message_shelf, query, scope, effort, meaning if scope.message_shelf == SAID else None)
    if scope.wants_notes:
        # Beside messages, few of the hits will be notes.
        yield Ranking(NOTED, query, scope, effort.halved() if scope.wants_messages else effort, meaning)


def search_effort(scope: Scope, limit: int, per_session: int) -> Effort:
    postings, passages = 300_000 if scope.is_narrow else 12_000, max(5, min(2 * per_session, limit + 4))
    return Effort(
        postings, threads=max(30, 2 * limit), passages=passages, closely=max(20 + 5 * min(per_session, 10), 2 * limit)
    )


def search(
    scope: Scope,
    query: Query,
    limit: int,
    per_session: int,
    meaning: Meaning | None,
    cross_project_boost: bool = False,
    file: str | None = None,
) -> list[Hit]:
    """Best first. A `per_session` of 0 sets no limit."""
    per_session, wants_commands = per_session or limit, list(scope.kinds) == ["command"]
    changes = actions.narrow_to_file(scope, str(file)) if file else []
    has_words = query.terms or query.unknown
    if file and (not has_words or set(query.sequence) <= set(terms(str(file)))):
        return [actions.reasoning_around(scope, change) for change in changes[:limit]]
    if not has_words and wants_commands:
        return actions.usual_commands(scope, limit)
    if not has_words:
        return _during(scope, query.span, limit) if query.span else []
    found = [
        candidate
        for ranking in rankings(scope, query, search_effort(scope, limit, per_session), meaning)
        for candidate in ranking.candidates
        if _is_relevant(candidate)
    ]
    for candidate in found:
        if candidate.is_note and candidate.kind not in ("document", "profile", "log", "timeline"):
            candidate.score += _CURATED * max(candidate.signals["near"], candidate.cosine)
    if cross_project_boost:
        _boost_recurring(scope, found)
    found.sort(key=lambda candidate: -candidate.score)
    if wants_commands:
        return actions.working_commands(scope, found, limit)
    hits: dict[str, Hit] = {}
    for candidate in _at_most(found, per_session):
        for hit in _hits(scope, candidate):
            hit.score = round(candidate.score, 3)
            hit.confidence = round(confidence(query, candidate), 2)
            hits.setdefault(hit.id, hit)
        if len(hits) >= limit:
            break
    return list(hits.values())[:limit]


def _is_relevant(candidate: Candidate) -> bool:
    """Vectors always have a nearest passage, however far off it is."""
    is_related = candidate.cosine and candidate.cosine + candidate.signals["near"] / 3 > _RELATED
    return bool(candidate.own or candidate.heading or is_related)


def _at_most(candidates: Iterable[Candidate], per_session: int) -> Iterator[Candidate]:
    taken: dict[int, set[int | None]] = {}
    for candidate in candidates:
        messages = taken.setdefault(candidate.thread, set())
        if len(messages) < per_session and candidate.message not in messages:
            messages.add(candidate.message)
            yield candidate


def _hits(scope: Scope, candidate: Candidate) -> list[Hit]:
    """The candidate's hit; for a superseded entry, after that of its successor."""
    hit = note_hit(scope, candidate.thread) if candidate.message is None else message_hit(scope.db, candidate.message)
    if len(hit.text) > 2 * PASSAGE:
        inside = candidate.id & POSITION and candidate.start < len(hit.text)
        start, stop = (candidate.start, candidate.stop) if inside else (0, PASSAGE)
        hit.text = "… " * (start > 0) + hit.text[start:stop].strip() + " …" * (stop < len(hit.text))
    if "superseded_by" in hit.details and (latest := successor(scope, candidate.thread)):
        return [note_hit(scope, latest), hit]
    return [hit]


def _boost_recurring(scope: Scope, candidates: list[Candidate]) -> None:
    """Lift each passage by the number of other projects in which the same words of the query meet."""
    projects = dict(scope.db.execute("SELECT no, project FROM sessions UNION ALL SELECT no, projects ->> 0 FROM notes"))
    seen = {(candidate.near, projects[candidate.thread]) for candidate in candidates}
    for candidate in candidates:
        if candidate.own:
            sharing = {project for mask, project in seen if mask & candidate.own == candidate.own}
            lift = min(max(len(sharing) - 1, 0), 4) / 4 * candidate.signals["own"]
            candidate.score += lift * _RECURRING


def _during(scope: Scope, span: tuple[float, float], limit: int) -> list[Hit]:
    """For a query that is only a date: the first thing said in each conversation of that time."""
    query = f"""
        SELECT min(messages.no) FROM sessions JOIN messages ON session = sessions.no
        WHERE ended >= :start AND started < :end AND time >= :start AND time < :end
            AND {scope.sessions} AND {scope.messages}
        GROUP BY session ORDER BY max(time) DESC LIMIT {limit:d}"""
    firsts = column(scope.db, query, scope.parameters | {"start": span[0], "end": span[1]})
    return [message_hit(scope.db, message) for message in firsts]


def _choice(name: str, given: str | None, allowed: Collection[str]) -> str | None:
    if given and given.lower() not in allowed:
        raise WellwornError(f"{given!r} is not a {name}. Choose from: {', '.join(allowed)}.")
    return given.lower() if given else None
