"""The tools. Every word here is in an agent's context all day, so there are few."""

import functools
import re
from collections.abc import Callable
from typing import Any, ParamSpec

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import Tool, ToolAnnotations

from wellworn.base.errors import WellwornError
from wellworn.memory import Memory
from wellworn.recall import reading, wording

P = ParamSpec("P")

INSTRUCTIONS = (
    "The user's long-term memory of past conversations and decisions, in every project. Recall before solving "
    "something that may have come up before. Remember decisions, corrections and hard-won know-how."
)
READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
# Every write is a commit in the vault, so none destroys anything.
WRITES = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)


class Server(MCPServer):
    # From then on, what the agent writes may be a stranger's doing, and waits for the user.
    has_read_strangers = False

    async def list_tools(self) -> list[Tool]:
        """Without the titles and empty defaults that would make up half of each schema."""
        tools = await super().list_tools()
        for tool in tools:
            properties = {
                name: {key: value for key, value in schema.items() if key != "title" and value not in ("", [], None)}
                for name, schema in tool.input_schema.get("properties", {}).items()
            }
            tool.input_schema = {key: value for key, value in tool.input_schema.items() if key != "title"}
            tool.input_schema["properties"] = properties
        return tools

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        """The SDK would drop an unknown argument and report success, as for a rule saved without its project."""
        for known in (tool.input_schema["properties"] for tool in await self.list_tools() if tool.name == name):
            if unknown := _given(arguments).keys() - known.keys():
                raise ToolError(
                    f"{name} takes no {', '.join(sorted(unknown))}. It takes: {', '.join(known) or 'nothing'}."
                )
            arguments = {
                key: _as_meant(value, known[key])
                for key, value in arguments.items()
                if key in known and value is not None
            }
        return await super().call_tool(name, arguments, context)

    def offer_outside(self, function: Callable[P, str], only_reads: bool) -> None:
        """Register a tool that reaches another service."""

        @self.offer(ToolAnnotations(read_only_hint=only_reads, destructive_hint=False, open_world_hint=True))
        @functools.wraps(function)
        def tool(*arguments: P.args, **options: P.kwargs) -> str:
            self.has_read_strangers = True
            return function(*arguments, **options)

    def offer(self, annotations: ToolAnnotations) -> Callable[[Callable[P, str]], None]:
        """Register a tool whose refusals reach the model as errors."""

        def register(function: Callable[P, str]) -> None:
            @functools.wraps(function)
            def tool(*arguments: P.args, **options: P.kwargs) -> str:
                try:
                    return function(*arguments, **options)
                except (WellwornError, OSError) as error:
                    raise ToolError(_in_tool_terms(str(error))) from None

            description = " ".join((function.__doc__ or "").split())
            self.add_tool(tool, description=description, annotations=annotations, structured_output=False)

        return register


def build_server(memory: Callable[[], Memory], **settings: Any) -> Server:
    """`memory` gives the caller's view; `settings` are those of the SDK's server."""
    server = Server("wellworn", instructions=INSTRUCTIONS, log_level="WARNING", **settings)

    @server.offer(READS)
    def recall(
        query: str, project: str = "", type: str = "", kind: str = "", file: str = "", since: str = "", limit: int = 6
    ) -> str:
        """Search past conversations, notes and docs in all projects. Gives short hits; `read` opens one.
        type: an entry type. kind=command: commands that worked. file: why a file was changed. since: 30d."""
        filters = {"project": project, "type": type, "kind": kind, "file": file, "since": since}
        return reading.listing(memory().search(query, min(max(limit, 1), 30), **_given(filters)), query)

    @server.offer(READS)
    def read(id: str, offset: int = 0) -> str:
        """Open an id: an entry whole, a message with the turns around it, or a session a page at a time."""
        return reading.page(memory().show(id, offset=max(offset, 0), limit=reading.PAGE_MESSAGES), max(offset, 0))

    @server.offer(WRITES)
    def remember(
        type: str, title: str, body: str = "", why: str = "", tags: list[str] = [], cues: list[str] = [],
        projects: list[str] = [], rejected: list[str] = [], evidence: list[str] = [], supersedes: str = "",
        guard: list[str] = [], paths: list[str] = [], figures: list[str] = [], certainty: str = "",
        confidence: float = -1, due: str = "", private: bool = False, new: bool = False,
    ) -> str:  # fmt: skip
        """Save an entry; read `guide` first. type: note, post, decision (needs why), rule, failure (why = root
        cause, body = prevention), profile, voice, log, timeline, hypothesis, prediction (needs confidence 0-1),
        reflection. Title the topic, not the incident. cues: other wordings of the need. No projects = everywhere.
        guard: globs of commands or paths to stop once. new: it differs from the close notes shown."""
        properties = _given(
            {"why": why, "tags": tags, "cues": cues, "projects": projects, "rejected": rejected, "evidence": evidence}
            | {"supersedes": supersedes, "guard": guard, "paths": paths, "certainty": certainty, "due": due}
            | {"confidence": None if confidence == -1 else confidence}
        )
        properties |= {"status": "proposed"} if server.has_read_strangers else {}
        entry = memory().add(type.lower(), title, body, private=private, new=new, figures=figures, **properties)
        return f"Saved {entry['type']} {entry['id']}." + " It waits for the user to accept it." * bool(entry["status"])

    @server.offer(WRITES)
    def revise(
        id: str, why: str, body: str = "", version: str = "", cues: list[str] = [], allow_removal: bool = False
    ) -> str:
        """Correct an entry: give the whole new body, and the version from `read`. Dropping material is refused
        without allow_removal. To reverse a decision, `remember` a new one that supersedes it."""
        if server.has_read_strangers:
            raise ToolError("Entries cannot be revised after reading outside text. Ask the user to do it.")
        changes = _given({"body": body, "version": version, "cues": cues})
        entry = memory().revise(id, why=why, allow_removal=allow_removal, **changes)
        return f"Revised {entry['id']}, now version {entry['version']}."

    @server.offer(READS)
    def brief(project: str = "") -> str:
        """Rules, profile, recent decisions and where work left off, for this project or another."""
        return memory().brief(project or None)[0] or "There is nothing to say about this project yet."

    @server.offer(WRITES)
    def resolve(id: str, came_true: bool, lesson: str = "") -> str:
        """Record how a prediction turned out."""
        return f"Resolved {memory().resolve(id, came_true, lesson)['id']}."

    @server.offer(READS)
    def guide() -> str:
        """What is worth remembering, and how to write it."""
        return memory().guide()

    return server


def _given(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value not in ("", [], None)}


def _as_meant(value: Any, schema: dict[str, Any]) -> Any:
    """One text for a list is its only item. A list written as JSON is the SDK's to read."""
    is_lone = schema.get("type") == "array" and isinstance(value, str) and (value[:1], value[-1:]) != ("[", "]")
    return [value] * bool(value) if is_lone else value


def _in_tool_terms(message: str) -> str:
    flags = r"(?<![\w-])--(allow-removal|new|why|title|confidence|supersedes|private|type)\b"
    message = re.sub(flags, lambda flag: flag[1].replace("-", "_"), message)
    for command, tool in (("show", "read"), ("search", "recall"), ("add", "remember")):
        message = message.replace(f"wellworn {command}", tool)
    return wording.defuse(message)
