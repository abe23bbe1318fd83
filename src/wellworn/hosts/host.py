"""What the hosts have in common. Their settings are changed only by their own commands."""

from __future__ import annotations

import os
import shutil
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from wellworn.base.errors import WellwornError
from wellworn.base.files import write_atomically
from wellworn.base.home import Home
from wellworn.hosts import programs
from wellworn.hosts.finding import Finding
from wellworn.hosts.launcher import Tool, launcher_path
from wellworn.hosts.plugin import NAME, PLUGIN_ID, plugin_files


class Host(ABC):
    name: ClassVar[str]
    title: ClassVar[str]
    program: ClassVar[str]
    find_settings: ClassVar[Callable[[], str]]
    install_verb: ClassVar[str]
    uninstall_verb: ClassVar[str]
    events: ClassVar[Mapping[str, str | None]]
    server_options: ClassVar[Mapping[str, object]] = {}

    def __init__(self, home: Home) -> None:
        self.home = home
        self.client = shutil.which(self.program)
        usual = Path.home() / f".{self.program}"
        self.settings_folder = Path(type(self).find_settings())
        # Each profile of a host has its own copy, so that uninstalling from one leaves the others working.
        profile = f"-{zlib.crc32(bytes(self.settings_folder)):08x}" if self.settings_folder != usual else ""
        self.marketplace = Path(home.path("plugins", self.name + profile))

    def files(self) -> dict[str, str]:
        return plugin_files(self.name, launcher_path(self.home), self.events, self.server_options)

    def install(self) -> None:
        for path, text in self._outdated_files().items():
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, text)
        try:
            self._plugin("marketplace", "add", str(self.marketplace))
        except WellwornError:  # Codex refuses while the name stands for another home's folder
            with suppress(WellwornError):
                self._plugin("marketplace", "remove", NAME)
            self._plugin("marketplace", "add", str(self.marketplace))
        self._plugin(self.install_verb, PLUGIN_ID)

    def uninstall(self) -> None:
        # Either step fails when there is nothing to remove, so it is the outcome that is checked.
        for step in (self.uninstall_verb, PLUGIN_ID), ("marketplace", "remove", NAME):
            try:
                self._plugin(*step)
            except WellwornError:
                if self._listing():
                    raise
        if self.marketplace.exists():
            shutil.rmtree(self.marketplace)

    def check_plugin(self) -> Finding:
        listing = self._listing()
        if not listing:
            fault = "The plugin is not installed."
        elif not listing["enabled"]:
            fault = "The plugin is switched off."
        elif self._outdated_files():
            fault = f"The plugin's files in {self.marketplace} are missing or changed."
        elif os.path.realpath(self._source(listing)) != os.path.realpath(self.marketplace / "plugin"):
            fault = "The plugin belongs to another Wellworn home."
        else:
            return Finding("plugin", "ok", "The plugin is installed.")
        return Finding("plugin", "fault", f"{fault} Run `wellworn setup`.")

    @abstractmethod
    def check_approvals(self, tools: Sequence[Tool]) -> Iterator[Finding]:
        """Whether the user lets the hooks run and these tools be called, and if not, how they can."""

    @abstractmethod
    def hook_context(self, record: dict[str, Any]) -> object:
        """The part of a transcript record that a hook gave to the model, if any."""

    @abstractmethod
    def _listing(self) -> dict[str, Any] | None:
        """Our entry in the host's list of installed plugins."""

    @abstractmethod
    def _source(self, listing: dict[str, Any]) -> str:
        """The folder that the listed plugin comes from."""

    def _plugin(self, *arguments: str) -> str:
        return programs.run(self.program, "plugin", *arguments)

    def _outdated_files(self) -> dict[Path, bytes]:
        wanted = {self.marketplace / path: text.encode() for path, text in self.files().items()}
        return {path: text for path, text in wanted.items() if not path.exists() or path.read_bytes() != text}
