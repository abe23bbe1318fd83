"""Runs `wellworn` in forks of a process that has imported it, so that all of a run's time is real work."""

import json
import os
import pkgutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

_IMPORTED = ("archive", "base", "hooks", "journal", "recall", "transcripts", "vault")


class Nursery:
    def __init__(self, folder):
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self._process = subprocess.Popen([sys.executable, "-Xutf8", __file__], env={"HOME": str(folder)}, **options)

    def together(self, *jobs):
        """Each outcome has `code`, `output`, `seconds`, and `naps`: the seconds of each sleep that it asked for."""
        print(json.dumps([dict(os.environ), os.getcwd(), jobs], default=str), file=self._process.stdin, flush=True)
        return [SimpleNamespace(**outcome) for outcome in json.loads(self._process.stdout.readline())]

    def attempt(self, job, **options):
        return self.together(job | options)[0]

    def run(self, job, **options):
        outcome = self.attempt(job, **options)
        assert outcome.code == 0, outcome.output
        return outcome

    def close(self):
        self._process.communicate()


def command(*arguments, stdin=""):
    return {"arguments": arguments, "stdin": stdin}


def event(name, session="listener", **fields):
    payload = {"hook_event_name": name, "session_id": session, "cwd": "/work/elsewhere"} | fields
    return command("hook", stdin=json.dumps(payload, default=str))


def _live(job, streams, naps):
    from wellworn.__main__ import main
    from wellworn.base.home import Home

    for number, stream in enumerate(streams):
        os.dup2(stream.fileno(), number)
    sleep, now = time.sleep, time.time

    def noted_sleep(seconds):
        if sys._getframe(1).f_globals["__name__"].startswith("wellworn"):
            os.write(naps.fileno(), f"{seconds} ".encode())
        sleep(seconds)

    time.sleep, time.time = noted_sleep, lambda: now() + job.get("clock", 0)
    Home.__init__.__defaults__ = (None, time.time)
    sys.argv, sys.stdin = ["wellworn", *job["arguments"]], open(0, closefd=False)  # noqa: SIM115
    try:
        main()
    except SystemExit as end:
        sys.stdout.flush()
        os._exit(end.code or 0)
    except BaseException:
        sys.excepthook(*sys.exc_info())
    os._exit(70)


def _kill(pid, with_git):
    os.kill(pid, signal.SIGSTOP)
    with suppress(OSError):
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split() * with_git:
            # A real remote lives on when its client dies.
            is_pushing = b"\0push\0" in Path(f"/proc/{child}/cmdline").read_bytes()
            (os.kill if is_pushing else os.killpg)(int(child), signal.SIGKILL)
    os.kill(pid, signal.SIGKILL)


def _start(job):
    stdin, output, naps = (tempfile.TemporaryFile(buffering=0, dir="/tmp") for _ in range(3))  # noqa: SIM115
    stdin.write(job["stdin"].encode())
    stdin.seek(0)
    if not (pid := os.fork()):
        _live(job, (stdin, output, output), naps)
    return pid, time.monotonic(), output, naps


def _outcome(job, pid, started, output, naps):
    if "kill_after" in job:
        time.sleep(job["kill_after"])
        _kill(pid, job["with_git"])
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    seconds = time.monotonic() - started
    output.seek(0)
    naps.seek(0)
    slept = list(map(float, naps.read().split()))
    return {"code": code, "seconds": seconds, "output": output.read().decode(errors="replace"), "naps": slept}


def _serve():
    from wellworn.cli import wellworn

    for name in wellworn.list_commands(None):
        if name in ("add", "index", "forget", "config", "sync", "search", "status"):
            wellworn.get_command(None, name)
    for package in _IMPORTED:
        for module in pkgutil.walk_packages(import_module(f"wellworn.{package}").__path__, f"wellworn.{package}."):
            import_module(module.name)
    import_module("tomlkit")
    for line in sys.stdin:
        environment, folder, jobs = json.loads(line)
        os.environ.clear()
        os.environ.update(environment)
        os.chdir(folder)
        started = [(job, *_start(job)) for job in jobs]
        print(json.dumps([_outcome(*each) for each in started]), flush=True)


if __name__ == "__main__":
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # a process with threads cannot be forked safely
    _serve()
