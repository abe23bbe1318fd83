import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
import tomlkit
from companions.services import KEYS, Services
from fake_model import FakeModel

from wellworn import Memory
from wellworn.companions import service, telegram
from wellworn.companions.companion import Companion


@pytest.fixture
def services(user_home, monkeypatch):
    for name, value in KEYS.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(service, "PAUSE", 0)
    monkeypatch.setattr(telegram, "PAUSE", 0.01)
    with Services() as running:
        yield running
        running.shutdown()


@pytest.fixture
def model(home):
    """Chosen in the core's config, which the companions follow."""
    with FakeModel() as scripted:
        yield scripted.choose(home)


class Clock:
    ahead = 0

    def __call__(self):
        return time.time() + self.ahead


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def companion(services, home, clock):
    """Writes the settings, with every address on loopback, and gives a companion that has read them."""

    def configured(name="scout", **changes):
        sections = ("x", "reddit", "etherscan", "typefully", "slack", "telegram")
        settings = {section: {"url": f"{services.url}/{section}"} for section in sections}
        settings["x"]["lists"] = {"ml": "1", "db": "2", "web": "3", "art": "4"}
        settings["reddit"]["login_url"] = settings["reddit"]["url"]
        settings["telegram"]["users"] = [9]
        settings["interests"] = ["vector search"]
        for key, value in changes.items():
            settings[key] = settings[key] | value if key in sections else value
        Path(home.folder(), "companions.toml").write_text(tomlkit.dumps(settings), encoding="utf-8")
        return Companion(Memory(clock=clock), name)

    return configured


@pytest.fixture
def serving():
    @contextmanager
    def in_background(serve, companion):
        stopping = threading.Event()
        thread = threading.Thread(target=serve, args=(companion, stopping), daemon=True)
        thread.start()
        try:
            yield
        finally:
            stopping.set()
            thread.join(30)
        assert not thread.is_alive()

    return in_background
