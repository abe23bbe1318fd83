"""The real agent clients, offline, against a scripted model. Tests get it as the `rig` fixture.

    rig.wellworn("setup")
    rig.codex.trust_hooks()
    rig.claude.approve_tools()
    shop = rig.project("shop")
    client = rig.claude                   # or rig.codex; the `client` fixture gives each in turn

    turn = client.ask("List the files", client.shell("ls"), "Two files.", cwd=shop)
    assert "README" in turn.text          # all that the model was sent

    with client.attend(shop) as conversation:                   # on a pseudo-terminal
        turn = conversation.say("Any notes?", client.mcp("recall", query="notes"), "None.")
        assert "None." in conversation.screen

After the prompt come the model's replies, in order. `WELLWORN_TEST_CLIENTS` names the node_modules
folder that holds the clients; those on PATH are someone's real ones and are never run.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from rig.clients import ClaudeCode, Codex
from rig.model import Model
from rig.network import Network


class UnavailableError(Exception):
    """This machine lacks something that the rig needs."""


class Rig(ExitStack):
    """Both clients and Wellworn, sharing `home` and the environment `env`, which tests may change."""

    def __init__(self, home):
        super().__init__()
        modules = os.environ.get("WELLWORN_TEST_CLIENTS")
        if not modules:
            raise UnavailableError("WELLWORN_TEST_CLIENTS does not name a node_modules with the clients")
        try:
            self.network = self.enter_context(closing(Network()))
        except OSError as error:
            raise UnavailableError(f"no network namespace to run the clients in: {error}") from error
        self.model = self.enter_context(closing(Model(self.network.listener)))
        # Apart from the test's own folder, whose path is too long for the clients' sockets.
        scratch = self.enter_context(tempfile.TemporaryDirectory(prefix="rig", ignore_cleanup_errors=True))
        self.home, self.programs = home, Path(scratch, "bin")
        self.programs.mkdir()
        for program in ("claude", "codex"):
            (self.programs / program).symlink_to(Path(modules, ".bin", program).resolve(strict=True))
        if NODE:
            (self.programs / "node").symlink_to(NODE)
        self.env = {
            "HOME": str(home),
            "PATH": os.pathsep.join([str(self.programs), os.path.dirname(sys.executable), os.defpath]),
            "LANG": "C.UTF-8",
            "SHELL": "/bin/sh",
            "TMPDIR": scratch,
            "XDG_RUNTIME_DIR": scratch,
            "HTTPS_PROXY": self.model.url,
            "NO_PROXY": "127.0.0.1",
            "HF_HUB_OFFLINE": "1",
            "WELLWORN_BACKGROUND": "0",
        }
        self.claude, self.codex = ClaudeCode(self), Codex(self)
        self.env |= self.claude.configure() | self.codex.configure()

    def run(self, *command, cwd=None, stdin="", code=0):
        """Run any program inside the rig, and check its exit code."""
        done = subprocess.run(
            [*self.network.enter, *command],
            cwd=cwd or self.home,
            env=self.env,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done

    def wellworn(self, *arguments, **options):
        return self.run("wellworn", *arguments, **options)

    def project(self, name):
        """An empty git repository in the home."""
        self.run("git", "init", "--quiet", "--initial-branch=main", name)
        return self.home / name


NODE = shutil.which("node")  # found on import, before a fixture cleans PATH
