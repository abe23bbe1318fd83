"""The record of checkpoints: when an agent was asked to look back, and what came of it. Light enough for hooks."""

from __future__ import annotations

from wellworn.base.activity import Activity

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wellworn.base.home import Home


def claimed_until(home: Home, session: str) -> float:
    """The time up to which the session's own agent has looked back over it, or 0."""
    query = "SELECT max(asked) FROM checkpoints WHERE session = ? AND answered"
    return float(Activity(home).reader.execute(query, (session,)).get or 0)


def counts(home: Home) -> dict[str, int]:
    query = """
        SELECT count(*) FILTER (WHERE answered AND NOT added AND NOT revised), total(added), total(revised)
        FROM checkpoints"""
    return dict(
        zip(("skips", "new_entries", "revisions"), map(int, Activity(home).reader.execute(query).get), strict=True)
    )
