import os
import pty
import socket
import subprocess
import time

import pytest
from sync.machines import git, offline, settle

from wellworn.base.activity import Activity
from wellworn.base.database import Lock
from wellworn.base.errors import WellwornError
from wellworn.base.home import Home
from wellworn.journal.sync import exchange, sync_if_due
from wellworn.journal.sync.remote import Remote
from wellworn.vault.git import Git, GitError


@pytest.fixture
def calls(monkeypatch):
    """Each use of the network, during none of which the vault may be locked."""
    made, call = [], Remote._call

    def noting(remote, doing, *arguments, **options):
        with Lock(Home(remote._git.folder.parent), "vault", patience_ms=0):
            made.append(arguments[0])
        return call(remote, doing, *arguments, **options)

    monkeypatch.setattr(Remote, "_call", noting)
    return made


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return str(path)


def test_the_sweep_uses_the_network_only_when_there_is_reason(pair, remote, calls):
    laptop, desktop = pair

    def sweep(later=0):
        calls.clear()
        sync_if_due(Home(laptop.root, lambda: time.time() + later))
        return calls

    assert sweep() == []
    laptop.add("Queues", "One.")
    git(laptop.vault, "remote", "add", "origin", remote)
    assert sweep() == []
    settle(laptop, desktop)
    laptop.talk("A turn that changes no entry.")
    assert sweep() == []
    laptop.add("Caches", "None.")
    assert sweep() == ["ls-remote", "push"]
    assert sweep(400) == ["ls-remote"]
    desktop.add("Zones", "Two.")
    desktop.sync()
    assert sweep(800) == ["ls-remote", "fetch"]
    with offline(remote):
        assert sweep(1200) == ["ls-remote"]
        assert len(laptop.problems()) == 1
        assert sweep(1210) == []
    assert sweep(1300) == ["ls-remote"]
    assert laptop.problems() == []
    exchange.leave(laptop.home)
    assert sweep(9000) == []
    assert len(laptop.files()) == 3


def test_the_sweep_command_syncs(cli, pair):
    laptop, desktop = pair
    settle(laptop, desktop)
    laptop.write("notes/By hand.md", "Written in an editor.\n")
    cli("sweep", env={"WELLWORN_HOME": str(laptop.root)})
    desktop.sync()
    assert list(desktop.files()) == ["notes/By hand.md"]


def test_losing_a_race_to_push_is_no_failure(pair, monkeypatch):
    laptop, desktop = pair
    settle(laptop, desktop)
    laptop.add("Queues", "One.")
    desktop.add("Caches", "None.")
    push = Remote.push

    def overtaken(*arguments):
        monkeypatch.setattr(Remote, "push", push)
        desktop.sync()
        push(*arguments)

    monkeypatch.setattr(Remote, "push", overtaken)
    assert laptop.sync().files_received == 1
    assert len(settle(laptop, desktop)) == 2


@pytest.mark.parametrize("form", ["http://ann:hunter2@{}/m.git", "http://hunter2@{}/m.git", "http://{}/m?t=hunter2"])
def test_credentials_appear_in_no_message(pair, form):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(WellwornError, match="could not reach http://127") as failure:
            exchange.sync(pair[0].home, form.format(f"127.0.0.1:{closed.getsockname()[1]}"))
    assert "hunter2" not in f"{failure.value} {pair[0].problems()} {pair[0].memory.brief()[0]}"


def test_pieces_of_a_malformed_address_are_hidden_too(tmp_path):
    remote = Remote(tmp_path, "https://ann:hun/ter2@x9z@example.test/m.git", attended=False)
    reason = remote._reason("fatal: Port number 'hun' is bad; could not resolve host: ter2@x9z")
    assert reason == "Port number '…' is bad; could not resolve host: …@…"


def test_ssh_has_no_terminal_to_ask_on_in_the_background(pair, tmp_path):
    laptop = pair[0]
    laptop.sync()
    git(laptop.vault, "remote", "set-url", "origin", "example.test:memory.git")
    laptop.add("Queues", "One.")
    ssh = script(tmp_path / "ssh", "if (: </dev/tty) 2>/dev/null; then echo asked; else echo silent; fi >&2; exit 1")
    ours, theirs = pty.openpty()
    subprocess.run(
        ["wellworn", "sweep"],
        env=os.environ | {"WELLWORN_HOME": str(laptop.root), "GIT_SSH": ssh},
        stdin=theirs,
        start_new_session=True,
        preexec_fn=lambda: os.close(os.open(os.ttyname(0), os.O_RDWR)),
        timeout=60,
    )
    os.close(ours), os.close(theirs)
    assert "silent" in Activity(laptop.home).problems()["sync"]


def test_a_remote_that_hangs_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_SSH", script(tmp_path / "ssh", "sleep 600"))
    with pytest.raises(GitError, match="did not finish"):
        Git(tmp_path)("ls-remote", "example.test:memory.git", timeout=0.3)


def test_mistakes_get_a_clear_error(cli, home):
    assert "sync --remote URL" in cli("sync", code=1).stderr
    with pytest.raises(WellwornError, match="git URL"):
        exchange.sync(home, "--upload-pack=x")
