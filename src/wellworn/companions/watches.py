"""What the always-on agent looks at each time it wakes."""

import hashlib
from collections.abc import Iterator

from pydantic import BaseModel, Field

from wellworn import WellwornError
from wellworn.companions import drafts, scout
from wellworn.companions.companion import Companion
from wellworn.companions.etherscan import Account

MOST = 20
_MOST_NEWS = 5


class Watch(BaseModel):
    topic: str = Field(default="", max_length=200)
    sources: list[str] = Field(default=[], description="Empty for all.")
    address: str = Field(default="", description="Instead of a topic.")

    @property
    def id(self) -> str:
        return hashlib.sha256(str(self).casefold().encode()).hexdigest()[:8]

    def __str__(self) -> str:
        where = ", ".join(self.sources) or "every source"
        return f"the address {self.address}" if self.address else f"{self.topic or 'your interests'} in {where}"


def watches_of(companion: Companion, chat: int) -> list[Watch]:
    rows = companion.state.run("SELECT wish FROM watches WHERE chat = ? ORDER BY rowid", chat)
    return [Watch.model_validate_json(wish) for (wish,) in rows]


def listed(companion: Companion, chat: int) -> str:
    return "\n".join(f"- [{watch.id}] {watch}" for watch in watches_of(companion, chat)) or "None."


def start(companion: Companion, chat: int, watch: Watch) -> None:
    if watch.address:
        Account(companion.settings.etherscan, watch.address)
    else:
        scout.sources_named(companion, watch.sources)
    if len(watches_of(companion, chat)) >= MOST:
        raise WellwornError(f"There are {MOST} watches already. Stop one first.")
    row = watch.id, chat, watch.model_dump_json(), companion.now()
    companion.state.run("INSERT OR IGNORE INTO watches VALUES (?, ?, ?, ?, 0)", *row)


def stop(companion: Companion, chat: int, watch: Watch) -> None:
    companion.state.run("DELETE FROM watches WHERE id = ? AND chat = ?", watch.id, chat)


def news(companion: Companion, chat: int) -> Iterator[str]:
    """What is new since the last look. A watch that keeps failing says so once."""
    state, this = companion.state, "id = ? AND chat = ?"
    for watch in watches_of(companion, chat):
        ((since, was_failing),) = state.run(f"SELECT since, failing FROM watches WHERE {this}", watch.id, chat)
        found: list[str] = []
        problems: list[str] = []
        try:
            if watch.address:
                found, since = _transfers(companion, watch.address, since)
            else:
                scan = scout.scan(companion, [watch.topic], watch.sources, limit=_MOST_NEWS, watch=watch.id)
                found, problems = [*map(str, scan.findings), *[scan.summary] * bool(scan.findings)], scan.problems
        except WellwornError as error:
            problems = [str(error)]
        if lines := found + problems * (not was_failing):
            yield "\n\n".join([f"Watching {watch}:", *lines])
        state.run(f"UPDATE watches SET since = ?, failing = ? WHERE {this}", since, bool(problems), watch.id, chat)


def prediction_news(companion: Companion) -> Iterator[str]:
    """Each outcome, and one reminder for each prediction that cannot be settled."""
    for prediction in drafts.due_predictions(companion):
        is_resolved, report = drafts.settle(companion, prediction)
        if is_resolved or companion.state.once(f"reminded {prediction['id']} {prediction['due']}"):
            yield report


def _transfers(companion: Companion, address: str, since: float) -> tuple[list[str], float]:
    account = Account(companion.settings.etherscan, address)
    new = [each for each in account.transactions() + account.nft_transfers() if each.time_stamp > since]
    new.sort(key=lambda each: -each.time_stamp)
    lines = [*map(str, new[:_MOST_NEWS]), *["There are more."] * (len(new) > _MOST_NEWS)]
    return lines, new[0].time_stamp if new else since
