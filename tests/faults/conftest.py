from contextlib import closing

import pytest
from faults.nursery import Nursery
from faults.world import World


@pytest.fixture(scope="session")
def nursery(tmp_path_factory):
    with closing(Nursery(tmp_path_factory.mktemp("nursery"))) as running:
        yield running


@pytest.fixture
def world(nursery, tmp_path):
    return World(nursery, tmp_path)
