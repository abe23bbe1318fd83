"""Answering a request, in the same way from Slack, Telegram and the terminal."""

import functools
import logging
from collections.abc import Callable
from datetime import datetime
from typing import Any

from msgspec import Struct
from pydantic_ai import ModelMessage, ModelRequest, ModelResponse, TextPart, Tool

from wellworn import WellwornError
from wellworn.companions import watches
from wellworn.companions.companion import Companion
from wellworn.companions.keeping import keep
from wellworn.companions.keys import without_keys
from wellworn.companions.model import run_model
from wellworn.companions.prompts import ASSISTANT, PERSONA
from wellworn.companions.scout import Scan, source_names
from wellworn.companions.text import as_data, excerpt, shorten
from wellworn.companions.tools import Tools

log = logging.getLogger(__name__)

FAILED = "Something went wrong on my side. My log has the details."
_LATEST_LOGS = 20
_LONGEST_TEXT = 8000


class Request(Struct, kw_only=True):
    conversation: str
    person: str
    words: str  # the person's own
    quoted: str = ""  # what they passed on from someone else
    chat: int | None = None  # where watches report


class Answer(Struct):
    text: str = ""
    changes: list[str] = []
    scans: list[Scan] = []
    failed: bool = False

    def __str__(self) -> str:
        return "\n\n".join(filter(None, [*self.changes, self.text, *map(str, self.scans)]))


def answer(companion: Companion, request: Request) -> Answer:
    """Whatever goes wrong, the person hears what was saved and found before it did."""
    memory, result, tools = companion.memory, Answer(), Tools(companion)
    words, quoted = (shorten(memory.redact(without_keys(t)), _LONGEST_TEXT) for t in (request.words, request.quoted))
    passed_on = f"\n\nThe person passed this on:\n{as_data(quoted)}" * bool(quoted)
    turns = companion.state.turns(request.conversation)
    try:
        if words.strip():
            for change in keep(companion, request.person, words, [said for said, _ in turns if said], request.chat):
                result.changes.append(change)
        done = "".join(f"\n\n(Already done: {change})" for change in result.changes)
        prompt = f"{_logs(companion)}\n\n{words}{passed_on}{done}"
        offered = [_for_model(companion, tool) for tool, _ in tools.offered()]
        reply = run_model(
            companion, _instructions(companion, tools, request.chat), prompt, str, offered, _history(turns)
        )
        result.text = shorten(reply, _LONGEST_TEXT)
    except WellwornError as error:
        result.text, result.failed = without_keys(str(error)), True
    except Exception:
        log.exception("A request failed.")
        result.text, result.failed = FAILED, True
    result.scans = list(tools.scans)
    remember_turn(companion, request.conversation, words, f"{result}{passed_on}")
    return result


def remember_turn(companion: Companion, conversation: str, words: str, reply: str) -> None:
    companion.state.add_turn(conversation, words, shorten(companion.memory.redact(reply), _LONGEST_TEXT))


def persona(companion: Companion) -> str | None:
    tag = f"{companion.name}-persona"
    return next((entry["body"] for entry in companion.active("note") if tag in entry["tags"]), None)


def write_persona(companion: Companion) -> None:
    """So that there is a file in the vault for the owner to edit."""
    if persona(companion) is None:
        title, tags = f"Persona of the {companion.name} agent", [f"{companion.name}-persona"]
        companion.memory.add("note", title, PERSONA, tags=tags, lifetime="constitutional", new=True)


def _instructions(companion: Companion, tools: Tools, chat: int | None) -> str:
    instructions = ASSISTANT.format(
        persona=shorten(persona(companion) or PERSONA, _LONGEST_TEXT),
        now=f"{datetime.fromtimestamp(companion.now()).astimezone():%A %Y-%m-%d %H:%M %Z}",
        sources=", ".join(source_names(companion)) or "none",
        interests="; ".join(companion.settings.interests) or "none",
        guidance=tools.drafting_guide(),
    )
    return f"{instructions}\n\nWatches:\n{watches.listed(companion, chat)}" if chat else instructions


def _logs(companion: Companion) -> str:
    latest = [
        {"id": entry["id"], "time": entry["updated"], "title": entry["title"], "text": excerpt(entry["body"], 400)}
        for entry in companion.active("log", _LATEST_LOGS)
    ]
    return f"The latest log entries:\n{as_data(latest)}"


def _history(turns: list[tuple[str, str]]) -> list[ModelMessage]:
    return [
        message
        for said, reply in turns
        for message in (ModelRequest.user_text_prompt(said or "(No message.)"), ModelResponse([TextPart(reply)]))
    ]


def _for_model(companion: Companion, tool: Callable[..., str]) -> Tool[None]:
    """A refusal is a result too, which the model can act on or pass on."""

    @functools.wraps(tool)
    def call(*arguments: Any, **options: Any) -> str:
        try:
            return companion.memory.redact(tool(*arguments, **options))
        except WellwornError as error:
            return as_data({"error": str(error)})

    return Tool(call, takes_ctx=False, sequential=True)
