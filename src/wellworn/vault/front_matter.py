"""Flat YAML properties, read as people write them and changed without disturbing the rest."""

import re
from collections.abc import Mapping

import yaml

Value = str | list[str]

_BLOCK = re.compile(r"\A\s*---[ \t]*\n(?P<properties>(?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|\Z)")
_KEY = re.compile(r"""^["']?(\w[\w -]*?)["']?[ \t]*:(?=\s|$)""")
_PROPERTY = re.compile(r"^\w.*\n(?:\n*(?:[ \t].*|-(?: .*)?)\n)*|^.*\n", re.M)
_DEEPEST = 50


def split(text: str) -> tuple[str, str]:
    """The front matter without its fences, and the body."""
    block = _BLOCK.match(text)
    if block and (not block["properties"].strip() or any(map(_name, _PROPERTY.findall(block["properties"])))):
        return block["properties"], text[block.end() :].strip("\n")
    return "", text.strip("\n")


def read(front_matter: str) -> dict[str, Value]:
    """Every value as text. Each property is parsed alone, so a slip in one costs no other."""
    return {name: _value(block) for block in _PROPERTY.findall(front_matter) if (name := _name(block))}


def join(front_matter: str, changes: Mapping[str, object], body: str) -> str:
    """The file with these properties set, or removed where empty. Others, and comments, stay as written."""
    pending, blocks = dict(changes), []
    for block in _PROPERTY.findall(front_matter):
        name = _name(block)
        blocks.append(_dump(name, pending.pop(name, None)) if name and name in changes else block)
    blocks += [_dump(name, value) for name, value in pending.items()]
    return f"---\n{''.join(blocks)}---\n\n{body}\n" if body else f"---\n{''.join(blocks)}---\n"


def _name(block: str) -> str | None:
    key = _KEY.match(block)
    return key[1].lower() if key else None


def _value(block: str) -> Value:
    written = block.partition(":")[2].strip()
    # Tags as Obsidian shows them would be a comment, and an unquoted link a nested list.
    if written.startswith(("#", "[[")) and "\n" not in written:
        return "" if written.startswith("# ") else written
    try:
        if sum(map(block.count, ("[", "{", "- -"))) > _DEEPEST and written[0] not in "'\"|>-":
            return written
        (value,) = yaml.load(block, yaml.CBaseLoader).values()
    except (yaml.YAMLError, ValueError, AttributeError):
        items = re.findall(r"^\s*- +(.+)", written, re.M)
        return items or " ".join(written.split())
    if isinstance(value, list):
        plain = all(isinstance(item, str) and item for item in value)
        return value if plain else re.findall(r"^\s*- +(.+)", written, re.M) or written
    return "" if written in ("null", "~") else value if isinstance(value, str) else written


def _dump(name: str, value: object) -> str:
    if value is None or value in ("", []):
        return ""
    return yaml.dump({name: value}, Dumper=yaml.CSafeDumper, allow_unicode=True, width=1 << 20)
