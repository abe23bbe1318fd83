import pytest
from sync.machines import Machine, git


@pytest.fixture
def remote(tmp_path):
    git(tmp_path, "init", "--quiet", "--bare", "--initial-branch=master", "remote é.git")
    return tmp_path / "remote é.git"


@pytest.fixture
def machine(tmp_path, remote):
    return lambda name, **settings: Machine(tmp_path / name, remote, **settings)


@pytest.fixture
def pair(machine):
    return machine("laptop"), machine("desktop")
