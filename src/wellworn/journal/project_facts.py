"""What a project's files and past commands tell about it."""

import json
import re
import tomllib
from collections import Counter
from contextlib import suppress
from pathlib import Path

from apsw import Connection

from wellworn.base.database import rows
from wellworn.base.errors import WellwornError
from wellworn.base.private import without_private
from wellworn.base.shell import is_everyday, simple_commands
from wellworn.base.text import clip, one_line
from wellworn.recall.documents import documents_of
from wellworn.vault.entry import read_text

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
_MOST_LANGUAGES, _MOST_COMMANDS = 4, 6


def facts_about(db: Connection, project: str, folder: str | None) -> dict[str, str]:
    query = """
        SELECT kind, text, session FROM sessions JOIN messages ON session = sessions.no
        WHERE project = ? AND kind IN ('edit', 'command') AND outcome = 'ok' AND octet_length(text) < 200
        ORDER BY ended DESC LIMIT 1500"""
    actions = rows(db, query, (project,))
    edited = Counter(_LANGUAGES.get("." + text.rpartition(".")[2]) for kind, text, _ in actions if kind == "edit")
    stack = [name for file, name in _STACKS.items() if folder and Path(folder, file).exists()]
    stack += [name for name, _ in edited.most_common(_MOST_LANGUAGES) if name]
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
    commonest = sorted(counts, key=lambda part: (-counts[part], len(part), part))[:_MOST_COMMANDS]
    return [f"`{part}`" for part in sorted(commonest)]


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
