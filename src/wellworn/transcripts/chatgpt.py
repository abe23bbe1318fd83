"""ChatGPT's export. Each conversation is a tree, of which the branch that the user last saw is read."""

import re
from collections.abc import Iterator

from msgspec import Struct

from wellworn.transcripts.exports import File, items, session_named, timestamp
from wellworn.transcripts.model import Conversation
from wellworn.transcripts.recorder import Recorder, Turn

_CITATION = re.compile("\ue200[^\ue201]{0,500}\ue201")


class Author(Struct):
    role: str = ""


class Part(Struct):
    text: str | None = None  # what was spoken; an image has none


class Content(Struct):
    content_type: str = "text"
    parts: list[str | Part | None] | None = None


class Metadata(Struct):
    is_visually_hidden_from_conversation: bool | None = None


class Post(Struct):
    author: Author | None = None
    recipient: str | None = None
    create_time: float | None = None
    content: Content | None = None
    metadata: Metadata | None = None


class Node(Struct):
    parent: str | None = None
    message: Post | None = None


class Chat(Struct):
    mapping: dict[str, Node]
    id: str | None = None
    conversation_id: str | None = None
    title: str | None = None
    create_time: float | None = None
    current_node: str | None = None


def read_chatgpt(file: File, identities: tuple[str, ...]) -> Iterator[Conversation | None]:
    for chat in items(file, Chat):
        yield _conversation(chat) if chat else None


def _conversation(chat: Chat) -> Conversation:
    session = chat.conversation_id or chat.id or session_named(f"chatgpt {chat.create_time} {chat.title}")
    recorder = Recorder(Conversation(session, "chatgpt"), Turn())
    recorder.title(chat.title or "")
    recorder.at(timestamp(chat.create_time))
    for name, node in _branch(chat):
        if (post := node.message) and post.author and (text := _text(post)):
            recorder.at(timestamp(post.create_time))
            identity = f"chatgpt {name} {post.create_time or session} {text}"
            if post.author.role == "user":
                recorder.prompt(identity, text)
            elif post.author.role == "assistant":
                recorder.reply(identity, text)
    return recorder.take()


def _branch(chat: Chat) -> list[tuple[str, Node]]:
    nodes, name = chat.mapping, chat.current_node
    if name not in nodes:
        parents = {node.parent for node in nodes.values()}
        leaves = {key: node.message for key, node in nodes.items() if node.message and key not in parents}
        name = max(leaves, key=lambda key: leaves[key].create_time or 0, default=None)
    branch: dict[str, Node] = {}
    while name is not None and name in nodes and name not in branch:
        branch[name] = nodes[name]
        name = nodes[name].parent
    return list(reversed(branch.items()))


def _text(post: Post) -> str:
    is_hidden = post.metadata and post.metadata.is_visually_hidden_from_conversation
    if is_hidden or post.recipient not in (None, "all"):
        return ""
    if not post.content or post.content.content_type not in ("text", "multimodal_text"):
        return ""
    parts = (part.text if isinstance(part, Part) else part for part in post.content.parts or ())
    return _CITATION.sub("", "\n\n".join(filter(None, parts)))
