"""What a reader hands to the archive."""

from hashlib import blake2b

from msgspec import Struct

# The outcome of a prompt that is known only from a host's history. It gives way to the transcript, if one comes.
UNRECORDED = "unrecorded"
# The host whose sessions are a repository's commits of one day.
COMMITS = "git"


def message_key(identity: str) -> int:
    """The same for every copy of a message, so that forks and re-reads store it once."""
    return int.from_bytes(blake2b(identity.encode(errors="replace"), digest_size=8).digest()) >> 1


class Message(Struct, gc=False):
    key: int
    time: float
    role: str  # user, assistant or tool
    kind: str
    text: str
    folder: str = ""
    agent: str | None = None  # a subagent that writes under its parent's session
    outcome: str | None = None  # of an action: ok, failed or refused
    cause: int | None = None  # of an error: the key of the action that failed


class Conversation(Struct):
    """A session, with the messages that it has gained."""

    id: str
    host: str
    folder: str = ""
    remote: str | None = None  # as `repository.remote_key` spells it
    in_repository: bool = False
    parent: str | None = None  # the session whose subagent this is
    forked_from: str | None = None
    title: str | None = None
    headless: bool = False
    paused: bool = False
    messages: list[Message] = []
    # What has since been learnt of messages in earlier readings, by key.
    outcomes: dict[int, str] = {}
    narration: list[int] = []


class Cursor(Struct):
    """How far a file has been read. `state` is the reader's own, and must hold no one's text."""

    offset: int = 0
    check: int = 0
    skipped: int = 0
    state: bytes = b""


class Reading(Struct):
    """One step through a file. The archive stores the conversations and the cursor together."""

    conversations: list[Conversation]
    cursor: Cursor
