"""Codex."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from wellworn.base.host_folders import codex_folder
from wellworn.hosts.finding import Finding
from wellworn.hosts.host import Host
from wellworn.hosts.launcher import Tool
from wellworn.hosts.plugin import NAME, PLUGIN_ID, SHARED_EVENTS
from wellworn.hosts.programs import CLIENT_INFO, NO_PROJECT, converse


class Codex(Host):
    name = "codex"
    title = "Codex"
    program = "codex"
    find_settings = staticmethod(codex_folder)
    install_verb = "add"
    uninstall_verb = "remove"
    events: ClassVar[Mapping[str, str | None]] = {
        **SHARED_EVENTS,
        "PreToolUse": "Bash|apply_patch",
        "PostToolUse": "Bash",
    }
    # Codex starts a server with almost no environment, unless it names what it needs.
    server_options: ClassVar[Mapping[str, object]] = {
        "env_vars": [
            *("WELLWORN_AGENT", "WELLWORN_BACKGROUND", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "TZ"),
            *("HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_ENDPOINT", "XDG_CACHE_HOME"),
            *("HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_FILE", "SSH_AUTH_SOCK"),
        ]
    }

    def check_approvals(self, tools: Sequence[Tool]) -> Iterator[Finding]:
        results = converse(
            [self.program, "app-server"],
            ("initialize", {"clientInfo": CLIENT_INFO}),
            ("hooks/list", {"cwds": [NO_PROJECT]}),
            ("config/read", {}),
        )
        hooks = results["hooks/list"]["data"][0]["hooks"]
        yield self._check_hooks([hook for hook in hooks if hook.get("pluginId") == PLUGIN_ID])

        plugin = results["config/read"]["config"].get("plugins", {}).get(PLUGIN_ID, {})
        server = plugin.get("mcp_servers", {}).get(NAME, {})
        if asking := [f"`{tool['name']}`" for tool in tools if _asks(tool, server)]:
            advice = f'Codex asks before {", ".join(asking)}. Choose "Always allow" the first time.'
            yield Finding("tools", "todo", advice)
        elif tools:
            yield Finding("tools", "ok", "The tools run without asking.")

    def hook_context(self, record: dict[str, Any]) -> object:
        match record:
            case {"type": "response_item", "payload": {"role": "developer", "content": content}}:
                return content
        return None

    def _check_hooks(self, hooks: Sequence[dict[str, Any]]) -> Finding:
        if len(hooks) < len(self.events):
            fault = "Codex does not load the hooks. Run `codex features enable hooks`, then `wellworn setup`."
        elif any(hook["trustStatus"] != "trusted" for hook in hooks):
            fault = (
                "The hooks are untrusted, so Codex skips them. "
                'Start `codex` and trust them when it says "Hooks need review".'
            )
        elif not all(hook["enabled"] for hook in hooks):
            fault = "Some of the hooks are switched off. In Codex, type `/hooks` and switch them on."
        else:
            return Finding("hooks", "ok", "The hooks are trusted.")
        return Finding("hooks", "fault", fault)

    def _listing(self) -> dict[str, Any] | None:
        plugins = json.loads(self._plugin("list", "--json", "--marketplace", NAME))["installed"]
        return next((plugin for plugin in plugins if plugin["pluginId"] == PLUGIN_ID), None)

    def _source(self, listing: dict[str, Any]) -> str:
        return str(listing["source"].get("path", ""))


def _asks(tool: Tool, server: dict[str, Any]) -> bool:
    own_mode = server.get("tools", {}).get(tool["name"], {}).get("approval_mode")
    mode = own_mode or server.get("default_tools_approval_mode") or "auto"
    hints = tool.get("annotations", {})
    if mode == "auto":
        contained = hints.get("destructiveHint") is False and hints.get("openWorldHint") is False
        return not (hints.get("readOnlyHint") or contained)
    return bool(mode != "approve")
