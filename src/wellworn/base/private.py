"""Text that is never stored."""

import re

_PRIVATE = re.compile(r"""<(/?)private(?:\s+[\w-]+=["'][^<>]*)?\s*>""", re.IGNORECASE)


def without_private(text: str) -> str:
    """Tags may nest. One that is never closed hides the rest, unless backticks show that it is only mentioned."""
    tags = list(_PRIVATE.finditer(text)) if "<" in text else []
    if all(not tag[1] and text[tag.start() - 1 : tag.end() + 1] == f"`{tag[0]}`" for tag in tags):
        return text
    kept, depth, start = [], 0, 0
    for tag in tags:
        if not tag[1]:
            if not depth:
                kept.append(text[start : tag.start()])
            depth += 1
        elif depth:
            depth -= 1
            start = tag.end()
    return "".join(kept) + ("" if depth else text[start:])
