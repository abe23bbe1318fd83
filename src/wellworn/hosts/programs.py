"""Asking other programs: by running a command, or in JSON-RPC on their standard streams."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from wellworn.base.errors import WellwornError
from wellworn.base.text import one_line

SECONDS = 60
CLIENT_INFO = {"name": "wellworn", "version": "1"}
# Started in a project, a host would read that project's settings, and might write them.
NO_PROJECT = os.sep


def run(*command: str) -> str:
    """The command's output."""
    try:
        done = subprocess.run(
            command,
            cwd=NO_PROJECT,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=SECONDS,
        )
    except OSError as error:
        raise _failure(command, str(error.strerror)) from None
    except subprocess.TimeoutExpired:
        raise _failure(command, f"no answer in {SECONDS} seconds") from None
    if done.returncode:
        raise _failure(command, done.stderr or done.stdout or f"exit code {done.returncode}")
    return done.stdout


def converse(command: Sequence[str], *messages: tuple[str, dict[str, Any]]) -> dict[str, Any]:
    """Send each method with its parameters, in turn, and give the results by method."""
    results: dict[str, Any] = {}
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            command, bufsize=0, cwd=NO_PROJECT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors
        ) as server,
    ):
        assert server.stdin and server.stdout
        deadline = threading.Timer(SECONDS, server.terminate)
        deadline.start()
        try:
            for method, parameters in messages:
                request = {} if method.startswith("notifications/") else {"id": method}
                message = {"jsonrpc": "2.0", "method": method, "params": parameters, **request}
                with suppress(BrokenPipeError):  # reported below, as the lack of an answer
                    server.stdin.write(json.dumps(message).encode() + b"\n")
                if not request:
                    continue
                replies = (json.loads(line) for line in server.stdout if line.startswith(b"{"))
                reply = next((reply for reply in replies if reply.get("id") == method), None)
                if reply is None:
                    errors.seek(0)
                    raise _failure(command, errors.read().decode(errors="replace") or "no answer")
                if "error" in reply:
                    raise _failure(command, reply["error"]["message"])
                results[method] = reply["result"]
        finally:
            deadline.cancel()
            server.terminate()
    return results


def _failure(command: Sequence[str], cause: str) -> WellwornError:
    if "Traceback (most recent call last)" in cause:
        cause = cause.strip().rpartition("\n")[2]
    ending = one_line(cause)[-400:].rstrip(".")
    return WellwornError(f"`{shlex.join(command)}` failed: {ending}.")
