"""Sync a home, and die along with git a moment after starting the n-th git command."""

import os
import signal
import subprocess
import sys
import time

from wellworn.base.home import Home
from wellworn.journal.sync.exchange import sync

root, commands, seconds = sys.argv[1], int(sys.argv[2]), float(sys.argv[3])


class Doomed(subprocess.Popen):
    def communicate(self, *arguments):
        global commands
        if commands := commands - 1:
            return super().communicate(*arguments)
        try:
            super().communicate(arguments[0], seconds)
            time.sleep(seconds)
        except subprocess.TimeoutExpired:
            # A real remote lives on when its client dies.
            (os.kill if "push" in self.args else os.killpg)(self.pid, signal.SIGKILL)
        return os.kill(os.getpid(), signal.SIGKILL)


subprocess.Popen = Doomed
sync(Home(root))
