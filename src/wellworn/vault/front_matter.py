"""Flat YAML properties, read as people write them and changed without disturbing the rest."""

import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice

import yaml

Value = str | list[str]

_BLOCK = re.compile(r"\A\s*---[ \t]*\n(?P<properties>(?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|\Z)")
_KEY = re.compile(r"""^["']?(\w[\w -]*+)["']?[ \t]*:(?=\s|$)""")
_PROPERTY = re.compile(r"""^["']?\w.*\n(?:(?:#.*\n|\n)*+(?:[ \t\]].*|-(?: .*)?)\n)*|^.*\n""", re.M)
_ITEM = re.compile(r"^[ \t]*- +(.*\S)", re.M)


def split(text: str) -> tuple[str, str]:
    """The front matter without its fences, and the body."""
    block = _BLOCK.match(text)
    if block and (not block["properties"].strip() or any(map(_name, _PROPERTY.findall(block["properties"])))):
        return block["properties"], text[block.end() :].strip("\n")
    return "", text.strip("\n")


def read(front_matter: str) -> dict[str, Value]:
    """Every value as text. Each property is parsed alone, so a slip in one costs no other."""
    return {name: _value(block) for block in _PROPERTY.findall(front_matter) if (name := _name(block))}


def blocks(front_matter: str) -> dict[str, str]:
    """Each property as it is written, by name. A comment is its own name."""
    return {_name(block) or block: block for block in _PROPERTY.findall(front_matter)}


def join(front_matter: str, changes: Mapping[str, object], body: str) -> str:
    """The file with these properties set, or removed where empty. Others, and comments, stay as written."""
    pending, kept = dict(changes), []
    for block in _PROPERTY.findall(front_matter):
        name = _name(block)
        kept.append(_dump(name, pending.pop(name, None)) if name and name in changes else block)
    kept += [_dump(name, value) for name, value in pending.items()]
    return f"---\n{''.join(kept)}---\n\n{body}\n" if body else f"---\n{''.join(kept)}---\n"


def _name(block: str) -> str | None:
    key = _KEY.match(block)
    return key[1].rstrip().lower() if key else None


def _value(block: str) -> Value:
    written = block.partition(":")[2].strip()
    # YAML would take a tag for a comment, a link for a nested list, and drop a word after `!` or `&`.
    if written.startswith(("#", "[[", "!", "&")) and "\n" not in written:
        return "" if written.startswith("# ") else written
    value = "" if written in ("null", "~") else _flat_yaml(block)
    return value if value is not None else _ITEM.findall(written) or " ".join(written.split())


def _flat_yaml(block: str) -> Value | None:
    """The property's text or list of texts. Parsing stops at anything deeper, however deep it goes."""
    texts, is_list = [], False
    with suppress(yaml.YAMLError):
        # Before the value come the starts of the stream, the document and the mapping, and the key.
        for event in islice(yaml.parse(block, yaml.CBaseLoader), 4, None):
            if isinstance(event, yaml.ScalarEvent):
                texts.append(event.value)
            elif isinstance(event, yaml.SequenceStartEvent) and not (is_list or texts):
                is_list = True
            elif isinstance(event, yaml.NodeEvent):
                return None
        return (texts if all(texts) else None) if is_list else texts[0] if len(texts) == 1 else None
    return None


def _dump(name: str, value: object) -> str:
    if value is None or value in ("", []):
        return ""
    return yaml.dump({name: value}, Dumper=yaml.CSafeDumper, allow_unicode=True, width=1 << 20)
