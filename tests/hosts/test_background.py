"""`setup`'s offer of a model and a timer. The service managers are stand-ins that record what they are asked."""

import os
import plistlib
import shlex
import shutil
import subprocess
from contextlib import closing

import pytest
from driving import run, write
from rig.terminal import Terminal

from wellworn.base.home import Home
from wellworn.hosts import wiring
from wellworn.hosts.launcher import write_launcher
from wellworn.hosts.timer import Launchd, Systemd


def stand_in(folder, name, script):
    write(folder / name, f"#!/bin/sh\n{script}\n").chmod(0o700)


@pytest.fixture
def programs(user_home, tmp_path, monkeypatch):
    """Nothing else is on PATH, so that no real manager or client can be reached."""
    folder = tmp_path / "bin"
    for manager in ("systemctl", "launchctl"):
        stand_in(folder, manager, 'echo "$@" >> "$HOME/asked"')
    for name in ("wellworn", "git"):
        (folder / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setattr(wiring, "served_tools", lambda home: [])  # starting the server is slow, and tested elsewhere
    return folder


def units(user_home):
    return sorted(user_home.glob(".config/systemd/user/*"))


def test_away_from_a_terminal_nothing_is_chosen(programs, user_home):
    assert "wellworn config model" in run("setup").stdout
    assert not Home().config.model and not units(user_home) and not (user_home / "asked").exists()


def test_a_model_can_be_named(programs, user_home):
    assert "is not a model" in run("setup", "--model", "haiku", code=1).stderr
    assert not (user_home / ".wellworn/bin").exists()
    run("setup", "--model", "Claude:haiku")
    assert Home().config.model == "claude:haiku"


@pytest.mark.parametrize("removal", [["uninstall"], ["setup", "--no-timer"]])
def test_the_timer_comes_and_goes(programs, user_home, monkeypatch, removal):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key")
    assert "import-environment" in run("setup", "--model", "openai:small", "--timer").stdout
    run("setup")
    service, timer = units(user_home)
    assert "OnCalendar=*:0/30" in timer.read_text() and "dummy-key" not in service.read_text()
    run(*removal)
    asked = (user_home / "asked").read_text().splitlines()
    assert asked == ["--user daemon-reload", f"--user enable --now {timer.name}", f"--user disable --now {timer.name}"]
    assert not units(user_home)


def test_a_timer_that_cannot_start_leaves_nothing(user_home, programs):
    stand_in(programs, "systemctl", "echo 'Failed to connect to bus' >&2; exit 1")
    assert "Failed to connect to bus" in run("setup", "--timer", code=1).stdout
    assert not units(user_home)


def test_a_unit_quotes_its_paths():
    service = next(iter(Systemd(Home('/data/100% "my" $memory')).files().values())).decode()
    command = service.partition("ExecStart=")[2].partition("\n")[0]
    assert shlex.split(command) == ["/bin/sh", '/data/100%% "my" $$memory/bin/wellworn', "sweep", "--quiet"]


def test_a_launchd_agent_runs_the_sweep(programs, user_home, home):
    write_launcher(home)
    assert Launchd(home).install().state == "ok"
    (file,) = user_home.glob("Library/LaunchAgents/*.plist")
    assert f"bootstrap gui/{os.getuid()} {file}" in (user_home / "asked").read_text()
    subprocess.run(plistlib.loads(file.read_bytes())["ProgramArguments"], check=True)
    assert os.path.exists(home.path("locks", "sweep"))
    Launchd(home).remove()
    assert not file.exists()


@pytest.mark.parametrize(("typed", "model", "files"), [("codex", "codex", 2), ("", "off", 0)])
def test_a_terminal_is_offered_a_model_once(rig, user_home, typed, model, files):
    stand_in(rig.programs, "systemctl", "true")
    with closing(Terminal([*rig.network.enter, "wellworn", "setup"], rig.home, rig.env)) as terminal:
        terminal.expect("Model (claude, codex, off) [off]:")
        terminal.submit(typed)
        if typed:
            terminal.expect("every 30 minutes")
            terminal.submit("y")
        terminal.wait_for_exit()
    assert Home().config.model == model and len(units(user_home)) == files
    assert "language model" not in rig.wellworn("setup").stdout
