"""The generated part of a profile.

Only the text between two markers is Wellworn's. Whatever stands outside them, or was changed between
them, belongs to whoever wrote it.
"""

import re

from wellworn.vault.entry import digest

_BLOCK = re.compile(r"<!-- generated(?P<sums>[ \w]*) -->\n(?P<lines>.*?)\n?<!-- /generated -->", re.S)


def facts_in(body: str) -> dict[str, str]:
    """The generated facts that nobody has reworded."""
    block = _BLOCK.search(body)
    lines = [line for line in block["lines"].splitlines() if _sum(line) in block["sums"]] if block else []
    return {name: value for name, _, value in (line.removeprefix("- ").partition(": ") for line in lines)}


def with_facts(body: str, facts: dict[str, str]) -> str:
    block = _BLOCK.search(body)
    written = [line for line in block["lines"].splitlines() if _sum(line) not in block["sums"]] if block else []
    outside = _BLOCK.sub("", body)
    # A fact that someone has reworded stays as they put it.
    reworded = {line.partition(":")[0] for line in written + outside.splitlines()}
    lines = [f"- {name}: {value}" for name, value in facts.items() if value and f"- {name}" not in reworded]
    marked = [f"<!-- generated {' '.join(map(_sum, lines))} -->", *lines, "<!-- /generated -->"] if lines else []
    fresh = "\n".join(marked + written)
    return (body[: block.start()] + fresh + body[block.end() :] if block else f"{body}\n\n{fresh}").strip()


def _sum(line: str) -> str:
    return digest(line)[:4]
