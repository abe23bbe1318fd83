import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from driving import configure

from wellworn.base.config import Config

CACHE = Path(__file__).parents[2] / ".tools" / "models"


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    """The default embedding model, downloaded once. In a process of its own, since tests run offline."""
    program = "import sys; from wellworn.models.embedder import fetch; print(fetch(sys.argv[1])[1])"
    env = os.environ | {"HF_HUB_CACHE": str(CACHE), "HOME": str(tmp_path_factory.mktemp("downloader"))}
    command = [sys.executable, "-c", program, Config.embedding_model]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=600)
    if done.returncode:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(done.stderr.splitlines()[-1])
    return Path(done.stdout.strip()).parent


@pytest.fixture
def embedding_model(model_folder):
    configure(f"embedding_model = {json.dumps(str(model_folder))}\n")
    return model_folder
