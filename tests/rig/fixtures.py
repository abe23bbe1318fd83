"""The rig as pytest fixtures."""

import os

import pytest

from rig import Rig, UnavailableError


@pytest.fixture
def rig(user_home):
    try:
        with Rig(user_home) as rig:
            yield rig
    except UnavailableError as error:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(str(error))


@pytest.fixture(params=["claude", "codex"])
def client(request, rig):
    return getattr(rig, request.param)
