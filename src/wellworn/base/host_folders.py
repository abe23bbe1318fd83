"""Where each host keeps its settings and transcripts on this machine."""

import os


def claude_folder() -> str:
    return _setting("CLAUDE_CONFIG_DIR", "~/.claude")


def codex_folder() -> str:
    return _setting("CODEX_HOME", "~/.codex")


def gemini_folder() -> str:
    return os.path.join(_setting("GEMINI_CLI_HOME", "~"), ".gemini")


def opencode_folder() -> str:
    return os.path.join(_setting("XDG_DATA_HOME", "~/.local/share"), "opencode")


def _setting(variable: str, default: str) -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or default))
