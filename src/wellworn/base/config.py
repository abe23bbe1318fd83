"""The user's settings."""

from __future__ import annotations

import os

from wellworn.base import jsontext
from wellworn.base.files import stamp, write_atomically

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Config:
    """Each attribute is a key of `config.toml`, with its type and default."""

    exclude: tuple[str, ...] = ()
    confine: tuple[str, ...] = ()
    registers: tuple[dict[str, str | list[str]], ...] = ()
    documents: tuple[str, ...] = ()
    embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    brief_bytes: int = 6000
    checkpoint_every: int = 40
    model: str = ""
    job_models: tuple[str, ...] = ()
    model_url: str = ""
    model_seconds: int = 120
    daily_calls: int = 50
    identities: tuple[str, ...] = ()
    sync_archive: bool = False
    access_team: str = ""
    access_audience: str = ""
    public_hosts: tuple[str, ...] = ()

    def __init__(self, **settings: Any) -> None:
        vars(self).update(settings)


def load_config(path: str) -> Config:
    """Parsing TOML would double a hook's time, so the checked settings are kept as JSON."""
    if not os.path.exists(path):
        return Config()
    version, cache = stamp(path), os.path.join(os.path.dirname(path), ".config.json")
    try:
        with open(cache, encoding="utf-8") as file:
            cached_version, settings = jsontext.loads(file.read())
        if cached_version == version:
            return Config(**settings)
    except (OSError, ValueError):
        pass

    from contextlib import suppress

    from wellworn.base.config_file import read_settings

    settings = read_settings(path, Config)
    with suppress(OSError):  # a read-only home only goes without the cache
        write_atomically(cache, jsontext.dumps([version, settings]).encode())
    return Config(**settings)
