"""Running the language model, within a time, a number of steps and a daily cap."""

import asyncio
from collections.abc import Sequence
from typing import Any, TypeVar

import pydantic_ai
from pydantic_ai import Agent, ModelMessage, ModelResponse, Tool, UsageLimits
from pydantic_ai.exceptions import AgentRunError, UsageLimitExceeded
from pydantic_ai.models import Model
from pydantic_ai.models.wrapper import WrapperModel

from wellworn import WellwornError
from wellworn.companions.companion import Companion
from wellworn.companions.keys import without_keys
from wellworn.companions.settings import FILE
from wellworn.companions.text import excerpt

T = TypeVar("T")

SECONDS = 180
_LIMITS = UsageLimits(request_limit=8, tool_calls_limit=12)
_REPLY_TOKENS = 4096

pydantic_ai.BANNER_ENABLED = False


class _Counted(WrapperModel):
    def __init__(self, model: Model, companion: Companion) -> None:
        super().__init__(model)
        self._companion = companion

    async def request(self, *arguments: Any, **options: Any) -> ModelResponse:
        cap = self._companion.settings.daily_calls
        if not self._companion.state.take(f"model calls {self._companion.today}", 1, cap):
            raise WellwornError(f"Today's {cap} model calls are used up. To allow more, raise daily_calls in {FILE}.")
        return await super().request(*arguments, **options)


def chosen_model(companion: Companion) -> Model | None:
    return companion.memory.api_model(companion.settings.model, companion.settings.model_url or "")


def required_model(companion: Companion) -> Model:
    if model := chosen_model(companion):
        return model
    raise WellwornError(f'This needs a model that has an API. Name one in {FILE}, as in: model = "anthropic:NAME"')


def run_model(
    companion: Companion,
    instructions: str,
    prompt: str,
    reply: type[T],
    tools: Sequence[Tool[None]] = (),
    history: Sequence[ModelMessage] = (),
) -> T:
    model = _Counted(required_model(companion), companion)
    agent = Agent(model, instructions=instructions, output_type=reply, tools=tools, deps_type=type(None), retries=2)

    async def run() -> T:
        async with asyncio.timeout(SECONDS), agent:
            result = await agent.run(
                prompt, message_history=history, usage_limits=_LIMITS, model_settings={"max_tokens": _REPLY_TOKENS}
            )
        return result.output

    try:
        return asyncio.run(run())
    except TimeoutError:
        raise WellwornError(f"The model did not finish in {SECONDS} seconds. Try again.") from None
    except UsageLimitExceeded:
        raise WellwornError("That took more steps than one request may. Ask for a part of it.") from None
    except AgentRunError as error:
        raise WellwornError(f"The model failed: {excerpt(without_keys(str(error)), 300)}") from None
