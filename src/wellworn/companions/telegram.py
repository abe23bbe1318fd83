"""The always-on agent: it answers its owner in Telegram, and wakes now and then to look for news."""

import asyncio
import logging
from collections.abc import Iterable, Sequence
from threading import Event

from telegram import Bot, LinkPreviewOptions, Message
from telegram.error import BadRequest, Conflict, Forbidden, InvalidToken, RetryAfter, TelegramError

from wellworn import WellwornError
from wellworn.companions import watches
from wellworn.companions.assistant import FAILED, Request, answer, remember_turn, write_persona
from wellworn.companions.companion import Companion
from wellworn.companions.keys import key, without_keys
from wellworn.companions.model import required_model
from wellworn.companions.settings import FILE
from wellworn.companions.text import pieces

log = logging.getLogger(__name__)

PAUSE = 5.0
_POLL_SECONDS = 25
_LONGEST_MESSAGE = 4096
_TRIES = 2
_QUOTING = ("blockquote", "expandable_blockquote", "pre")
# Telegram would fetch a link to preview it, and so deliver whatever a misled model had put in it.
_NO_PREVIEW = LinkPreviewOptions(is_disabled=True)


def serve(companion: Companion, stopping: Event) -> None:
    settings = companion.settings.telegram
    if not settings.users:
        raise WellwornError(f"Nobody may talk to the bot. Put your numeric Telegram id in telegram.users in {FILE}.")
    required_model(companion)
    bot = Bot(key("TELEGRAM_BOT_TOKEN"), base_url=settings.url.rstrip("/") + "/bot")
    write_persona(companion)
    try:
        asyncio.run(Agent(companion, bot).run(stopping))
    except InvalidToken:
        raise WellwornError("Telegram refused the token. Check TELEGRAM_BOT_TOKEN.") from None
    except Conflict:
        raise WellwornError(
            "Another program takes this bot's messages. Stop it, or delete the bot's webhook."
        ) from None
    except TelegramError as error:
        raise WellwornError(f"Could not connect to Telegram: {without_keys(error.message)}") from None


class Agent:
    """Whatever it has to say goes through an outbox on disk, so that neither a restart nor an outage loses it."""

    def __init__(self, companion: Companion, bot: Bot) -> None:
        self._companion, self._state, self._bot = companion, companion.state, bot
        self._settings = companion.settings.telegram
        self._offset: int | None = None

    async def run(self, stopping: Event) -> None:
        async with self._bot:
            log.info("Answering direct messages in Telegram.")
            while not stopping.is_set():
                try:
                    await asyncio.to_thread(self._wake)
                    await self._send()
                    await self._receive()
                except (InvalidToken, Conflict):
                    raise
                except RetryAfter as error:
                    wait = error.retry_after
                    await asyncio.sleep(wait if isinstance(wait, int) else wait.total_seconds())
                except TelegramError as error:
                    log.warning("Telegram is out of reach: %s", without_keys(error.message))
                    await asyncio.sleep(PAUSE)

    async def _receive(self) -> None:
        updates = await self._bot.get_updates(self._offset, timeout=_POLL_SECONDS, allowed_updates=["message"])
        # That call confirmed the old offset. It is not kept, because ids start afresh after a quiet week.
        self._offset = None
        for update in updates:
            if update.message and self._is_allowed(update.message):
                await asyncio.to_thread(self._handle, update.message)
            self._offset = update.update_id + 1
            await self._send()

    def _is_allowed(self, message: Message) -> bool:
        sender = message.from_user.id if message.from_user else None
        if sender not in self._settings.users and self._state.once(f"telegram stranger {sender}"):
            log.info("Ignoring the Telegram id %s, which is not in telegram.users.", sender)
        return sender in self._settings.users and message.chat.type == "private"

    def _handle(self, message: Message) -> None:
        chat, text = message.chat.id, message.text or message.caption
        answered = f"answered by {self._bot.id} in {chat}"
        name = f"{answered} {message.id}"
        if str(message.id) in self._state.marked(answered):
            return
        if not text:
            reply = "I can read only text."
        elif not self._state.take(f"tries at {name}", 1, _TRIES):
            reply = FAILED  # it may be what has been bringing the process down
        else:
            words, quoted = _parted(message, text)
            request = Request(conversation=f"telegram {chat}", person=str(chat), words=words, quoted=quoted, chat=chat)
            reply = str(answer(self._companion, request))
        self._queue(chat, reply, name)

    def _wake(self) -> None:
        """Once in each period, however often the process starts."""
        if not self._state.once(f"wake {self._companion.now() // (60 * self._settings.wake_minutes)}"):
            return
        try:
            for chat in self._settings.users:
                self._tell([chat], watches.news(self._companion, chat))
            self._tell(self._settings.users, watches.prediction_news(self._companion))
        except Exception:
            log.exception("Looking for news failed.")

    def _tell(self, chats: Sequence[int], news: Iterable[str]) -> None:
        for item in news:
            for chat in chats:
                self._queue(chat, item)
                remember_turn(self._companion, f"telegram {chat}", "", item)

    def _queue(self, chat: int, text: str, answers: str = "") -> None:
        parts = pieces(text, _LONGEST_MESSAGE, lambda part: len(part.encode("utf-16-le", "replace")) // 2)
        self._state.queue(chat, parts, answers)

    async def _send(self) -> None:
        for no, chat, text in self._state.run("SELECT no, chat, text FROM outbox ORDER BY no"):
            try:
                if chat in self._settings.users:
                    await self._bot.send_message(chat, text, link_preview_options=_NO_PREVIEW)
            except (BadRequest, Forbidden) as error:
                log.error("Telegram will not take a message for %s: %s", chat, error.message)
            self._state.run("DELETE FROM outbox WHERE no = ?", no)


def _parted(message: Message, text: str) -> tuple[str, str]:
    """A message's own words, and what it forwards or has in quotes and code blocks."""
    if message.forward_origin or message.via_bot:
        return "", text
    marked = message.parse_entities() | message.parse_caption_entities()
    quotes = [part for entity, part in marked.items() if entity.type in _QUOTING]
    for quote in quotes:
        text = text.replace(quote, "")
    return text.strip(), "\n".join(quotes)
