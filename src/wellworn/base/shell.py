"""Reading shell commands, as far as matching them needs. Light enough for hooks, which shlex is not."""

from __future__ import annotations

_PREFIXES = frozenset(
    ("!", "{", "command", "do", "else", "env", "exec", "if", "nohup", "sudo", "then", "time", "while")
)
_ERROR_MARKS = (
    "rror: ",
    "error[",
    "error TS",
    "ERROR",
    "FAIL",
    "fatal: ",
    "panic: ",
    "Exception: ",
    "command not found",
)
_LOOKING_PROGRAMS = (
    "awk cat cd cut date diff du echo env fd file find grep head jq ls nl od printf ps pwd rg sed sleep sort "
    "stat tail tee test tr tree true uniq wc which xargs"
)
_LOOKING = frozenset(_LOOKING_PROGRAMS.split())
_GIT_LOOKING = (["status"], ["diff"], ["log"], ["show"], ["branch"], ["grep"], ["rev-parse"], ["ls-files"])
_CHANGING = ("chmod", "cp", "curl", "export", "gh", "git", "kill", "mkdir", "mv", "open", "rm", "touch")
_SHELLS = ("sh", "bash", "zsh")


def simple_commands(command: str) -> list[str]:
    """The parts of a compound command, each with single spaces. Quoted text and here-documents are not split."""
    parts, quotes, part = [], [""], ""
    text = _without_here_documents(command[:20_000].replace("\\\n", " "))
    escaped = False
    for at, character in enumerate(text):
        quote = quotes[-1]
        ends = not quote and character in ";|&\n()`" and not (character == "&" and ">" in text[max(at - 1, 0) : at + 2])
        if escaped or (character == "\\" and quote != "'"):
            escaped, ends = not escaped, False
        elif character == "(" and (not quote or (quote == '"' and part.endswith("$"))):
            quotes.append("")
            ends = True
        elif character == ")" and not quote and len(quotes) > 1:
            quotes.pop()
        elif character in "'\"" and quote in ("", character):
            quotes[-1] = "" if quote else character
        if ends:
            parts.append(part)
        part = "" if ends else part + character
    return [simple for part in (*parts, part) if (simple := " ".join(part.split()))]


def invocations(command: str) -> list[str]:
    """Every way of writing each part: as it is, and without wrappers, variables and the program's folder."""
    found = []
    for part in simple_commands(command):
        words = part.split()
        found.append(part)
        while words and (words[0] in _PREFIXES or ("=" in words[0] and words[0].partition("=")[0].isidentifier())):
            words.pop(0)
            found.append(" ".join(words))
        if words:
            program = words[0].rpartition("/")[2]
            found.append(" ".join([program, *words[1:]]))
            if program in _SHELLS and words[1:2] in (["-c"], ["-lc"]):
                found += invocations(" ".join(words[2:]).strip("'\""))
    return list(dict.fromkeys(found))


def is_everyday(part: str, changing: bool = True) -> bool:
    """Whether a simple command only looks around or, if `changing`, moves files: the same in every project."""
    program, *arguments = part.split() or [""]
    is_looking = program in _LOOKING or (program == "git" and arguments[:1] in _GIT_LOOKING)
    return is_looking or (changing and program in _CHANGING)


def hides_exit_code(command: str) -> bool:
    return "2>&1 |" in command


def first_error_line(output: str) -> int | None:
    """Where the first line starts that programs conventionally use to report a failure."""
    lines = []
    for mark in _ERROR_MARKS:
        if (at := output.find(mark, 0, 200_000)) >= 0:
            start = output.rfind("\n", 0, at) + 1
            # Further in, or after a quote, it is more likely source code that talks about errors.
            if at - start < 160 and '"' not in output[start:at]:
                lines.append(start)
    return min(lines, default=None)


def _without_here_documents(command: str) -> str:
    kept, ending = [], None
    for line in command.split("\n"):
        if ending is None:
            kept.append(line)
            marker = line.partition("<<")[2].lstrip("- ").split()[:1]
            ending = name if marker and (name := marker[0].strip("'\"\\")).isidentifier() else None
        elif line.strip() == ending:
            ending = None
    return "\n".join(kept)
