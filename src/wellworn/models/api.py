"""Any provider's API, or a local server, through pydantic-ai. Imported only when one is chosen."""

import asyncio
import os

from wellworn.models.request import Answer, BadReplyError, ModelError, PassingError, Request, Usage

try:
    from pydantic_ai import ModelRequest, ToolDefinition
    from pydantic_ai.direct import model_request
    from pydantic_ai.exceptions import AgentRunError, ModelAPIError, ModelHTTPError, UserError
    from pydantic_ai.models import Model, ModelRequestParameters, infer_model
except ImportError:
    raise ModelError("A model's API needs the `models` extra. Run: uv tool install 'wellworn[models]'") from None

os.environ.setdefault("PYDANTIC_AI_NO_BANNER", "1")
_PASSING_STATUSES = (408, 429, *range(500, 600))


def connect(name: str, url: str) -> Model:
    """Also for callers with a tool loop of their own, who must redact and count what they send."""
    provider, _, model = name.partition(":")
    try:
        if provider == "openai" and url:
            from pydantic_ai.models.openai import OpenAIChatModel
            from pydantic_ai.providers.openai import OpenAIProvider

            # Chat completions is the dialect that other makers' servers speak.
            return OpenAIChatModel(model, provider=OpenAIProvider(base_url=url))
        return infer_model(name)
    except (UserError, ImportError, ValueError) as error:
        raise ModelError(str(error)) from None


def ask_api(request: Request, name: str, url: str) -> Answer:
    model = connect(name, url)
    if client := getattr(model, "client", None):
        client.max_retries = 0  # its own retries would pass the ledger by
    try:
        return asyncio.run(_ask(model, request))
    except TimeoutError:
        raise request.overdue() from None
    except ModelHTTPError as error:
        kind = PassingError if error.status_code in _PASSING_STATUSES else ModelError
        raise kind(f"HTTP {error.status_code}: {error.body}. Check the model's name and key") from None
    except ModelAPIError as error:
        raise PassingError(f"{error.message.rstrip('.')}. Check that {url or 'the service'} is up") from None
    except (AgentRunError, ValueError) as error:
        raise BadReplyError(str(error)) from None


async def _ask(model: Model, request: Request) -> Answer:
    form = ToolDefinition(
        name="final_result", description="Give the reply.", parameters_json_schema=request.schema, kind="output"
    )
    async with asyncio.timeout(request.seconds), model:
        response = await model_request(
            model,
            [ModelRequest.user_text_prompt(request.material, instructions=request.instructions)],
            model_request_parameters=ModelRequestParameters(
                output_mode="tool", output_tools=[form], allow_text_output=False
            ),
        )
    text = response.tool_calls[0].args_as_json_str() if response.tool_calls else response.text or ""
    return Answer(text, Usage(response.usage.input_tokens, response.usage.output_tokens))
