"""Entries made fit for other people: no evidence, annotations, private links or paths of this machine."""

import re
from collections.abc import Mapping
from ipaddress import ip_address
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from wellworn.base.database import column
from wellworn.base.errors import WellwornError
from wellworn.base.secrets import cleaned
from wellworn.recall import lookup, wording
from wellworn.recall.scope import STATE, Scope, Viewer
from wellworn.web.figures import Figures, data_address, is_figure
from wellworn.web.links import Link, Names, relinked
from wellworn.web.markup import linked, without_title

Entry = dict[str, Any]

_WITHHELD = "(private)"
_PUBLISHED = ("id", "type", "substrate", "state", "updated", "outcome")
_HOME_FOLDER = r"(?<![\w.~-])(?:/(?:home|Users)/[^/\s`'\")]+|/root(?=/)|[A-Za-z]:[\\/]+Users[\\/]+[^\\/\s`'\")]+)"
_PRIVATE_NAMES = (".localhost", ".local", ".internal", ".lan", ".ts.net")


class Publisher:
    def __init__(self, scope: Scope) -> None:
        def seen_by(viewer: Viewer) -> Scope:
            return Scope(scope.home, scope.db, scope.activity, viewer)

        self._scope, self._figures = scope, Figures(scope.home)
        # A link is followed among all entries, to tell one that is private from one that leads nowhere.
        self.names = Names(seen_by(Viewer(keeper=True)))
        stranger = seen_by(Viewer(guest=True, conversations=False))
        stranger.narrow(notes=f"substrate != 'interior' AND {STATE} IN ('active', 'superseded')")
        self.shared = [entry["id"] for entry in lookup.entries(stranger)]
        self._shared = set(self.shared)
        self._folders = self._local_folders()

    def entry(self, id: str, pages: Mapping[str, str]) -> Entry:
        """A link to an entry stays a link if `pages` has an address for it."""
        opened, hit = lookup.open_note(self._scope, id), lookup.note_with_id(self._scope, id)
        if opened["source"] != "entry":
            raise WellwornError(f"{opened['title']!r} is a document, and only entries can be exported.")

        def public(text: str | None) -> str:
            return self._public(text or "", pages)

        later, successor = opened.get("superseded_by"), None
        if later and later["id"] in self._shared:
            successor = later | {name: public(later[name]) for name in ("title", "why")}
        return {name: opened[name] for name in _PUBLISHED} | {
            "title": self._public(opened["title"], {}),
            "body": public(without_title(opened["body"], opened["title"])).strip(),
            "why": public(opened["why"]),
            **{name: list(map(public, opened[name])) for name in ("projects", "tags", "aliases", "cues", "rejected")},
            "lesson": public(opened["lesson"]),
            "standing": wording.standing(hit),
            "successor": successor,
        }

    def _public(self, text: str, pages: Mapping[str, str]) -> str:
        text = relinked(text, lambda link: link.written if self._figure(link) else self._link(link, pages))
        # Figures come last, so that nothing is looked for in their encoded bytes.
        return relinked(self._without_paths(text), lambda link: self._embedded(link) or link.written)

    def _link(self, link: Link, pages: Mapping[str, str]) -> str:
        if link.is_address:
            return link.written if _is_public(link.target) else link.label.replace(link.target, _WITHHELD)
        id = self.names.id_of(link)
        if id and id in pages:
            return linked(link, pages[id])
        if id and id not in self._shared:
            return link.label if link.label.casefold() not in ("", link.name.casefold()) else _WITHHELD
        return link.label or link.name.rpartition("/")[2]

    def _figure(self, link: Link) -> Path | None:
        return self._figures.find(link.name) if link.is_embed and not link.is_address and is_figure(link.name) else None

    def _embedded(self, link: Link) -> str | None:
        if not (path := self._figure(link)):
            return None
        content = path.read_bytes()
        if path.suffix.lower() == ".svg":
            drawing = cleaned(content.decode(errors="replace"), self._scope.home)
            content = self._without_paths(drawing).encode()
        return linked(link, data_address(path.name, content))

    def _without_paths(self, text: str) -> str:
        for folder, name in self._folders:
            if folder in text:
                text = re.sub(rf"(?<![\w.~-]){re.escape(folder)}(?![\w-])", name.replace("\\", r"\\"), text)
        return re.sub(_HOME_FOLDER, "~", text)

    def _local_folders(self) -> list[tuple[str, str]]:
        """Each with what stands for it, the longest first. A folder at the root, such as /app, tells nothing."""
        worked_in = {
            Path(folder)
            for folder in column(self._scope.db, "SELECT DISTINCT folder FROM sessions")
            if len(Path(folder).parts) > 2 and not re.fullmatch(_HOME_FOLDER, folder)
        } - {Path.home()}
        names = {str(folder): folder.name for folder in worked_in if worked_in.isdisjoint(folder.parents)}
        names[self._scope.home.root] = "~/.wellworn"
        if len(Path.home().parts) > 2:
            names[str(Path.home())] = "~"
        return sorted(names.items(), key=lambda pair: -len(pair[0]))


def as_markdown(entry: Entry) -> str:
    doubts = [f"*{entry['standing']}.*"] * (entry["substrate"] == "interior" or entry["state"] != "active")
    if later := entry["successor"]:
        doubts.append(f"*Superseded by “{later['title']}”.* {later['why']}".strip())
    reasons = {
        "Root cause" if entry["type"] == "failure" else "Why": entry["why"],
        "Rejected": "; ".join(entry["rejected"]),
        "Turned out": entry["outcome"] and f"{entry['outcome']}. {entry['lesson']}".strip(),
    }
    parts = [
        f"# {entry['title']}",
        *doubts,
        entry["body"],
        *(f"**{name}:** {text}" for name, text in reasons.items() if text),
    ]
    return "\n\n".join(filter(None, parts))


def _is_public(address: str) -> bool:
    """Not a file, an app's own scheme, or a host that only a local network knows."""
    try:
        parts = urlsplit(address)
    except ValueError:
        return False
    if parts.scheme not in ("http", "https"):
        return parts.scheme == "mailto" or address.startswith("data:image/")
    host = parts.hostname or ""
    try:
        return ip_address(host).is_global
    except ValueError:
        return "." in host and not host.endswith(_PRIVATE_NAMES)
