"""A Slack bot that answers mentions in their thread, over Socket Mode."""

import html
import logging
import re
from collections.abc import Iterator
from contextlib import closing
from threading import Event
from typing import Any

from slack_bolt import App
from slack_bolt.adapter.socket_mode import SocketModeHandler
from slack_bolt.error import BoltError
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.http_retry.builtin_handlers import RateLimitErrorRetryHandler

from wellworn import WellwornError
from wellworn.companions.assistant import Answer, Request, answer
from wellworn.companions.companion import Companion
from wellworn.companions.keys import key, without_keys
from wellworn.companions.model import required_model
from wellworn.companions.text import excerpt, pieces

log = logging.getLogger(__name__)
# Bolt finds the token in the environment too, and warns that it has been given two.
logging.getLogger("slack_bolt.App").addFilter(lambda record: "`token` will be unused" not in record.getMessage())

Block = dict[str, Any]

# Slack takes 3,000 characters in a section, and has refused about 13,000 in a message.
_SECTION, _MESSAGE, _BLOCKS = 3000, 10_000, 50
# A model that has read strangers' text could hide what it knows in a link, so only these sites' are live.
_KNOWN_LINK = re.compile(r"https://(?:x\.com|www\.reddit\.com|typefully\.com|etherscan\.io)/[\w/?=-]*", re.ASCII)


def serve(companion: Companion, stopping: Event) -> None:
    required_model(companion)
    app_token = key("SLACK_APP_TOKEN")
    client = WebClient(key("SLACK_BOT_TOKEN"), base_url=companion.settings.slack.url.rstrip("/") + "/")
    client.retry_handlers.append(RateLimitErrorRetryHandler(max_retry_count=3))
    try:
        app = App(client=client, request_verification_enabled=False)  # a socket's events carry no signature
        app.event("app_mention")(lambda body, context: _on_mention(companion, client, body, context.bot_user_id))
        with closing(SocketModeHandler(app, app_token)) as socket:
            socket.connect()  # type: ignore[no-untyped-call]
            log.info("Answering mentions in Slack.")
            stopping.wait()
    except (BoltError, SlackClientError, OSError) as error:
        cause = excerpt(without_keys(str(error)), 300)
        raise WellwornError(f"Could not connect to Slack: {cause} Check SLACK_BOT_TOKEN and SLACK_APP_TOKEN.") from None


def _on_mention(companion: Companion, client: WebClient, body: dict[str, Any], bot: str) -> None:
    event = body["event"]
    if not _is_teammate(companion, body) or not companion.state.once(f"slack event {body['event_id']}"):
        return
    channel, thread = event["channel"], event.get("thread_ts", event["ts"])
    words, quoted = _parted(html.unescape(event.get("text", "").replace(f"<@{bot}>", "")))
    request = Request(conversation=f"slack {channel} {thread}", person=event["user"], words=words, quoted=quoted)
    result = answer(companion, request)
    try:
        for blocks in _messages(result):
            client.chat_postMessage(
                channel=channel,
                thread_ts=thread,
                text=_escaped(excerpt(str(result), 200)),
                blocks=blocks,
                parse="none",
                unfurl_links=False,
                unfurl_media=False,
            )
    except SlackApiError as error:
        log.error("Slack refused a reply in %s: %s.", channel, error.response.get("error"))


def _is_teammate(companion: Companion, body: dict[str, Any]) -> bool:
    """Bots relay strangers' text, and a shared channel has people from other workspaces."""
    event, allowed = body["event"], companion.settings.slack.users
    if event.get("bot_id") or not event.get("user"):
        return False
    if allowed:
        return event["user"] in allowed
    return event.get("user_team", event.get("team")) in (None, body.get("team_id"))


def _parted(text: str) -> tuple[str, str]:
    """A message's own words, and what it has in block quotes and code blocks."""
    parts = re.split(r"(```(?s:.*?)```|^>>>(?s:.*)|^>.*)", text.strip(), flags=re.MULTILINE)
    return "".join(parts[::2]).strip(), "\n".join(parts[1::2])


def _messages(result: Answer) -> Iterator[list[Block]]:
    message: list[Block] = []
    for block in _blocks(result):
        if len(message) == _BLOCKS or len(str([*message, block])) > _MESSAGE:
            yield message
            message = []
        message.append(block)
    if message:
        yield message


def _blocks(result: Answer) -> Iterator[Block]:
    for piece in pieces("\n\n".join([*result.changes, result.text]), _SECTION, lambda text: len(_linked(text))):
        yield _markup(_linked(piece))
    for scan in result.scans:
        for finding in scan.findings:
            yield _markup(f"*<{_escaped(finding.url)}|{_escaped(f'{finding.author} in {finding.source}')}>*")
            yield {"type": "section", "text": _plain(f"{finding.excerpt}\n{finding.reason}")}
        for remark in (*scan.problems, scan.summary):
            yield {"type": "context", "elements": [_plain(excerpt(remark, 500))]}


def _markup(text: str) -> Block:
    # Without `verbatim`, Slack would make a ping of a bare @channel.
    return {"type": "section", "text": {"type": "mrkdwn", "text": text, "verbatim": True}}


def _plain(text: str) -> Block:
    return {"type": "plain_text", "text": _escaped(text)}


def _linked(text: str) -> str:
    return _KNOWN_LINK.sub(r"<\g<0>>", _escaped(text))


def _escaped(text: str) -> str:
    return html.escape(text, quote=False)
