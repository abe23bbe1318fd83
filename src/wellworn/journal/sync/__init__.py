"""One memory on several machines, through a git remote. Light, so that a sweep with no remote pays nothing."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wellworn.base.home import Home

# A section of the vault's git config. A remote that the user added for other purposes is no request to sync.
JOINED = "wellworn"


def has_joined(home: Home) -> bool:
    try:
        with open(home.path("vault", ".git", "config"), "rb") as config:
            return f"[{JOINED}]".encode() in config.read()
    except FileNotFoundError:
        return False


def sync_if_due(home: Home) -> None:
    """The sweep's job."""
    if has_joined(home):
        from wellworn.journal.sync.exchange import sync_in_background

        sync_in_background(home)
