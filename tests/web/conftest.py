import json
import os
import shutil
import socket
import threading
import time
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import jwt
import pytest
import uvicorn
from cryptography.hazmat.primitives.asymmetric import rsa

from wellworn import Memory
from wellworn.base.config import Config
from wellworn.base.config_file import write_setting
from wellworn.base.home import Home
from wellworn.web.app import build_app
from wellworn.web.signin import SignIn

# Each test gets a bare PATH.
STARTING_PATH = os.environ.get("PATH", "")


class Server:
    """The real server on a loopback port, in a thread."""

    def __init__(self, home):
        self.sign_in, listener = SignIn(home), socket.create_server(("127.0.0.1", 0))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.link = f"{self.url}/?token={self.sign_in.token}"
        settings = uvicorn.Config(build_app(home, self.sign_in), log_config=None, timeout_graceful_shutdown=1)
        self._server = uvicorn.Server(settings)
        self._thread = threading.Thread(target=self._server.run, args=([listener],))
        self._thread.start()
        while not self._server.started:
            assert self._thread.is_alive(), "The server did not start."
            time.sleep(0.01)
        self.stranger = httpx2.Client(base_url=self.url, timeout=60)
        self.reader = httpx2.Client(base_url=self.url, timeout=60, follow_redirects=True)

    def page(self, path, status=200):
        if not self.reader.cookies:
            self.reader.get(self.link)
        while "refresh" in (response := self.reader.get(path)).headers:
            time.sleep(0.05)
        assert response.status_code == status, response.text
        return response.text

    def stop(self):
        self.stranger.close()
        self.reader.close()
        self._server.should_exit = True
        self._thread.join()


@pytest.fixture
def serve(user_home):
    with ExitStack() as running:

        def start(clock=time.time):
            running.callback((server := Server(Home(clock=clock))).stop)
            return server

        yield start


@pytest.fixture
def memory(user_home):
    return Memory()


@pytest.fixture
def configure(home):
    def write(**settings):
        for key, value in settings.items():
            write_setting(os.path.join(home.folder(), "config.toml"), key, value, Config)

    return write


@pytest.fixture
def program():
    """The path of a program that a test needs. Without it the test is skipped, except in CI."""

    def find(*names):
        folders = os.pathsep.join([STARTING_PATH, "/usr/bin"])
        if path := next(filter(None, (shutil.which(name, path=folders) for name in names)), None):
            return path
        return (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{names[0]} is not installed")

    return find


@pytest.fixture
def cloudflare():
    """A team's key address on loopback, and tokens signed with its key."""
    key = rsa.generate_private_key(65537, 2048)
    published = jwt.algorithms.RSAAlgorithm.to_jwk(key.public_key(), as_dict=True) | {"kid": "one", "alg": "RS256"}

    class Keys(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path == "/cdn-cgi/access/certs" else 404)
            self.end_headers()
            self.wfile.write(json.dumps({"keys": [published]}).encode())

        def log_message(self, *_):
            pass

    def token(key=key, **changes):
        claims = {"iss": team.url, "aud": ["tag"], "email": "owner@example.com", "exp": time.time() + 600} | changes
        return jwt.encode({name: value for name, value in claims.items() if value}, key, "RS256", {"kid": "one"})

    with ThreadingHTTPServer(("127.0.0.1", 0), Keys) as team:
        team.url, team.token = f"http://127.0.0.1:{team.server_port}", token
        team.bad_tokens = [
            "",
            "not.a.token",
            token(aud=["another"]),
            token(iss="https://another.example"),
            token(exp=time.time() - 600),
            token(exp=None),
            token(key=rsa.generate_private_key(65537, 2048)),
            jwt.encode(jwt.decode(token(), options={"verify_signature": False}), None, "none", {"kid": "one"}),
        ]
        threading.Thread(target=team.serve_forever, args=(0.02,)).start()
        yield team
        team.shutdown()
