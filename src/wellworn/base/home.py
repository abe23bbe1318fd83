"""The folder that holds a memory."""

from __future__ import annotations

import os
import time

from wellworn.base.config import Config, load_config

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


class Home:
    """Where the stores are, with the config and the clock that they are read by.

    Paths are strings, because importing pathlib would cost a hook as much as its search.
    """

    def __init__(self, root: str | os.PathLike[str] | None = None, clock: Callable[[], float] = time.time) -> None:
        chosen = root or os.environ.get("WELLWORN_HOME") or os.path.join("~", ".wellworn")
        self.root = os.path.abspath(os.path.expanduser(chosen))
        self.now = clock
        self._config: Config | None = None

    def path(self, *parts: str) -> str:
        return os.path.join(self.root, *parts)

    def folder(self, *parts: str) -> str:
        """A folder in the home, made if need be. The home is its owner's alone."""
        os.makedirs(self.root, mode=0o700, exist_ok=True)
        if os.stat(self.root).st_mode & 0o077:
            os.chmod(self.root, 0o700)
        os.makedirs(self.path(*parts), mode=0o700, exist_ok=True)
        return self.path(*parts)

    @property
    def config(self) -> Config:
        if self._config is None:
            self._config = load_config(self.path("config.toml"))
        return self._config
