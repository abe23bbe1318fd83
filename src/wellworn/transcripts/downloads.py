"""Exports as they are downloaded: a file, or a zip of them."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from wellworn.base.errors import NotFoundError
from wellworn.transcripts.chatgpt import read_chatgpt
from wellworn.transcripts.claude_ai import read_claude_ai, refuse_manifest
from wellworn.transcripts.discord import read_discord
from wellworn.transcripts.exports import ExportReader
from wellworn.transcripts.github import read_github
from wellworn.transcripts.model import Conversation, Cursor, Reading
from wellworn.transcripts.signs import HEAD, has_keys, opens_with
from wellworn.transcripts.zips import Zip, damage_explained

# What one reading holds, in characters, with an allowance for the rest of each message.
_READING, _PER_MESSAGE = 4 << 20, 200


def is_export(path: str, head: bytes) -> bool:
    return _is_zip(path, head) or _reader_for(Path(path).name, head) is not None


def read_export(path: str, cursor: Cursor, identities: tuple[str, ...]) -> Iterator[Reading]:
    """Always from the start. What the archive already has, it knows by the messages' keys."""
    conversations, size, skipped, found = [], 0, 0, False
    for conversation in _conversations(path, identities):
        if conversation is None:
            skipped += 1
        elif conversation.messages:
            conversations.append(conversation)
            size += sum(len(message.text) + _PER_MESSAGE for message in conversation.messages)
            found = True
        if size > _READING:
            yield Reading(conversations, Cursor(skipped=skipped))
            conversations, size = [], 0
    if not found:
        raise NotFoundError(
            "it holds no conversation to read. If it is a zip of a backup, unpack it and name the folder."
        )
    yield Reading(conversations, Cursor(skipped=skipped))


def _conversations(path: str, identities: tuple[str, ...]) -> Iterable[Conversation | None]:
    with open(path, "rb") as file:
        head = file.read(HEAD)
    if _is_zip(path, head):
        return _in_zip(Zip(path), identities)
    reader = _reader_for(Path(path).name, head)
    return reader(Path(path), identities) if reader else ()


def _in_zip(archive: Zip, identities: tuple[str, ...]) -> Iterator[Conversation | None]:
    reason, found = None, False
    with damage_explained():
        for member in archive:
            with member.open("rb") as file:
                reader = _reader_for(member.name, file.read(HEAD))
            if reader or member.name.startswith("conversations"):
                archive.allow(member)
            try:
                for conversation in reader(member, identities) if reader else ():
                    found |= bool(conversation and conversation.messages)
                    yield conversation
            except NotFoundError as error:
                reason = error
    if reason and not found:
        raise reason


def _is_zip(path: str, head: bytes) -> bool:
    return head.startswith(b"PK") or path.lower().endswith(".zip")


def _reader_for(name: str, head: bytes) -> ExportReader | None:
    if has_keys(head, "ID", "Timestamp", "Contents") or b"ID,Timestamp,Contents" in head[:30]:
        return read_discord
    if not opens_with(head, b"[", b"{"):
        return None
    if has_keys(head, "chat_messages", "uuid"):
        return read_claude_ai
    if has_keys(head, "mapping") and (has_keys(head, "message") or has_keys(head, "current_node")):
        return read_chatgpt
    if has_keys(head, "login", "body") and (has_keys(head, "author") or has_keys(head, "user", "html_url")):
        return read_github
    if name.startswith("manifest-") and b"https:" in head:
        return refuse_manifest
    return None
