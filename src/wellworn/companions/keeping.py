"""The only place where a companion's rules, notes and watches change.

The model that decides reads nothing but what trusted people wrote: no post, log, recalled text or earlier reply.
Even so it only points at words, and what is saved is the person's own.
"""

from collections.abc import Iterator, Sequence

from pydantic import BaseModel, Field

from wellworn import WellwornError
from wellworn.companions import watches
from wellworn.companions.companion import Companion
from wellworn.companions.model import run_model
from wellworn.companions.prompts import KEEPING, WATCHING, listed
from wellworn.companions.scout import source_names
from wellworn.companions.text import excerpt
from wellworn.companions.watches import Watch


class Changes(BaseModel):
    rules: list[str] = Field(default=[], max_length=5)
    notes: list[str] = Field(default=[], max_length=5)
    retire: list[str] = Field(default=[], max_length=watches.MOST)


class ChangesWithWatches(Changes):
    watches: list[Watch] = Field(default=[], max_length=5)


def keep(companion: Companion, person: str, words: str, earlier: Sequence[str], chat: int | None) -> Iterator[str]:
    """Make the lasting changes that `words` ask for, and say what each was. Watches need a `chat` to report to."""
    rules = {rule["id"]: rule for rule in companion.rules() if rule["owner"] == companion.name}
    watched = {watch.id: watch for watch in watches.watches_of(companion, chat)} if chat else {}
    sources = ", ".join(source_names(companion))
    instructions = KEEPING.format(
        watching=WATCHING.format(sources=sources, watches=watches.listed(companion, chat)) if chat else "",
        rules=listed(list(rules.values())),
        earlier="\n".join(f"- {excerpt(said, 500)}" for said in earlier) or "None.",
    )
    changes = run_model(companion, instructions, words, ChangesWithWatches if chat else Changes)

    for id in dict.fromkeys(changes.retire):
        if id in rules:
            companion.memory.revise(id, why=f"Withdrawn by {person}", status="archived")
            yield f"Retired the rule: {rules[id]['title']}"
        elif chat and id in watched:
            watches.stop(companion, chat, watched[id])
            yield f"No longer watching {watched[id]}."
    why = f"Said by {person}" + (f", after “{excerpt(earlier[-1], 200)}”" if earlier else "")
    for type, quotes in (("rule", changes.rules), ("note", changes.notes)):
        for quote in dict.fromkeys(_own(quote, words) for quote in quotes if quote.strip()):
            if all(entry["body"].strip() != quote for entry in companion.active(type)):
                companion.memory.add(type, excerpt(quote, 120), quote, why=why, new=True)
            yield f"Saved as a {type}: {excerpt(quote, 300)}"
    if chat and isinstance(changes, ChangesWithWatches):
        for watch in changes.watches:
            try:
                watches.start(companion, chat, watch)
                yield f"Watching {watch}."
            except WellwornError as error:
                yield f"Not watching {watch}. {error}"


def _own(quote: str, words: str) -> str:
    """The quotation if it is one; otherwise all that the person said."""
    quote, words = " ".join(quote.split()), " ".join(words.split())
    return quote if quote in words else words
