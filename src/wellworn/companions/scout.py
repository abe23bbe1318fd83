"""Finding conversations worth joining."""

from collections.abc import Mapping, Sequence
from math import ceil

from msgspec import Struct

from wellworn import WellwornError
from wellworn.companions import relevance
from wellworn.companions.companion import Companion
from wellworn.companions.model import chosen_model
from wellworn.companions.post import Post
from wellworn.companions.reddit import Reddit
from wellworn.companions.relevance import Relevance
from wellworn.companions.settings import FILE
from wellworn.companions.text import excerpt, shorten
from wellworn.companions.x import X


class Finding(Struct):
    id: str  # of its log entry
    url: str
    author: str
    source: str
    text: str
    reason: str
    score: float

    @property
    def excerpt(self) -> str:
        return excerpt(self.text, 280)

    def __str__(self) -> str:
        return f"{self.author} in {self.source}: {self.excerpt}\n{self.reason}\n{self.url}"


class Scan(Struct):
    findings: list[Finding] = []
    read: int = 0
    cost: float = 0
    capped: bool = False
    problems: list[str] = []

    @property
    def summary(self) -> str:
        cost = f"; X charges up to ${self.cost:.3f}" * bool(self.cost)
        return f"Posts read: {self.read}{' (cut short by the cap)' * self.capped}{cost}."

    def __str__(self) -> str:
        return "\n\n".join([*map(str, self.findings), *self.problems, self.summary])


def sources_named(companion: Companion, names: Sequence[str]) -> tuple[list[str], list[str]]:
    """The X lists and subreddits with these names, or all. Only those in the settings are ever read."""
    lists, subreddits = list(companion.settings.x.lists), companion.settings.reddit.subreddits
    known, wanted = source_names(companion), {name.casefold() for name in names}
    if not known:
        raise WellwornError(f"There is nothing to scan. Name some x.lists or reddit.subreddits in {FILE}.")
    if unknown := wanted - {name.casefold() for name in known}:
        raise WellwornError(f"{min(unknown)!r} is not a source in {FILE}. Choose from: {', '.join(known)}.")
    return (
        [name for name in lists if not wanted or name.casefold() in wanted],
        [name for name in subreddits if not wanted or f"r/{name}".casefold() in wanted],
    )


def source_names(companion: Companion) -> list[str]:
    return [*companion.settings.x.lists, *(f"r/{name}" for name in companion.settings.reddit.subreddits)]


def scan(
    companion: Companion,
    topics: Sequence[str] = (),
    sources: Sequence[str] = (),
    hours: float = 24,
    limit: int = 10,
    again: bool = False,
    watch: str = "",
) -> Scan:
    """The best posts not shown before, unless `again`. A `watch` weighs each post only once."""
    interests = [topic for topic in topics if topic.strip()] or companion.settings.interests
    if not interests:
        raise WellwornError(f"There is nothing to look for. Give a topic, or list your interests in {FILE}.")
    result, state = Scan(), companion.state
    posts = _gather(companion, sources, companion.now() - hours * 3600, result)
    # Of copies, the last one stays: that with the most to gain.
    distinct = {post.fingerprint: post for post in sorted(posts, key=lambda post: post.opportunity)}
    seen, weighed = f"seen {companion.name}", f"weighed [{watch}]"
    known = set() if again else state.marked(seen) | state.marked(weighed)
    fresh = [post for fingerprint, post in distinct.items() if fingerprint not in known]
    relevant = [each for each in _weigh(companion, fresh, interests, result) if each.share >= relevance.ENOUGH]
    best = sorted(relevant, key=_score, reverse=True)[:limit]
    logged = {entry["title"]: entry["id"] for entry in companion.memory.entries(type="log")}
    result.findings = [_keep(companion, each, logged) for each in best]
    state.mark(f"{seen} {each.post.fingerprint}" for each in best)
    state.mark(f"{weighed} {post.fingerprint}" for post in fresh if watch)
    return result


def _gather(companion: Companion, sources: Sequence[str], since: float, result: Scan) -> list[Post]:
    """A source that fails costs the scan only its own posts."""
    settings, posts = companion.settings, []
    lists, subreddits = sources_named(companion, sources)
    x, reddit = X(companion), Reddit(settings.reddit)

    def read(reader: X | Reddit, names: list[str], cap: int) -> None:
        for place, name in enumerate(names):
            fair_share = ceil((cap - reader.read) / (len(names) - place))
            try:
                for post in reader.posts(name, since, fair_share):
                    posts.append(post)
            except WellwornError as error:
                result.problems += [str(error)] * (str(error) not in result.problems)
        result.read += reader.read
        result.capped |= reader.was_capped

    read(x, lists, settings.x.scan_posts)
    read(reddit, subreddits, settings.reddit.scan_posts)
    result.cost = round(x.cost, 3)
    return posts


def _weigh(companion: Companion, posts: list[Post], interests: Sequence[str], result: Scan) -> list[Relevance]:
    guesses = [relevance.by_words(post, interests) for post in posts]
    try:
        if guesses and chosen_model(companion):
            return relevance.by_model(companion, guesses, interests)
    except WellwornError as error:
        result.problems.append(f"Ranked by words alone. {error}")
    return guesses


def _score(weighed: Relevance) -> float:
    return round(weighed.share * (1 + 3 * weighed.post.opportunity) / 4, 3)


def _keep(companion: Companion, weighed: Relevance, logged: Mapping[str, str]) -> Finding:
    post, memory = weighed.post, companion.memory
    reason = (
        f"{weighed.reason.rstrip('.')}. Audience {post.audience:,}, replies {post.replies:,}, likes {post.likes:,}."
    )
    # A title becomes a file name and a commit message, so it has none of the post's words.
    title, text = f"Thread {post.id} seen in {post.source}", memory.redact(shorten(post.text, 4000))
    id = logged.get(title) or companion.log("thread", title, f"{post.author} at {post.url}\n{text}", [post.url])
    return Finding(id, post.url, post.author, post.source, shorten(text, 1000), reason, _score(weighed))
