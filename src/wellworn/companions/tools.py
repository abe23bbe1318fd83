"""The one set of tools. None can publish, or write a rule, a fact or a watch."""

from collections import deque
from collections.abc import Callable
from typing import Annotated, Literal

import msgspec
from pydantic import Field

from wellworn import Memory
from wellworn.companions import drafts, etherscan, scout, typefully, x
from wellworn.companions.companion import Companion
from wellworn.companions.drafts import Forecast
from wellworn.companions.keys import has_key
from wellworn.companions.prompts import GUIDANCE, listed
from wellworn.companions.text import as_data, excerpt, shorten

Thread = Annotated[list[Annotated[str, Field(min_length=1, max_length=10_000)]], Field(min_length=1, max_length=25)]
Tool = Callable[..., str]

_LONGEST_READ = 12_000


class Tools:
    def __init__(self, companion: Companion) -> None:
        self._companion, self._memory = companion, companion.memory
        self.scans: deque[scout.Scan] = deque(maxlen=4)

    def offered(self) -> list[tuple[Tool, bool]]:
        """Each tool that has what it needs, and whether it only reads."""
        companion = self._companion
        tools: dict[Tool, bool] = {self.scout_recall: True, self.scout_read: True, self.scan: False}
        tools |= {self.keep_research: False, self.save_draft: False}
        if has_key(x.KEY):
            tools |= {self.check_predictions: False}
        if has_key(etherscan.KEY):
            tools |= {self.ethereum: True}
        if has_key(typefully.KEY) and (companion.name != "slack" or companion.settings.slack.typefully):
            tools |= {self.typefully_accounts: True, self.typefully_queue: True, self.typefully_push: False}
        return list(tools.items())

    def drafting_guide(self) -> str:
        """The user's voice and rules. Read this before writing a draft."""
        return GUIDANCE.format(rules=listed(self._companion.rules()), voice=listed(self._companion.active("voice", 3)))

    def scout_recall(self, query: str, predictions: bool = False) -> str:
        """Search threads seen, research, drafts and what the owner has shared; or predictions. Dates may be in
        the query, as in "vector search yesterday"."""
        hits = self._memory.search(query, 8, type="prediction" if predictions else None)
        return as_data([shorten(self._memory.describe(hit), 1000) for hit in hits])

    def scout_read(self, id: str) -> str:
        """Open something that scout_recall found."""
        opened = self._memory.show(id, limit=40)
        text = opened.get("body") or "\n".join(f"{m['role']}: {m['text']}" for m in opened.get("messages", ()))
        about = {name: opened.get(name) for name in ("type", "substrate", "state", "title", "why", "evidence")}
        return as_data(about | {"text": shorten(text, _LONGEST_READ)})

    def scan(
        self,
        topics: list[str] | None = None,
        sources: list[str] | None = None,
        hours: Annotated[float, Field(gt=0, le=720)] = 24,
        limit: Annotated[int, Field(ge=1, le=20)] = 10,
        again: bool = False,
    ) -> str:
        """Find posts worth answering, best first. Reading X costs money. topics: by default the user's interests.
        sources: names of X lists, or r/NAME; by default all. again: include posts already shown."""
        self.scans.append(scout.scan(self._companion, topics or (), sources or (), hours, limit, again))
        return as_data(msgspec.to_builtins(self.scans[-1]))

    def keep_research(
        self, topic: str, findings: str, sources: Annotated[list[str], Field(min_length=1, max_length=50)]
    ) -> str:
        """Keep findings under a topic, with the links that they came from."""
        title, body = f"Research: {excerpt(topic, 100)}", shorten(findings, _LONGEST_READ)
        return f"Kept as {self._companion.log('research', title, body, [excerpt(link, 500) for link in sources])}."

    def save_draft(self, posts: Thread, reply_to: str = "", forecast: Forecast | None = None) -> str:
        """Save a reply or a thread, written in the user's voice, for the user to post. reply_to: the link of the
        post that it answers. forecast: how it will do on X."""
        return as_data(drafts.save(self._companion, posts, excerpt(reply_to, 500), forecast))

    def check_predictions(self, prediction: str = "", posted_at: str = "") -> str:
        """Resolve due predictions from the real figures. When the user has posted a draft, give its prediction's
        id and the post's link."""
        if prediction or posted_at:
            drafts.link_post(self._companion, prediction, posted_at)
        due = [drafts.settle(self._companion, entry)[1] for entry in drafts.due_predictions(self._companion)[:20]]
        return as_data({"linked": bool(posted_at), "due": due})

    def ethereum(
        self,
        address: str,
        what: Literal["balance", "transactions", "nft_transfers"],
        page: Annotated[int, Field(ge=1, le=10_000 // etherscan.PAGE)] = 1,
    ) -> str:
        """An address's balance, or a page of its transactions or NFT transfers, newest first."""
        account = etherscan.Account(self._companion.settings.etherscan, address)
        if what == "balance":
            return as_data(account.balance())
        transfers = account.transactions(page) if what == "transactions" else account.nft_transfers(page)
        return as_data(list(map(str, transfers)))

    def typefully_accounts(self) -> str:
        """The accounts in Typefully."""
        return as_data(msgspec.to_builtins(typefully.Typefully(self._companion).accounts()))

    def typefully_queue(self, account: int, status: Literal["draft", "planned", "scheduled"] = "draft") -> str:
        """What waits in a Typefully account."""
        return as_data(msgspec.to_builtins(typefully.Typefully(self._companion).queue(account, status)))

    def typefully_push(self, account: int, title: str, posts: Thread) -> str:
        """Put a thread for X into Typefully as a private draft. Only the user can publish it."""
        drafts.check_lengths(posts)
        draft = typefully.Typefully(self._companion).push(account, excerpt(title, 200), posts)
        return as_data(msgspec.to_builtins(draft))


def mcp_tools(memory: Memory) -> list[tuple[Tool, bool]]:
    """They act as the scout, whoever the client is, so that nothing they store reaches a coding agent unasked."""
    tools = Tools(Companion(memory, "scout"))
    return [*tools.offered(), (tools.drafting_guide, True)]
