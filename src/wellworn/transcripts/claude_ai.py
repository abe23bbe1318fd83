"""Claude.ai's export."""

from collections.abc import Iterator

from msgspec import Struct

from wellworn.base.errors import NotFoundError
from wellworn.transcripts.exports import File, items
from wellworn.transcripts.model import Conversation
from wellworn.transcripts.recorder import Recorder, Turn


class Block(Struct):
    type: str = ""
    text: str | None = None


class Post(Struct):
    uuid: str = ""
    sender: str = ""
    created_at: str | None = None
    text: str | None = None
    content: list[Block] | None = None


class Chat(Struct):
    uuid: str
    chat_messages: list[Post]
    name: str | None = None
    created_at: str | None = None


def read_claude_ai(file: File, identities: tuple[str, ...]) -> Iterator[Conversation | None]:
    for chat in items(file, Chat):
        yield _conversation(chat) if chat and chat.uuid else None


def refuse_manifest(file: File, identities: tuple[str, ...]) -> Iterator[Conversation]:
    raise NotFoundError(
        "it lists links to an export, and holds no chats. Download the zips that it names, then run: "
        "wellworn index FILE.zip"
    )


def _conversation(chat: Chat) -> Conversation:
    recorder = Recorder(Conversation(chat.uuid, "claude-ai"), Turn())
    recorder.title(chat.name or "")
    recorder.at(chat.created_at)
    for post in chat.chat_messages:
        recorder.at(post.created_at)
        blocks = post.content or []
        text = "\n\n".join(block.text for block in blocks if block.type == "text" and block.text)
        # Beside blocks of thinking or tool use, `text` holds those too.
        if not text and all(block.type == "text" for block in blocks):
            text = post.text or ""
        identity = f"claude-ai {chat.uuid} {post.uuid or (post.created_at, text)}"
        if post.sender == "human":
            recorder.prompt(identity, text)
        else:
            recorder.reply(identity, text)
    return recorder.take()
