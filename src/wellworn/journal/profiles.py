"""A profile for every active project, made without a model: purpose, stack, docs, commands that worked.

Only the text between two markers is Wellworn's. Whatever stands outside them, or was changed between
them, belongs to whoever wrote it.
"""

import json
import re
import tomllib
from collections import Counter
from contextlib import suppress
from pathlib import Path

from apsw import Connection
from msgspec import structs

from wellworn.archive.projects import folders_of, listed_projects
from wellworn.base.activity import Activity
from wellworn.base.database import column, rows
from wellworn.base.dates import DAY
from wellworn.base.errors import WellwornError
from wellworn.base.home import Home
from wellworn.base.private import without_private
from wellworn.base.shell import is_everyday, simple_commands
from wellworn.base.text import clip, one_line
from wellworn.recall.documents import documents_of
from wellworn.recall.index import read_index
from wellworn.recall.upkeep import Upkeep
from wellworn.vault.entry import Entry, digest, read_text, with_defaults
from wellworn.vault.store import Vault

ACTIVE_FOR = 30 * DAY
_BLOCK = re.compile(r"<!-- generated(?P<sums>[ \w]*) -->\n(?P<lines>.*?)\n?<!-- /generated -->", re.S)
_STACKS = {
    "pyproject.toml": "Python", "setup.py": "Python", "requirements.txt": "Python", "uv.lock": "uv",
    "poetry.lock": "Poetry", "package.json": "Node.js", "tsconfig.json": "TypeScript", "bun.lock": "Bun",
    "pnpm-lock.yaml": "pnpm", "yarn.lock": "Yarn", "deno.json": "Deno", "go.mod": "Go", "Cargo.toml": "Rust",
    "Gemfile": "Ruby", "composer.json": "PHP", "pom.xml": "Maven", "build.gradle": "Gradle",
    "build.gradle.kts": "Gradle", "Package.swift": "Swift", "pubspec.yaml": "Dart", "mix.exs": "Elixir",
    "CMakeLists.txt": "CMake", "Makefile": "Make", "Dockerfile": "Docker", "flake.nix": "Nix",
}  # fmt: skip
_LANGUAGES = {
    ".py": "Python", ".ts": "TypeScript", ".tsx": "TypeScript", ".js": "JavaScript", ".go": "Go", ".rs": "Rust",
    ".rb": "Ruby", ".java": "Java", ".kt": "Kotlin", ".swift": "Swift", ".cs": "C#", ".c": "C", ".cpp": "C++",
    ".php": "PHP", ".svelte": "Svelte", ".vue": "Vue", ".tf": "Terraform",
}  # fmt: skip
_PLAIN_COMMAND = re.compile(r"[a-z.][\w./-]*(?: [\w./:=@-]+){0,5}")
# Of a project's profiles, the one to refresh comes last.
_PROFILES = """
    SELECT projects ->> 0, path FROM notes WHERE type = 'profile' AND owner ISNULL AND projects != '[]'
    ORDER BY instr(text, '<!-- generated') > 0, state = 'active', path DESC"""
_ACTIVE = """
    SELECT DISTINCT project FROM sessions
    WHERE project NOT NULL AND ended > ? AND no IN (SELECT session FROM messages WHERE no > ?)"""
# A session that came from another machine has no transcript.
_WORKED_ON_HERE = """
    SELECT EXISTS (SELECT 1 FROM sessions WHERE project = ?1 AND transcript NOT NULL)
        OR EXISTS (SELECT 1 FROM forgotten WHERE name LIKE 'project:%/' || ?1)"""


def refresh_profiles(home: Home, everywhere: bool = False, after_message: int = 0) -> int:
    """Of the projects with messages after that one, or of all. Returns how many profiles changed."""
    db, vault, activity = read_index(home), Vault(home), Activity(home)
    existing, folders = dict(db.execute(_PROFILES)), folders_of(db)
    projects = set(column(db, _ACTIVE, (home.now() - ACTIVE_FOR, after_message)))
    projects |= existing.keys() if everywhere else set()
    changes = list[tuple[Entry | None, Entry, str]]()
    for project in sorted(projects - listed_projects(db, home.config.exclude)):
        if not db.execute(_WORKED_ON_HERE, (project,)).get:
            continue
        with suppress(OSError, WellwornError):  # a file that cannot be read is reported with the others
            before = vault.read(existing[project]) if project in existing else None
            entry = before or Entry(id=digest(f"profile {project}"), type="profile", title=project, projects=[project])
            body = with_facts(entry.body, _facts(db, project, folders.get(project)))
            after, mark = vault.cleaned([structs.replace(entry, body=body)])[0][0], f"profile {digest(project)}"
            # With nothing new here, another machine's facts stand, or the two would take turns for ever.
            if facts_in(entry.body) and activity.marked(mark) == digest(after.body):
                continue
            if after.body == entry.body:
                activity.mark(mark, digest(after.body))
            else:
                changes.append((before, after, mark))
    if changes:
        paths = []
        with vault.changing("Refresh project profiles"):
            for before, after, mark in changes:
                with suppress(WellwornError):  # it was edited just now, or holds a secret
                    paths.append(_write(vault, before, after))
                    activity.mark(mark, digest(after.body))
        Upkeep(home).written(paths)
    return len(changes)


