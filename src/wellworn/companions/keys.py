"""Keys come from the environment, and appear in no log or error."""

import logging
import os

from wellworn import WellwornError

_ENDINGS = ("_KEY", "_TOKEN", "_SECRET")
_SHORTEST = 8


def key(name: str) -> str:
    value = os.environ.get(name, "").strip()
    if not value:
        raise WellwornError(f"{name} is not set. Put it in the environment: export {name}=...")
    if not all("!" <= character <= "~" for character in value):
        raise WellwornError(f"{name} has a character that no key has. Copy it again.")
    return value


def has_key(name: str) -> bool:
    return bool(os.environ.get(name, "").strip())


def without_keys(text: str) -> str:
    """Services and their libraries quote a key that they refuse."""
    for name, value in os.environ.items():
        if name.endswith(_ENDINGS) and len(value.strip()) >= _SHORTEST:
            text = text.replace(value.strip(), f"[{name}]")
    return text


class _KeylessFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return without_keys(super().format(record))


def log_without_keys() -> None:
    """Send our own news, and every library's warnings, to standard error."""
    handler = logging.StreamHandler()
    handler.setFormatter(_KeylessFormatter("%(levelname)s %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger(__package__).setLevel(logging.INFO)
