import pytest
from fake_model import FakeModel
from journal.scene import Scene


@pytest.fixture
def scene():
    with FakeModel() as model:
        yield Scene(model)