def _write(vault: Vault, before: Entry | None, after: Entry) -> str:
    if before and not after.body:
        vault.remove(before.path)
        return before.path
    return (vault.update(before, after) if before else vault.create(with_defaults(after))).path


def _last_written(profile: Entry) -> tuple[str, str]:
    return f"profile {profile.id}", digest(profile.body)


def facts_in(body: str) -> dict[str, str]:
    """The generated facts that nobody has reworded."""
    block = _BLOCK.search(body)
    lines = [line for line in block["lines"].splitlines() if _sum(line) in block["sums"]] if block else []
    return {name: value for name, _, value in (line.removeprefix("- ").partition(": ") for line in lines)}


def with_facts(body: str, facts: dict[str, str]) -> str:
    block = _BLOCK.search(body)
    written = [line for line in block["lines"].splitlines() if _sum(line) not in block["sums"]] if block else []
    outside = _BLOCK.sub("", body)
    # A fact that someone has reworded stays as they put it.
    reworded = {line.partition(":")[0] for line in written + outside.splitlines()}
    lines = [f"- {name}: {value}" for name, value in facts.items() if value and f"- {name}" not in reworded]
    fresh = "\n".join(
        [f"<!-- generated {' '.join(map(_sum, lines))} -->", *lines, "<!-- /generated -->"] * bool(lines) + written
    )
    return (body[: block.start()] + fresh + body[block.end() :] if block else f"{body}\n\n{fresh}").strip()


def _sum(line: str) -> str:
    return digest(line)[:4]


def _facts(db: Connection, project: str, folder: str | None) -> dict[str, str]:
    query = """
        SELECT kind, text, session FROM sessions JOIN messages ON session = sessions.no
        WHERE project = ? AND kind IN ('edit', 'command') AND outcome = 'ok' AND octet_length(text) < 200
        ORDER BY ended DESC LIMIT 1500"""
    actions = rows(db, query, (project,))
    edited = Counter(_LANGUAGES.get("." + text.rpartition(".")[2]) for kind, text, _ in actions if kind == "edit")
    stack = [name for file, name in _STACKS.items() if folder and Path(folder, file).exists()]
    stack += [name for name, _ in edited.most_common(4) if name]
    documents = [Path(path) for path in documents_of(folder)] if folder else []
    places = (path.relative_to(folder or "").parts for path in documents)
    return {
        "Purpose": _purpose(Path(folder), documents) if folder else "",
        "Stack": ", ".join(dict.fromkeys(stack)),
        "Docs": ", ".join(dict.fromkeys(parts[0] + "/" * (len(parts) > 1) for parts in places)),
        "Commands that worked": ", ".join(_commands({row[1:] for row in actions if row[0] == "command"})),
    }


def _commands(runs: set[tuple[str, int]]) -> list[str]:
    """Those used in most conversations. Only the last part of a compound command is known to have passed."""
    used = set()
    for text, session in runs:
        parts = simple_commands(text)
        for part in parts[-1:] if "|" in text or ";" in text or "\n" in text else parts:
            part = part.removesuffix(" 2>&1")
            if _PLAIN_COMMAND.fullmatch(part) and not is_everyday(part):
                used.add((part, session))
    counts = Counter(part for part, _ in used)
    return [f"`{part}`" for part in sorted(sorted(counts, key=lambda part: (-counts[part], len(part), part))[:6])]


def _purpose(folder: Path, documents: list[Path]) -> str:
    for readme in (path for path in documents if path.parent == folder and path.stem.lower() == "readme"):
        with suppress(OSError, WellwornError):
            paragraphs = re.split(r"\n\s*\n", re.sub(r"^#.*", "", without_private(read_text(readme)), flags=re.M))
            for paragraph in map(one_line, paragraphs):
                if re.match(r"[>*_ ]*\w", paragraph) and len(paragraph) > 15 and "==" not in paragraph:
                    return _safe(paragraph)
    for name, table, load in (
        ("pyproject.toml", "project", tomllib.loads),
        ("Cargo.toml", "package", tomllib.loads),
        ("package.json", "", json.loads),
    ):
        with suppress(OSError, ValueError, LookupError, TypeError, WellwornError):
            manifest = load(read_text(folder / name))
            return _safe(one_line((manifest[table] if table else manifest)["description"]))
    return ""


def _safe(text: str) -> str:
    return clip(text.replace("<!--", "").lstrip("> "), 240)
