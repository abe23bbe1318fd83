"""The vault's pictures, by the names that entries embed them with."""

import base64
from functools import cached_property
from pathlib import Path

from wellworn.base.files import files_under
from wellworn.base.home import Home

MEDIA_TYPES = {
    ".svg": "image/svg+xml", ".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg",
    ".gif": "image/gif", ".webp": "image/webp",
}  # fmt: skip


def is_figure(name: str) -> bool:
    return name.lower().endswith(tuple(MEDIA_TYPES))


def data_address(name: str, content: bytes) -> str:
    """As a picture's source, it can neither run a script nor load anything."""
    return f"data:{MEDIA_TYPES[Path(name).suffix.lower()]};base64,{base64.b64encode(content).decode()}"


class Figures:
    def __init__(self, home: Home) -> None:
        self._vault = Path(home.path("vault")).resolve()

    def find(self, name: str) -> Path | None:
        """The file whose path ends so. A symbolic link cannot lead out of the vault."""
        ending = "/" + name.casefold().lstrip("./")
        found = (Path(path).resolve() for path in self._paths if path.casefold().endswith(ending))
        return next((p for p in found if p.is_relative_to(self._vault) and is_figure(p.name) and p.is_file()), None)

    @cached_property
    def _paths(self) -> list[str]:
        return sorted(files_under(str(self._vault), tuple(MEDIA_TYPES)), key=len)
