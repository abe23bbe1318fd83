"""Connecting a memory to every host on this machine, checking the connection, and undoing it."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from wellworn.base.errors import WellwornError
from wellworn.base.home import Home
from wellworn.hosts.arrival import check_arrival
from wellworn.hosts.claude_code import ClaudeCode
from wellworn.hosts.codex import Codex
from wellworn.hosts.finding import Finding
from wellworn.hosts.host import Host
from wellworn.hosts.launcher import Tool, launcher_path, served_tools, write_launcher
from wellworn.hosts.timer import timer_for

HOSTS = (ClaudeCode, Codex)

Report = dict[str, list[Finding]]  # by what was checked: Wellworn itself, or a host's title


def connect(home: Home) -> Report:
    """Install the plugin in each host. One that fails does not hold up the others."""
    write_launcher(home)
    report: Report = {}
    tools: list[Tool] = []
    try:
        tools = served_tools(home)
    except WellwornError as error:
        report["Wellworn"] = [_broken_launcher(error)]
    for host in (kind(home) for kind in HOSTS):
        try:
            if host.client:
                host.install()
            # Hooks that wait for the user's trust are the normal end of a set-up.
            report[host.title] = [
                replace(found, state="todo") if (found.check, found.state) == ("hooks", "fault") else found
                for found in _check_host(host, tools)
            ]
        except WellwornError as error:
            report[host.title] = [Finding("plugin", "fault", f"{error} Mend that and run `wellworn setup`.")]
    return report


def check(home: Home, log: Sequence[Mapping[str, Any]]) -> Report:
    """`log` holds the latest injections, which are looked for in the hosts' transcripts."""
    hosts = [kind(home) for kind in HOSTS]
    report: Report = {"Wellworn": []}
    tools: list[Tool] = []
    if launcher_path(home).exists() or any(host.client for host in hosts):
        try:
            tools = served_tools(home)
            report["Wellworn"].append(Finding("launcher", "ok", "The launcher and the MCP server run."))
        except WellwornError as error:
            report["Wellworn"].append(_broken_launcher(error))
    for host in hosts:
        findings = report[host.title] = list(_check_host(host, tools))
        if arrival := check_arrival(host, log):
            findings.append(arrival)
        elif host.client:
            findings.append(Finding("arrival", "note", "No injection to look for in a transcript yet."))
    return report


def disconnect(home: Home) -> Report:
    """Remove the timer, the plugins, and the launcher once none is left. The memory itself stays."""
    report: Report = {}
    if (timer := timer_for(home)).is_installed():
        report["Sweep"] = [timer.remove()]
    for host in (kind(home) for kind in HOSTS):
        try:
            if host.client:
                host.uninstall()
            finding = Finding("plugin", "ok", "The plugin is removed.") if host.client else _absent(host)
        except WellwornError as error:
            finding = Finding("plugin", "fault", f"{error} Mend that and run `wellworn uninstall`.")
        report[host.title] = [finding]

    plugins = Path(home.path("plugins"))
    if left := sorted(folder.name for folder in plugins.glob("*/")):
        advice = (
            f"Still in {plugins}: {', '.join(left)}. Run `wellworn uninstall` again with the PATH, "
            "CLAUDE_CONFIG_DIR and CODEX_HOME that `setup` had."
        )
        report["Wellworn"] = [Finding("plugin", "todo", advice)]
    else:
        shutil.rmtree(plugins, ignore_errors=True)
        launcher_path(home).unlink(missing_ok=True)
        with suppress(OSError):
            os.rmdir(launcher_path(home).parent)
    return report


def has_fault(report: Report) -> bool:
    return any(finding.state == "fault" for findings in report.values() for finding in findings)


def _check_host(host: Host, tools: Sequence[Tool]) -> Iterator[Finding]:
    if not host.client:
        yield _absent(host)
        return
    try:
        plugin = host.check_plugin()
        yield plugin
        if plugin.state == "ok":
            yield from host.check_approvals(tools)
    except WellwornError as error:
        yield Finding("plugin", "fault", f"{error} Run `wellworn setup`.")


def _absent(host: Host) -> Finding:
    return Finding("client", "note", f"Not connected, since there is no `{host.program}` on PATH.")


def _broken_launcher(error: WellwornError) -> Finding:
    return Finding("launcher", "fault", f"The launcher does not work. {error} Run `wellworn setup`.")
