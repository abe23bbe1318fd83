import hashlib
import json

from rig.model import Call

from wellworn.base.home import Home
from wellworn.hosts.codex import Codex


def test_the_codex_plugin_never_changes():
    """Any other value here switches off memory in every user's Codex until they trust the hooks again."""
    files = Codex(Home("/home/user/.wellworn")).files()
    digest = hashlib.sha256(json.dumps(files, sort_keys=True).encode()).hexdigest()
    assert digest[:16] == "dc7a65a8e2cc653c"


def test_the_plugin_passes_on_each_event_and_the_environment(rig, client):
    rig.wellworn("setup")
    (rig.home / ".wellworn/bin/wellworn").write_text(
        '#!/bin/sh\n[ "$1" = mcp ] && exec env > ~/server-env\necho "$*" > ~/arguments\n'
        'printf "%s\\n" "$(cat)" >> ~/events\n'
    )
    rig.env |= {"WELLWORN_AGENT": "reviewer", "CODEX_HOME": str(rig.home / ".codex")}
    shop = rig.project("shop")
    if client is rig.claude:
        edit = Call("Write", {"file_path": str(shop / "a.txt"), "content": "a"})
        editor, flag, after_failure = "Write", "--permission-mode=acceptEdits", "PostToolUseFailure"
    else:
        patch = json.dumps("*** Begin Patch\n*** Add File: a.txt\n+a\n*** End Patch")
        edit = Call("exec", f"text(await tools.apply_patch({patch}))")
        editor, flag, after_failure = "apply_patch", "--dangerously-bypass-hook-trust", "PostToolUse"
    client.ask("Go", client.shell("true"), client.shell("exit 3"), edit, "Done.", cwd=shop, flags=[flag])

    payloads = map(json.loads, (rig.home / "events").read_text().splitlines())
    assert [(payload["hook_event_name"], payload.get("tool_name")) for payload in payloads] == [
        ("SessionStart", None),
        ("UserPromptSubmit", None),
        ("PreToolUse", "Bash"),
        ("PostToolUse", "Bash"),
        ("PreToolUse", "Bash"),
        (after_failure, "Bash"),
        ("PreToolUse", editor),
        ("Stop", None),
        ("SessionEnd", None),
    ]
    assert (rig.home / "arguments").read_text() == f"hook --host {client.name}\n"
    passed = (rig.home / "server-env").read_text().splitlines()
    assert {"WELLWORN_AGENT=reviewer", f"CODEX_HOME={rig.home / '.codex'}"} <= set(passed)
