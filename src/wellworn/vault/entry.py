"""An entry, and its form as a file."""

import hashlib
import math
import re
import unicodedata
from datetime import datetime
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from wellworn.base.dates import iso, parse_span
from wellworn.base.errors import WellwornError
from wellworn.base.text import size
from wellworn.vault import front_matter
from wellworn.vault.layout import CERTAINTIES, LIFETIMES, TYPES, substrate_of

LARGEST_ENTRY = 1 << 20
_TIMES = ("created", "updated", "due")
_DERIVED = ("body", "path", "version", "misread")
_CHOICES = {"type": tuple(TYPES), "lifetime": tuple(LIFETIMES), "certainty": CERTAINTIES}
_OTHER_SPELLINGS = {
    "tags": "tag",
    "aliases": "alias",
    "projects": "project",
    "cues": "cue",
    "created": "date",
}


class Entry(Struct, kw_only=True):
    id: str = ""
    type: str = "note"
    title: str
    tags: list[str] = []
    aliases: list[str] = []
    cues: list[str] = []
    projects: list[str] = []
    lifetime: str = ""
    certainty: str = ""
    confidence: float | None = None
    why: str = ""
    rejected: list[str] = []
    evidence: list[str] = []
    checksums: list[str] = []  # of the evidence files, when the entry was written
    supersedes: str = ""
    guard: list[str] = []  # globs over a command or an edited path that are stopped once
    paths: list[str] = []  # globs over the files that a rule is about
    owner: str = ""
    author: str = ""
    status: str = ""  # proposed (waits for the user) or archived
    due: float | None = None
    outcome: str = ""  # of a prediction: true or false
    lesson: str = ""
    annotations: list[str] = []  # the user's remarks, each after its time, that the body does not have yet
    folded: list[str] = []  # those that it has
    created: float = 0
    updated: float = 0
    body: str = ""
    path: str = ""
    version: str = ""
    misread: list[str] = []  # the properties whose value in the file was not understood

    @property
    def substrate(self) -> str:
        return substrate_of(self.type, self.certainty)

    def as_dict(self) -> dict[str, Any]:
        """With times in ISO 8601 and null for what is not set."""
        values = {name: None if value == "" else value for name, value in structs.asdict(self).items()}
        times = {name: iso(time) for name in _TIMES if (time := getattr(self, name))}
        return values | times | {"body": self.body, "substrate": self.substrate}


def read_text(path: str | Path) -> str:
    if Path(path).stat().st_size > LARGEST_ENTRY:
        raise WellwornError(f"{path} is larger than {LARGEST_ENTRY >> 20} MB. Split it by topic.")
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise WellwornError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None


def check_size(text: str) -> None:
    if size(text) > LARGEST_ENTRY:
        raise WellwornError(f"The entry is larger than {LARGEST_ENTRY >> 20} MB. Split it by topic.")


def parse(text: str, path: Path, name: str) -> Entry:
    """The entry in a file. `name` is the file's path in the vault, and stands in for a missing id."""
    properties, body = front_matter.split(text)
    written = front_matter.read(properties)
    heading = re.match(r"\s*# +(.+)", body)
    entry = Entry(title=heading[1].strip() if heading else path.stem, body=body.rstrip(), path=str(path), type="")
    for field, default in structs.asdict(entry).items():
        value = written.get(field) or written.get(_OTHER_SPELLINGS.get(field, ""))
        if value and field not in _DERIVED:
            try:
                setattr(entry, field, _convert(field, value, default))
            except (ValueError, WellwornError):
                entry.misread += [field] * (field != "type")  # other tools have types of their own
    folder = name.partition("/")[0].lower()
    by_folder = next((type for type, (own, _) in TYPES.items() if folder in (own, type)), "note")
    entry.type = entry.type if entry.type in TYPES else by_folder
    entry.id = entry.id or id_by_name(name)
    entry.version = digest(text)
    entry.created = entry.created or entry.updated or path.stat().st_mtime
    entry.updated = entry.updated or entry.created
    return with_defaults(entry)


def with_defaults(entry: Entry) -> Entry:
    if entry.lifetime not in LIFETIMES or entry.type in ("rule", "failure"):
        entry.lifetime = TYPES[entry.type][1]
    if entry.certainty not in CERTAINTIES:
        entry.certainty = "speculative" if substrate_of(entry.type, "") == "interior" else "observed"
    return entry


def render(entry: Entry, before: Entry | None = None, text_before: str = "") -> str:
    """The file for an entry. Of an existing file, only what has changed is written anew."""
    properties = front_matter.split(text_before)[0]
    written = front_matter.read(properties)
    changes: dict[str, object] = {}
    for field, value in structs.asdict(entry).items():
        pinned = written.get("id") != value if field == "id" else field == "created" and field not in written
        if field not in _DERIVED and (before is None or pinned or value != getattr(before, field)):
            changes[field] = _local_time(value) if field in _TIMES else value
            if not value and field in _OTHER_SPELLINGS:
                changes[_OTHER_SPELLINGS[field]] = None
    return front_matter.join(properties, changes, entry.body)


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=6).hexdigest()


def id_by_name(name: str) -> str:
    """The id of an entry whose file gives none, from its path in the vault."""
    return digest(unicodedata.normalize("NFC", name))


def file_name(title: str) -> str:
    """A name that every file system takes and that Obsidian can link to."""
    name = " ".join(re.sub(r'[\x00-\x1f#|^:%\[\]/\\?<>*"]', " ", unicodedata.normalize("NFC", title)).split())
    name = name.encode()[:150].decode(errors="ignore").strip(". ") or "Untitled"
    return f"{name}_" if re.fullmatch(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?", name) else name


def _local_time(seconds: float | None) -> str | None:
    return datetime.fromtimestamp(seconds).astimezone().isoformat(timespec="milliseconds") if seconds else None


def _convert(field: str, value: front_matter.Value, default: object) -> object:
    text = ", ".join(value) if isinstance(value, list) else value.strip()
    if isinstance(default, list):
        return _items(field, value)
    if field in _TIMES:
        return parse_span(text, datetime.now().timestamp())[0]
    if field == "confidence":
        share = float(text.rstrip("% ").replace(",", ".")) / (100 if text.endswith("%") else 1)
        return min(max(share, 0), 1) if math.isfinite(share) else None
    if field == "outcome":
        return {"yes": "true", "no": "false"}.get(text.casefold(), text.casefold())
    if field in _CHOICES:
        choices, chosen = _CHOICES[field], text.casefold()
        (meant,) = [chosen] if chosen in choices else get_close_matches(chosen, choices, n=1, cutoff=0.8)
        return meant
    return text.casefold() if field in ("owner", "status") else text


def _items(field: str, value: front_matter.Value) -> list[str]:
    """A list may be written on one line, where its items cannot hold the separator themselves."""
    separator = {"tags": r"[\s,;]", "projects": "[,;]", "aliases": ",", "evidence": ","}.get(field)
    items = value if isinstance(value, list) else re.split(separator, value) if separator else [value]
    # Obsidian writes a tag after a hash, and a project that has a page as a link.
    markup = "#[] " if field in ("tags", "projects") else None
    return [bare for item in items if (bare := item.strip(markup))]
