"""The shared entries as a static site, with what Cloudflare needs to serve it behind Access."""

import json
import os
import re
from collections import defaultdict
from pathlib import Path

from wellworn.base.errors import WellwornError
from wellworn.base.files import write_atomically
from wellworn.recall.scope import Scope
from wellworn.vault.entry import digest
from wellworn.web import markup
from wellworn.web.gate import POLICY
from wellworn.web.links import links_in
from wellworn.web.publishing import Entry, Publisher
from wellworn.web.rendering import STATIC, templates

# Lists the files of the last export, which are the only ones that the next may replace or remove.
_MANIFEST = ".wellworn-site"
_CLOUDFLARE = Path(__file__).with_name("cloudflare")
_HARMLESS = {".git", ".DS_Store"}
_SETTINGS = "wrangler.jsonc"
_UPLOADED = "*\n!*.html\n!*.css\n!*.svg\n!*.js\nworker.js\n"


def write_site(scope: Scope, folder: Path) -> int:
    """Returns how many entries it has."""
    earlier = _earlier_files(folder)
    entries, files = _site(scope)
    if foreign := sorted(name for name in files.keys() - earlier if (folder / name).exists()):
        raise WellwornError(f"{folder / foreign[0]} is not from an export, and would be overwritten. Move it away.")
    folder.mkdir(parents=True, exist_ok=True)
    # The manifest covers both exports until the end, so that an interrupted one can be repeated.
    write_atomically(folder / _MANIFEST, "\n".join(sorted(earlier | files.keys())).encode())
    for name in earlier - files.keys():
        (folder / name).unlink(missing_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    if not (folder / _SETTINGS).exists():
        (folder / _SETTINGS).write_bytes((_CLOUDFLARE / _SETTINGS).read_bytes())
    write_atomically(folder / _MANIFEST, "\n".join(sorted(files)).encode())
    return len(entries)


def _earlier_files(folder: Path) -> set[str]:
    if (folder / _MANIFEST).is_file():
        listed = (folder / _MANIFEST).read_text(encoding="utf-8-sig").splitlines()
        return set(listed) & set(os.listdir(folder))
    is_empty = folder.is_dir() and _HARMLESS.issuperset(os.listdir(folder))
    if folder.exists() and not is_empty:
        raise WellwornError(
            f"{folder} holds something other than an exported site, and was left untouched. Name a new folder."
        )
    return set()


def _site(scope: Scope) -> tuple[list[Entry], dict[str, str]]:
    publisher = Publisher(scope)
    pages = {id: _page_name(id) for id in publisher.shared}
    entries = [publisher.entry(id, pages) for id in pages]
    backlinks = defaultdict(list)
    for entry in entries:
        for page in {link.target for link in links_in(entry["body"])} - {pages[entry["id"]]}:
            backlinks[page].append(entry)

    def render(template: str, **context: object) -> str:
        return templates.get_template(f"site/{template}.html").render(context, pages=pages, policy=POLICY)

    files = {
        pages[entry["id"]]: render(
            "entry", entry=entry, body=markup.html(entry["body"]), backlinks=backlinks[pages[entry["id"]]]
        )
        for entry in entries
    }
    copied = [*(STATIC / name for name in ("base.css", "keys.js", "site.js", "mark.svg")), _CLOUDFLARE / "worker.js"]
    files |= {path.name: path.read_text(encoding="utf-8") for path in copied}
    texts = json.dumps([[entry["title"], _searched(entry)] for entry in entries], ensure_ascii=False)
    index = {
        "index.html": render("index", entries=entries),
        "texts.js": f"const texts = {texts};\n".replace("<", r"\u003c"),
    }
    return entries, files | index | {".assetsignore": _UPLOADED}


def _page_name(id: str) -> str:
    """An id that was written by hand could be anything."""
    return f"{id if re.fullmatch('[0-9a-f]{12}', id) else digest(id)}.html"


def _searched(entry: Entry) -> str:
    lists = (entry[name] for name in ("projects", "tags", "aliases", "cues", "rejected"))
    return markup.bare("\n".join([entry["type"], entry["body"], entry["why"], *map(" ".join, lists)]))
