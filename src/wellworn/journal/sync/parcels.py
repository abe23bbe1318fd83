"""A conversation as it travels between archives: a label, and its messages in a few files."""

from collections.abc import Iterator

import msgspec
from apsw import Connection

from wellworn.archive.projects import is_listed, listed_projects
from wellworn.archive.writer import Writer
from wellworn.base.config import Config
from wellworn.base.database import column, get_value, listed, records, rows, set_value
from wellworn.transcripts.model import Conversation, Message
from wellworn.vault.entry import digest

LABEL = "label.json"
# A conversation that grows changes only its last file.
_MESSAGES_PER_FILE = 250
_ARRIVED = "arrived "


class Label(msgspec.Struct):
    id: str
    host: str
    project: str | None
    folder: str
    repository: str | None
    in_repository: bool
    parent: str | None
    forked_from: str | None
    title: str | None
    headless: bool
    started: float
    revision: str  # changes whenever its messages may have
    confined: bool = False

    @property
    def place(self) -> str:
        name = digest(self.id)
        return f"{name[:2]}/{name}"

    def is_in(self, patterns: tuple[str, ...]) -> bool:
        return is_listed(patterns, list(filter(None, [self.folder, self.repository])))


def own_labels(db: Connection, config: Config) -> tuple[list[Label], set[str]]:
    """Of the conversations held on this machine; and the ids of those that must not leave it."""
    query = f"""
        SELECT id, host, project, folder, repository, in_repository, parent, forked_from, title, headless, started,
            concat((SELECT max(no) FROM messages WHERE session = sessions.no), ' ',
                (SELECT offset FROM sources WHERE path = transcript)) AS revision
        FROM sessions
        WHERE started NOT NULL AND (transcript NOT NULL OR '{_ARRIVED}' || id NOT IN (SELECT key FROM archive_facts))"""
    labels = msgspec.convert(records(db, query), list[Label], strict=False)
    excluded, confined = listed_projects(db, config.exclude), listed_projects(db, config.confine)
    for label in labels:
        label.confined = label.project in confined or label.is_in(config.confine)
    return labels, {label.id for label in labels if label.project in excluded or label.is_in(config.exclude)}


def pack(db: Connection, label: Label) -> Iterator[tuple[str, bytes]]:
    """Its files, by name. Each machine applies its own registers, so kinds travel as structure gave them."""
    query = """
        SELECT key, time, role, coalesce(structure, kind), text, '', agent, outcome, cause FROM messages
        WHERE session = (SELECT no FROM sessions WHERE id = ?) ORDER BY no"""
    messages = [Message(*row) for row in rows(db, query, (label.id,))]
    yield LABEL, msgspec.json.encode(label)
    for number, start in enumerate(range(0, len(messages), _MESSAGES_PER_FILE)):
        yield f"{number:06}.json", msgspec.json.encode(messages[start : start + _MESSAGES_PER_FILE])


def has_arrived(db: Connection, label: Label, version: str) -> bool:
    return version in get_value(db, "archive_facts", _ARRIVED + label.id, "").split()


def unpack(db: Connection, writer: Writer, label: Label, version: str, files: list[bytes]) -> None:
    """Store what is new of it. The caller holds the archive's lock and a transaction."""
    messages = [message for file in files for message in msgspec.json.decode(file, type=list[Message])]
    query = """
        SELECT key FROM messages WHERE key IN (SELECT value FROM json_each(?))
            AND session = (SELECT no FROM sessions WHERE id = ?)"""
    known = set(column(db, query, (listed(message.key for message in messages), label.id)))
    conversation = Conversation(
        label.id, label.host, label.folder, label.repository, label.in_repository, label.parent, label.forked_from,
        label.title, label.headless,
        messages=[message for message in messages if message.key not in known],
        outcomes={message.key: message.outcome for message in messages if message.key in known and message.outcome},
        narration=[message.key for message in messages if message.key in known and message.kind == "procedural"],
    )  # fmt: skip
    writer.write([(conversation, None)])
    # A few are kept, because machines that share transcripts each send a version.
    earlier = get_value(db, "archive_facts", _ARRIVED + label.id, "").split()
    set_value(db, "archive_facts", _ARRIVED + label.id, " ".join([version, *earlier[:7]]))
