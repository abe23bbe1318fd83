"""The user's own `claude` or `codex` as a model: their login, but no tools, hooks, project or transcript."""

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from wellworn.models.request import Answer, BadReplyError, ModelError, Request, Usage

# Leads the client's process group, and kills it when its input closes: when we are done, or have died.
_MINDER = ("/bin/sh", "-c", "read _; kill -s KILL 0")
_ENVIRONMENT = {
    "WELLWORN_IN_MODEL_CALL": "1",
    "CLAUDECODE": "",  # the sweep inherits it from a hook, and it marks a client as nested in another
    # Otherwise `@path` in the material would make Claude Code send that file along, unredacted.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    "CLAUDE_CODE_MAX_RETRIES": "1",
    # Codex leaves some tool calls out of its events, but none out of this log.
    "RUST_LOG": "error,codex_otel.trace_safe=info",
}
_CODEX_FEATURES_OFF = (
    "hooks plugins apps memories shell_tool unified_exec code_mode_host goals view_image sleep_tool "
    "image_generation browser_use computer_use"
)
# As settings and not `--disable`, which fails on a feature that the installed version lacks.
_CODEX_SETTINGS = (
    *(f"features.{feature}=false" for feature in _CODEX_FEATURES_OFF.split()),
    "agents.enabled=false",
    "skills.include_instructions=false",
    "project_doc_max_bytes=0",
    'web_search="disabled"',
    'approval_policy="never"',
    "notify=[]",
)
_CODEX_ITEMS_WITHOUT_TOOLS = ("agent_message", "reasoning", "error")
_CODEX_TOOL_LOGGED = re.compile(r"codex\.tool_result|codex_core::tools::")


class _ClaudeResult(msgspec.Struct):
    is_error: bool
    result: str = ""
    structured_output: Any = None
    usage: Usage = msgspec.field(default_factory=Usage)


class _CodexDetail(msgspec.Struct):
    type: str = ""
    text: str = ""
    message: str = ""


class _CodexEvent(msgspec.Struct):
    type: str
    item: _CodexDetail | None = None
    error: _CodexDetail | None = None
    usage: Usage | None = None


def ask_claude(request: Request, model: str) -> Answer:
    command = ["claude", "-p", "--safe-mode", "--tools", "", "--no-session-persistence", "--output-format=json"]
    command += [f"--system-prompt={request.instructions}", f"--json-schema={json.dumps(request.schema)}"]
    with tempfile.TemporaryDirectory(prefix="wellworn-") as folder:
        done = _run([*command, *_choosing(model)], folder, request)
    results = _lines(done.stdout, _ClaudeResult)
    if not results or results[-1].is_error:
        raise _failure("claude", results[-1].result if results else done.stderr)
    last = results[-1]
    return Answer(last.result if last.structured_output is None else json.dumps(last.structured_output), last.usage)


def ask_codex(request: Request, model: str) -> Answer:
    with tempfile.TemporaryDirectory(prefix="wellworn-") as folder:
        instructions, schema, empty = (Path(folder, name) for name in ("instructions.md", "schema.json", "empty"))
        instructions.write_text(request.instructions, encoding="utf-8")
        schema.write_bytes(msgspec.json.encode(request.schema))
        empty.mkdir()
        settings = [f"--config={setting}" for setting in _CODEX_SETTINGS]
        servers = _run(["codex", *settings, "mcp", "list", "--json"], empty, request)
        command = ["codex", "exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox=read-only", *settings]
        command += [f"--config={_without(servers)}", f"--config=model_instructions_file={_toml(str(instructions))}"]
        done = _run([*command, f"--output-schema={schema}", *_choosing(model), "-"], empty, request)

    events = _lines(done.stdout, _CodexEvent)
    if done.returncode or not events or not events[-1].usage:
        raise _failure("codex", events[-1].error.message if events and events[-1].error else done.stderr)
    items = [event.item for event in events if event.item]
    if _CODEX_TOOL_LOGGED.search(done.stderr) or any(item.type not in _CODEX_ITEMS_WITHOUT_TOOLS for item in items):
        raise BadReplyError("it used a tool, so its reply was discarded")
    said = [item.text for item in items if item.type == "agent_message"]
    return Answer(said[-1] if said else "", events[-1].usage)


def _choosing(model: str) -> list[str]:
    return [f"--model={model}"] if model else []


def _without(listing: subprocess.CompletedProcess[str]) -> str:
    """Codex has no switch for all MCP servers, so each is turned off by name."""
    try:
        names = [server["name"] for server in json.loads(listing.stdout)]
    except ValueError:
        raise _failure("codex", listing.stderr) from None
    return "mcp_servers={" + ",".join(f"{_toml(name)}={{enabled=false}}" for name in names) + "}"


def _toml(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _lines(output: str, shape: type[Any]) -> list[Any]:
    """The lines that have this shape. Wrappers and updaters print others."""
    found = []
    for line in output.split("\n"):
        with suppress(msgspec.DecodeError):
            found.append(msgspec.json.decode(line, type=shape))
    return found


def _failure(program: str, cause: str) -> ModelError:
    ending = " ".join(cause.strip().splitlines()[-3:]).rstrip(".")
    return ModelError(f"{ending or 'it gave no reason'}. Check that `{program}` works and is logged in")


def _run(command: Sequence[str], folder: str | Path, request: Request) -> subprocess.CompletedProcess[str]:
    try:
        with subprocess.Popen(_MINDER, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, process_group=0) as minder:
            return subprocess.run(
                command,
                input=request.material,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                cwd=folder,
                env={**os.environ, **_ENVIRONMENT},
                timeout=request.seconds,
                process_group=minder.pid,
            )
    except subprocess.TimeoutExpired:
        raise request.overdue() from None
    except OSError as error:
        raise ModelError(f"`{command[0]}` could not be run ({error.strerror}). Check that it is on PATH") from None
