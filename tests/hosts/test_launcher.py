import json
import shutil
import subprocess
import sys
import venv

import pytest

from wellworn.base.errors import WellwornError
from wellworn.base.home import Home
from wellworn.hosts.codex import Codex
from wellworn.hosts.launcher import launcher_path, served_tools, write_launcher

AWKWARD = 'it\'s "my" $HOME `é` {x}'
REPORTER = """
import json, os, sys
def main():
    print(json.dumps([os.environ["WELLWORN_HOME"], sys.argv[1:], sys.stdin.read()]))
"""


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / AWKWARD)


@pytest.fixture
def package(tmp_path, home, monkeypatch):
    """A stand-in for Wellworn that says how it was started, in an environment that tests can break."""
    environment = tmp_path / f"{AWKWARD} venv"
    venv.create(environment, symlinks=True)
    package = next(environment.glob("lib/*/site-packages")) / "wellworn"
    package.mkdir()
    (package / "__main__.py").write_text(REPORTER)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", str(environment / "bin" / "python"))
        write_launcher(home)
    return package


def run_hook(home, **options):
    hooks = json.loads(Codex(home).files()["plugin/hooks/hooks.json"])["hooks"]
    command = hooks["Stop"][0]["hooks"][0]["command"]
    return subprocess.run(command, shell=True, input="{}", capture_output=True, text=True, **options)


def test_a_hook_reaches_the_package_with_its_home(home, package):
    done = run_hook(home, env={"WELLWORN_HOME": "/elsewhere"})
    assert json.loads(done.stdout) == [home.root, ["hook", "--host", "codex"], "{}"]


def test_a_project_cannot_put_its_own_code_in_our_place(home, package, tmp_path):
    project = tmp_path / "project"
    (project / "wellworn").mkdir(parents=True)
    for name in ("wellworn/__init__.py", "json.py", "sitecustomize.py"):
        (project / name).write_text("print('hijacked')")
    done = run_hook(home, cwd=project, env={"PYTHONPATH": str(project), "PYTHONHOME": str(project)})
    assert json.loads(done.stdout)[0] == home.root


@pytest.mark.parametrize("gone", ["package", "python", "home"])
def test_hooks_stay_silent_when_something_is_gone_and_the_check_names_it(home, package, gone):
    shutil.rmtree({"package": package, "python": package.parents[3], "home": home.root}[gone])
    done = run_hook(home)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    if gone != "home":
        done = subprocess.run([launcher_path(home), "hook"], capture_output=True)
        assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")

    cause = {"package": "no longer has the package", "python": "python is gone", "home": "No such file"}
    with pytest.raises(WellwornError, match=cause[gone]):
        served_tools(home)


def test_a_crash_cannot_block_a_prompt(home, package):
    (package / "__main__.py").write_text("import sys; print('boom', file=sys.stderr); sys.exit(2)")
    done = run_hook(home)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
