"""Issues and pull requests as `gh … --json` or `gh api` prints them. Only the user's own words are read."""

import re
from collections.abc import Iterator

from msgspec import Struct, field

from wellworn.base.errors import NotFoundError, WellwornError
from wellworn.base.repository import remote_key
from wellworn.transcripts.exports import File, items, session_named
from wellworn.transcripts.model import Conversation
from wellworn.transcripts.recorder import Recorder, Turn

_THREAD = re.compile(r"(https?://[^/]+/[^/]+/[^/]+)/(?:issues|pull)/(\d+)")
# Templates leave their instructions in comments, which nobody sees on the page.
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)


class Account(Struct):
    login: str = ""


class Post(Struct):
    """An issue, a pull request, a comment or a review, under the names that either command gives its fields."""

    author: Account | None = None
    user: Account | None = None
    url: str | None = None
    html_url: str | None = None
    number: int | None = None
    title: str | None = None
    body: str | None = None
    created: str | None = field(default=None, name="createdAt")
    submitted: str | None = field(default=None, name="submittedAt")
    created_at: str | None = None
    submitted_at: str | None = None
    comments: "list[Post] | int | None" = None
    reviews: "list[Post] | None" = None

    @property
    def login(self) -> str:
        return (self.author or self.user or Account()).login.casefold()

    @property
    def time(self) -> str:
        return self.created or self.submitted or self.created_at or self.submitted_at or ""


def read_github(file: File, identities: tuple[str, ...]) -> Iterator[Conversation | None]:
    logins = {name.casefold().removeprefix("@") for name in identities if "@" not in name[1:]}
    if not logins:
        raise WellwornError(
            "only your own words are kept, and no GitHub login is known to be yours. "
            "Run: wellworn config identities LOGIN"
        )
    found = False
    for thread in items(file, Post):
        conversation = _conversation(thread, logins) if thread else None
        found |= bool(conversation and conversation.messages)
        yield conversation
    if not found:
        raise NotFoundError(
            f"nothing in it is by {' or '.join(sorted(logins))}. Check `wellworn config identities`, "
            "and that the --json fields include author, body and createdAt."
        )


def _conversation(thread: Post, logins: set[str]) -> Conversation:
    address = _THREAD.match(thread.html_url or thread.url or "")
    remote = remote_key(address[1]) if address else None
    name = f"{remote} {address[2]}" if address else f"{thread.number} {thread.title}"
    # The remote stands where a folder would, so that the thread joins the project of its checkouts.
    conversation = Conversation(session_named(f"github {name}"), "github", remote or "", remote)
    recorder = Recorder(conversation, Turn())
    recorder.title(thread.title or "")
    comments = thread.comments if isinstance(thread.comments, list) else []
    posts = [post for post in (thread, *comments, *(thread.reviews or ())) if post.login in logins]
    for post in sorted(posts, key=lambda post: post.time):
        text = _COMMENT.sub("", f"{post.title or ''}\n\n{post.body or ''}").replace("\r\n", "\n").strip()
        recorder.at(post.time)
        if post.time:  # a review has none until it is submitted
            recorder.prompt(f"github {name} {post.time} {post.title or text}", text)
    return recorder.take()
