"""The vault's files. Each write is atomic, redacted and committed."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from msgspec import structs

from wellworn.base.activity import VAULT_CHANGING, VAULT_EDITED, Activity
from wellworn.base.database import UNWRITABLE, Lock
from wellworn.base.errors import WellwornError
from wellworn.base.files import DRAFTS, flush_folder, write_atomically
from wellworn.base.home import Home
from wellworn.base.private import without_private
from wellworn.base.secrets import cleaned, redact
from wellworn.vault.entry import Entry, check_size, digest, file_name, parse, read_text, render
from wellworn.vault.git import Git, GitError
from wellworn.vault.layout import FIGURES, FORGET_MESSAGE, TYPES, entry_stamps

FORMAT = 1
FORMAT_FILE = ".wellworn/format"
_TEXTS = (".md", ".svg", ".json", ".canvas", ".base")
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_LARGEST_FIGURE = 10 << 20


class Vault:
    def __init__(self, home: Home) -> None:
        self.home, self.folder = home, Path(home.path("vault"))
        self.git, self._activity = Git(self.folder), Activity(home)
        self._written: list[Path] = []
        marker = self.folder / FORMAT_FILE
        if marker.exists() and (version := read_text(marker).strip()) != str(FORMAT):
            raise WellwornError(
                f"{self.folder} was written by a newer Wellworn (format {version}; this one reads {FORMAT}) "
                "and was left untouched. Upgrade: uv tool upgrade wellworn"
            )

    def name_of(self, path: str | Path) -> str:
        return Path(path).relative_to(self.folder).as_posix()

    def read(self, path: str | Path) -> Entry:
        """The entry as its file has it. Pass it through `cleaned` before it is stored or shown."""
        return parse(read_text(path), Path(path), self.name_of(path))

    def cleaned(self, entries: Sequence[Entry]) -> list[tuple[Entry, list[str]]]:
        """Each entry without private text or secrets, and the kinds of secret that it held."""
        fields = [_text_fields(entry) for entry in entries]
        texts = [text for own in fields for value in own.values() for text in _listed(value)]
        results = iter(redact([without_private(text) for text in texts], self.home))
        clean = []
        for entry, own in zip(entries, fields, strict=True):
            changes, kinds = {}, []
            for field, value in own.items():
                found = [next(results) for _ in _listed(value)]
                changes[field] = found[0].text if isinstance(value, str) else [each.text for each in found]
                kinds += [kind for each in found for kind in each.kinds]
            clean.append((structs.replace(entry, **changes), kinds))
        return clean

    def clean(self, entry: Entry) -> Entry:
        return self.cleaned([entry])[0][0]

    @contextmanager
    def changing(self, message: str) -> Iterator[None]:
        """Hold the vault's lock, and commit what was written meanwhile."""
        with Lock(self.home, "vault"):
            self.home.folder("vault", ".wellworn")
            self._finish_what_was_cut_short()
            self._activity.mark(VAULT_CHANGING, "")
            if not (self.folder / FORMAT_FILE).exists():
                self.write_file(self.folder / FORMAT_FILE, f"{FORMAT}\n".encode())
            try:
                yield
            finally:
                written, self._written = self._written, []
                with suppress(*UNWRITABLE):  # the files are saved, and the mark has the next run do the rest
                    self._commit(list(map(self.name_of, written)), message)
                    self._activity.mark(VAULT_CHANGING, None)

    def create(self, entry: Entry) -> Entry:
        """Write a new entry, inside `changing`."""
        entry = self.clean(entry)
        entry.id = entry.id or os.urandom(6).hex()
        entry.created = entry.created or self.home.now()
        folder = Path(self.home.folder("vault", TYPES[entry.type][0]))
        taken, name = {other.casefold() for other in os.listdir(folder)}, file_name(entry.title)
        names = (f"{name}.md" if number == 1 else f"{name} {number}.md" for number in count(1))
        return self._write_entry(folder / next(n for n in names if n.casefold() not in taken), render(entry))

    def update(self, before: Entry, after: Entry) -> Entry:
        """Write a changed entry, inside `changing`. The file keeps its name, line endings and extras."""
        path = Path(before.path)
        text = read_text(path)
        if digest(text) != before.version:
            raise WellwornError(f"{path} changed while it was being revised. Read it again: wellworn show {before.id}")
        if redact([text], self.home)[0].kinds or without_private(text) != text:
            raise WellwornError(f"{path} holds a secret or private text, so it is left untouched. Edit it by hand.")
        self._commit([self.name_of(path)], "Keep an edit made by hand")
        after = structs.replace(self.clean(after), updated=self.home.now())
        newline = "\r\n" if b"\r\n" in path.read_bytes() else "\n"
        return self._write_entry(path, render(after, before, text).replace("\n", newline))

    def remove(self, path: str | Path) -> None:
        Path(path).unlink(missing_ok=True)
        flush_folder(Path(path).parent)
        self._written.append(Path(path))

    def forget(self, entry: Entry) -> None:
        """Remove an entry and its figures, inside `changing`."""
        self._activity.mark(VAULT_CHANGING, self.name_of(entry.path))
        self.remove(entry.path)
        self.remove_figures(entry.body)

    def attach(self, name: str, content: bytes) -> str:
        """Store a figure, inside `changing`. Returns the Markdown that embeds it."""
        suffix = Path(name).suffix.lower()
        is_figure = {".png": content.startswith(b"\x89PNG"), ".svg": b"<svg" in content[:4096]}.get(suffix)
        if not is_figure or len(content) > _LARGEST_FIGURE:
            raise WellwornError(f"{name} is not an SVG or PNG figure of at most {_LARGEST_FIGURE >> 20} MB.")
        if suffix == ".svg":
            content = cleaned(content.decode(errors="replace"), self.home).encode()
        stem = file_name(redact([Path(name).stem], self.home)[0].text)
        stored = f"{stem} {digest(content.hex())[:6]}{suffix}"
        self.write_file(Path(self.home.folder("vault", FIGURES), stored), content)
        return f"![[{stored}]]"

    def remove_figures(self, body: str) -> None:
        """Remove those that `body` embeds and no entry in the vault does, inside `changing`."""
        figures = [figure for figure in (self.folder / FIGURES).glob("*") if f"[[{figure.name}" in body]
        for path in entry_stamps(self.home) if figures else ():
            text = self._text_of(self.name_of(path))
            figures = [figure for figure in figures if figure.name not in text]
        for figure in figures:
            self.remove(figure)

    def write_file(self, path: Path, content: bytes) -> None:
        """Write any other file, inside `changing`."""
        write_atomically(path, content)
        self._written.append(path)

    def commit_hand_edits(self) -> None:
        try:
            with self.changing("Keep edits made by hand"):
                self._remove_drafts()
                self.git.prepare()
                self._written += [self.folder / name for name in self.git.changed() if _is_kept(name)]
        except GitError as error:
            self._commit_later(error)

    def _finish_what_was_cut_short(self) -> None:
        if (forgotten := self._activity.marked(VAULT_CHANGING)) is None:
            return
        self._remove_drafts()
        if forgotten and not (self.folder / forgotten).exists():
            self._commit([forgotten], FORGET_MESSAGE)
        if not self._activity.marked(VAULT_EDITED):
            self._activity.owe(VAULT_EDITED)

    def _remove_drafts(self) -> None:
        """Under the lock, any that exist are a killed writer's."""
        for draft in self.folder.rglob(DRAFTS):
            draft.unlink()

    def _write_entry(self, path: Path, text: str) -> Entry:
        check_size(text)
        self.write_file(path, text.encode(errors="replace"))
        return self.read(path)

    def _commit(self, names: list[str], message: str) -> None:
        """The files are the truth, so a failure here is reported, and the next sweep makes up for it."""
        texts = [f"{name}\n{self._text_of(name)}" for name in names]
        message, *found = (each.text for each in redact([without_private(message), *texts], self.home))
        clean = [name for name, text, after in zip(names, texts, found, strict=True) if without_private(after) == text]
        try:
            if clean:
                self.git.prepare()
                self.git.commit(clean, message)
            self._activity.report("vault history", None)
        except GitError as error:
            self._commit_later(error)

    def _commit_later(self, error: GitError) -> None:
        self._activity.owe(VAULT_EDITED)
        self._activity.report("vault history", f"The vault's latest changes are saved but not committed. {error}")

    def _text_of(self, name: str) -> str:
        path = self.folder / name
        if path.suffix.lower() in _PICTURES or not path.is_file():
            return ""
        return path.read_bytes().replace(b"\0", b"").decode(errors="replace")


def read_figure(path: str) -> bytes:
    """Only so much as shows whether it is too large."""
    file = Path(path).expanduser()
    if not file.is_file():
        raise WellwornError(f"The figure {path} is not a file. Give the path of an SVG or PNG.")
    with file.open("rb") as opened:
        return opened.read(_LARGEST_FIGURE + 1)


def _is_kept(name: str) -> bool:
    hidden = any(part.startswith(".") for part in name.split("/"))
    return name == FORMAT_FILE or (
        name.lower().endswith(_TEXTS + _PICTURES) and (not hidden or name.startswith(".wellworn/"))
    )


def _text_fields(entry: Entry) -> dict[str, str | list[str]]:
    values = structs.asdict(entry)
    texts = {name: value for name, value in values.items() if value and isinstance(value, str | list)}
    return {name: value for name, value in texts.items() if name not in ("id", "path", "version", "checksums")}


def _listed(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value
