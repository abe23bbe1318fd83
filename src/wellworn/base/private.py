"""Text that is never stored."""

import re

_PRIVATE = re.compile(r"<(/?)private\s*>", re.IGNORECASE)


def without_private(text: str) -> str:
    """Tags may nest, and one that is never closed hides the rest."""
    if "<" not in text:
        return text
    kept, depth, start = [], 0, 0
    for tag in _PRIVATE.finditer(text):
        if not tag[1]:
            if not depth:
                kept.append(text[start : tag.start()])
            depth += 1
        elif depth:
            depth -= 1
            start = tag.end()
    return "".join(kept) + ("" if depth else text[start:])
