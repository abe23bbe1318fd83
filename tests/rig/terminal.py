"""A program on a pseudo-terminal, seen as its user would see it."""

import re
import select
import time

import pyte
from ptyprocess import PtyProcess

ROWS, COLUMNS = 60, 160
# Keyboard protocols and version queries, which pyte would print as text.
UNKNOWN_TO_PYTE = re.compile(rb"\x1b\[(?:[<=>][\d;]*[a-zA-Z]|\?[\d;]*(?:[mnu]|\$p))")


class Terminal:
    def __init__(self, command, cwd, env):
        env = {**env, "TERM": "xterm-256color"}
        self._process = PtyProcess.spawn(command, cwd=cwd, env=env, dimensions=(ROWS, COLUMNS))
        self._screen = pyte.Screen(COLUMNS, ROWS)
        self._screen.write_process_input = self._write
        self._stream = pyte.ByteStream(self._screen)

    @property
    def screen(self):
        return "\n".join(line.rstrip() for line in self._screen.display).strip()

    def expect(self, text):
        """Wait until `text` is on the screen."""
        self.wait(lambda: text in self.screen)

    def wait(self, condition, timeout=60):
        deadline = time.monotonic() + timeout
        while not condition():
            assert time.monotonic() < deadline, f"Gave up waiting at this screen:\n{self.screen}"
            self._read(0.05)

    def press(self, *keys):
        """Type each after a pause: the clients take keys in quick succession for a paste or a slip."""
        for key in keys:
            ready = time.monotonic() + 0.4
            while time.monotonic() < ready:
                self._read(0.05)
            self._write(key)

    def submit(self, line):
        self.press(line, "\r")

    def wait_for_exit(self):
        self.wait(lambda: not self._process.isalive())

    def close(self):
        self._process.close(force=True)

    def _write(self, text):
        self._process.write(text.encode())

    def _read(self, timeout):
        if select.select([self._process], [], [], timeout)[0]:
            try:
                self._stream.feed(UNKNOWN_TO_PYTE.sub(b"", self._process.read(65536)))
            except EOFError:
                time.sleep(timeout)
