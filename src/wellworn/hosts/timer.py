"""A user timer for the sweep, so that the day's last conversation need not wait for the next one's hooks."""

from __future__ import annotations

import json
import os
import plistlib
import sys
import zlib
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from wellworn.base.errors import WellwornError
from wellworn.base.files import write_atomically
from wellworn.base.home import Home
from wellworn.hosts.finding import Finding
from wellworn.hosts.launcher import launcher_path
from wellworn.hosts.programs import run

MINUTES = 30
# What finds the clients and their transcripts. Keys are never copied into a file.
_VARIABLES = ("PATH", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_DATA_HOME", "HF_HOME")


def timer_for(home: Home) -> Timer:
    return Launchd(home) if sys.platform == "darwin" else Systemd(home)


class Timer(ABC):
    key_command: ClassVar[str]

    def __init__(self, home: Home) -> None:
        self.name = f"wellworn-sweep-{zlib.crc32(os.fsencode(home.root)):08x}"  # each home has its own
        self.command = ["/bin/sh", str(launcher_path(home)), "sweep", "--quiet"]
        self.environment = {name: os.environ[name] for name in _VARIABLES if name in os.environ}

    @abstractmethod
    def files(self) -> dict[Path, bytes]: ...

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def stop(self) -> None: ...

    def is_installed(self) -> bool:
        return any(path.exists() for path in self.files())

    def install(self) -> Finding:
        was_installed = self.is_installed()
        try:
            for path, content in self.files().items():
                path.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(path, content, mode=0o644)
            self.start()
        except (WellwornError, OSError) as error:
            if not was_installed:
                self.remove()
            return Finding("timer", "fault", f"The timer could not be started. {error} Hooks still start the sweep.")
        return Finding("timer", "ok", f"The timer {self.name} runs the sweep every {MINUTES} minutes.")

    def remove(self) -> Finding:
        with suppress(WellwornError):  # it fails if the timer, or its manager, is not running
            self.stop()
        for path in filter(os.path.lexists, self.files()):
            path.unlink()
        return Finding("timer", "ok", "The timer is removed.")


class Systemd(Timer):
    key_command = "systemctl --user import-environment VARIABLE"

    def files(self) -> dict[Path, bytes]:
        folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd", "user")
        command = " ".join(map(_quoted, self.command)).replace("$", "$$")
        environment = " ".join(_quoted(f"{name}={value}") for name, value in self.environment.items())
        sections = {
            "service": f"[Service]\nType=oneshot\nExecStart={command}\nEnvironment={environment}",
            "timer": f"[Timer]\nOnCalendar=*:0/{MINUTES}\n\n[Install]\nWantedBy=timers.target",
        }
        return {
            folder / f"{self.name}.{kind}": f"[Unit]\nDescription=Wellworn's sweep\n\n{section}\n".encode()
            for kind, section in sections.items()
        }

    def start(self) -> None:
        run("systemctl", "--user", "daemon-reload")
        run("systemctl", "--user", "enable", "--now", f"{self.name}.timer")

    def stop(self) -> None:
        run("systemctl", "--user", "disable", "--now", f"{self.name}.timer")


class Launchd(Timer):
    key_command = "launchctl setenv VARIABLE VALUE"

    def files(self) -> dict[Path, bytes]:
        agent = {
            "Label": self.name,
            "ProgramArguments": self.command,
            "EnvironmentVariables": self.environment,
            "StartInterval": MINUTES * 60,
            "ProcessType": "Background",
        }
        return {Path.home() / "Library" / "LaunchAgents" / f"{self.name}.plist": plistlib.dumps(agent)}

    def start(self) -> None:
        with suppress(WellwornError):  # an agent that is already loaded cannot be loaded again
            self.stop()
        run("launchctl", "bootstrap", f"gui/{os.getuid()}", *map(str, self.files()))

    def stop(self) -> None:
        run("launchctl", "bootout", f"gui/{os.getuid()}/{self.name}")


def _quoted(word: str) -> str:
    """For a unit file, where `%` begins a specifier."""
    return json.dumps(word, ensure_ascii=False).replace("%", "%%")
