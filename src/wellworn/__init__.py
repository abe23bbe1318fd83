"""Long-term memory for coding agents."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wellworn.base.errors import WellwornError
    from wellworn.memory import Hit, Memory, Viewer

__all__ = ["Hit", "Memory", "Viewer", "WellwornError"]


def __getattr__(name: str) -> object:
    # Every hook imports this package, so the API loads only when it is asked for.
    if name in __all__:
        from wellworn import memory

        return getattr(memory, name)
    raise AttributeError(f"module 'wellworn' has no attribute {name!r}")
