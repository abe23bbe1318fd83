"""The prompts, which are files in the package. Light enough for hooks."""

import os


def prompt(name: str) -> str:
    with open(os.path.join(os.path.dirname(__file__), "prompts", f"{name}.md"), encoding="utf-8") as file:
        return file.read().strip()
