"""Claude Code."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, ClassVar

from wellworn.base.errors import WellwornError
from wellworn.base.host_folders import claude_folder
from wellworn.hosts.finding import Finding
from wellworn.hosts.host import Host
from wellworn.hosts.launcher import Tool
from wellworn.hosts.plugin import NAME, PLUGIN_ID, SHARED_EVENTS

SERVER_RULE = f"mcp__plugin_{NAME}_{NAME}"


class ClaudeCode(Host):
    name = "claude-code"
    title = "Claude Code"
    program = "claude"
    find_settings = staticmethod(claude_folder)
    install_verb = "install"
    uninstall_verb = "uninstall"
    events: ClassVar[Mapping[str, str | None]] = {
        **SHARED_EVENTS,
        "PreToolUse": "Bash|Edit|MultiEdit|Write|NotebookEdit",
        "PostToolUse": "Bash",
        "PostToolUseFailure": "Bash",
    }

    def check_approvals(self, tools: Sequence[Tool]) -> Iterator[Finding]:
        path = self.settings_folder / "settings.json"
        try:
            settings = json.loads(path.read_bytes())
        except (OSError, ValueError) as error:
            raise WellwornError(f"{path} cannot be read: {error}. Run `claude doctor`.") from None
        if settings.get("disableAllHooks"):
            yield Finding("hooks", "fault", f"No hook runs. Remove `disableAllHooks` from {path}.")

        rules = settings.get("permissions", {}).get("allow", [])
        if not all(any(_allows(rule, tool["name"]) for rule in rules) for tool in tools):
            yield Finding(
                "tools",
                "todo",
                "To approve Wellworn's tools once: in Claude Code, type `/permissions`, add the rule "
                f"`{SERVER_RULE}` under Allow, and save it in User settings.",
            )
        elif tools:
            yield Finding("tools", "ok", "The tools are approved.")

    def hook_context(self, record: dict[str, Any]) -> object:
        match record:
            case {"attachment": {"type": "hook_additional_context", "content": content}}:
                return content
        return None

    def _listing(self) -> dict[str, Any] | None:
        plugins = json.loads(self._plugin("list", "--json"))
        return next((plugin for plugin in plugins if plugin["id"] == PLUGIN_ID), None)

    def _source(self, listing: dict[str, Any]) -> str:
        return str(listing.get("readFromFolder", ""))


def _allows(rule: str, tool: str) -> bool:
    return rule == SERVER_RULE or (rule.startswith(SERVER_RULE) and fnmatchcase(f"{SERVER_RULE}__{tool}", rule))
