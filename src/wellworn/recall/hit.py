"""What every search, hook and page hands out."""

from __future__ import annotations

import os

from wellworn.base import jsontext
from wellworn.base.database import records, rows
from wellworn.base.dates import iso
from wellworn.recall.scope import STATE, Scope
from wellworn.vault.evidence import changed_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from apsw import Connection


class Hit:
    """A message, an entry or a document. `details` holds what only some have, such as an entry's `why`."""

    def __init__(
        self, *, id: str, source: str, session: str | None, project: str | None, seconds: float, kind: str,
        substrate: str, title: str, text: str, details: dict[str, Any],
    ) -> None:  # fmt: skip
        self.id, self.source, self.session, self.project = id, source, session, project
        self.seconds, self.time, self.kind, self.substrate = seconds, iso(seconds), kind, substrate
        self.title, self.text, self.details = title, text, details
        self.score = 0.0
        self.confidence: float | None = None

    def as_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "seconds"}

    def __repr__(self) -> str:
        return f"<Hit {self.id} {self.kind} {self.title!r} score={self.score}>"


def message_hit(db: Connection, message: int) -> Hit:
    query = """
        SELECT printf('%016x', key), id, project, time, kind,
            coalesce(title, (SELECT title FROM sessions above WHERE above.id = sessions.parent)),
            text, role, host, outcome
        FROM messages JOIN sessions ON sessions.no = session WHERE messages.no = ?"""
    id, session, project, time, kind, title, text, role, host, outcome = db.execute(query, (message,)).get
    details = {"role": role, "host": host} | ({"outcome": outcome} if outcome else {})
    return Hit(
        id=id, source="message", session=session, project=project, seconds=time, kind=kind,
        substrate="episodic", title=title or "", text=text, details=details,
    )  # fmt: skip


def note_hit(scope: Scope, note: int, verbatim: bool = False) -> Hit:
    """Unless `verbatim`, without the lines that are only comments, such as a profile's markers."""
    query = f"""
        SELECT id, source, projects ->> 0, time, type, substrate, title, text, properties, {STATE}
        FROM notes WHERE no = :no"""
    row = scope.db.execute(query, scope.parameters | {"no": note}).get
    id, source, project, time, kind, substrate, title, text, properties, state = row
    if "<!--" in text and not verbatim:
        text = "\n".join(line for line in text.splitlines() if not (line.startswith("<!--") and line.endswith("-->")))
    details = jsontext.loads(properties) | {"state": state}
    if changed := changed_files(details.pop("checksums", ())):
        details["changed_since"] = changed
    if scope.viewer.guest and not details.get("owner"):
        details["path"] = os.path.basename(details["path"])  # where it is says something of the owner's machine
    if state == "superseded" and (latest := successor(scope, note)):
        query = "SELECT id, title, properties ->> 'why' AS why FROM notes WHERE no = ?"
        details["superseded_by"] = records(scope.db, query, (latest,))[0]
    return Hit(
        id=id, source=source, session=None, project=project, seconds=time, kind=kind,
        substrate=substrate, title=title, text=text, details=details,
    )  # fmt: skip


def successor(scope: Scope, note: int) -> int | None:
    """The last entry in the line of those that replaced this one, if the viewer may see it."""
    query = f"""
        WITH RECURSIVE line (no) AS (VALUES (:no) UNION SELECT successor FROM notes JOIN line USING (no))
        SELECT no FROM notes WHERE no IN line AND no != :no AND successor ISNULL AND {scope.visible_notes}"""
    latest: int | None = scope.db.execute(query, scope.parameters | {"no": note}).get
    return latest


def conclusion(db: Connection, message: int) -> int:
    """The last thought of the agent's turn. A turn without one, cut short by the user, carries on in the next."""
    query = """
        SELECT later.no, later.role, later.kind FROM messages this JOIN messages later USING (session)
        WHERE this.no = ? AND later.no > this.no AND later.agent IS this.agent
            AND later.kind IN ('thought', 'procedural', 'tool_result_embedded')
        ORDER BY later.no LIMIT 150"""
    thought = last_words = None
    turns = 0
    for no, role, kind in rows(db, query, (message,)):
        if role == "user":
            turns += 1
            if thought or last_words or turns > 2:
                break
        elif kind == "procedural":
            last_words = no
        else:
            thought = no
    return int(thought or last_words or message)
