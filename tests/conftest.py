import os
import subprocess
import sys

import pytest

KEPT = ("PATH", "CI", "TMPDIR", "SSL_", "HF_HUB_", "REQUESTS_CA", "CURL_CA", "PYTEST_", "WELLWORN_TEST_")


@pytest.fixture(autouse=True)
def user_home(tmp_path, monkeypatch):
    """Every test gets a clean environment and a home folder of its own, with a space and an accent."""
    for name in list(os.environ):
        if not name.startswith(KEPT):
            monkeypatch.delenv(name)
    home = tmp_path / "home é"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", os.pathsep.join([os.path.dirname(sys.executable), os.defpath]))
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("WELLWORN_BACKGROUND", "0")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.chdir(home)
    return home


@pytest.fixture
def home(user_home):
    from wellworn.base.home import Home

    return Home()


@pytest.fixture
def cli():
    """Run the installed program as a user does."""

    def run(*arguments, stdin="", code=0, env=None, cwd=None):
        done = subprocess.run(
            ["wellworn", *map(str, arguments)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            env={**os.environ, **(env or {})},
            cwd=cwd,
            timeout=120,
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done

    return run
