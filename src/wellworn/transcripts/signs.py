"""Telling one kind of JSON from another without parsing it."""

HEAD = 32_768


def has_keys(head: bytes, *keys: str) -> bool:
    """Inside a string the quotation marks are escaped, so what a text quotes does not count."""
    return all(f'"{key}":'.encode() in head for key in keys)


def opens_with(head: bytes, *openings: bytes) -> bool:
    """After any byte-order mark and white space."""
    return head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(openings)
