import hashlib
import json

from wellworn.base.home import Home
from wellworn.hosts.codex import Codex


def test_the_codex_plugin_never_changes():
    """Any other value here switches off memory in every user's Codex until they trust the hooks again."""
    files = Codex(Home("/home/user/.wellworn")).files()
    digest = hashlib.sha256(json.dumps(files, sort_keys=True).encode()).hexdigest()
    assert digest[:16] == "dc7a65a8e2cc653c"
