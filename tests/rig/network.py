"""A network namespace that has nothing but loopback."""

import os
import socket
import subprocess
import sys

# A socket stays in the namespace that it was made in, whoever holds it. So the test process
# can serve the clients without leaving its own network, which the other tests still need.
KEEPER = """
import socket, subprocess
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
parent, listener = socket.socket(fileno=0), socket.create_server(("127.0.0.1", 0))
socket.send_fds(parent, [b"."], [listener.fileno()])
parent.recv(1)
"""


class Network:
    """`enter` is the prefix that runs a command inside; `listener` accepts connections made there."""

    def __init__(self):
        is_root = os.geteuid() == 0
        rights = [] if is_root else ["--map-current-user", "--keep-caps"]
        self._line, theirs = socket.socketpair()
        with theirs:
            self._keeper = subprocess.Popen(
                ["unshare", "--net", *rights, sys.executable, "-I", "-c", KEEPER],
                stdin=theirs,
                stderr=subprocess.PIPE,
                text=True,
                env={"PATH": "/usr/bin:/bin:/usr/sbin:/sbin"},
            )
        _, received, _, _ = socket.recv_fds(self._line, 1, 1)
        if not received:
            raise OSError(self._keeper.communicate()[1].strip())
        self.listener = socket.socket(fileno=received[0])
        as_user = [] if is_root else ["--user", "--preserve-credentials"]
        self.enter = ["nsenter", f"--target={self._keeper.pid}", "--net", *as_user]

    def close(self):
        self._line.close()
        self._keeper.communicate()
