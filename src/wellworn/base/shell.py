"""Reading shell commands, as far as matching them needs. Light enough for hooks, which shlex is not."""

from __future__ import annotations

_KEYWORDS = ("!", "{", "do", "elif", "else", "if", "then", "until", "while")
_WRAPPERS = ("command", "env", "exec", "nice", "nohup", "sudo", "time", "timeout", "xargs")
_OPTIONS_WITH_A_VALUE = ("-u", "-C", "-c", "-I")
_ERROR_MARKS = (
    "rror: ",
    "error[",
    "error TS",
    "ERROR",
    "FAIL",
    "fatal: ",
    "panic: ",
    "panicked at",
    "npm error",
    "npm ERR!",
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
_ENDS_OF_A_MARKER = str.maketrans(dict.fromkeys("'\"\\;|&>)", " "))


def simple_commands(command: str) -> list[str]:
    """The parts of a compound command, each with single spaces. Quoted text and here-documents are not split.

    A substitution stays in its command, and follows it as a part of its own.
    """
    text = _without_here_documents(command.replace("\\\n", " "))[:20_000] + "\n"
    parts: list[tuple[int, str]] = []
    enclosing: list[tuple[int, str, str]] = []  # where each command started, its open quote, and what resumes it
    start = at = 0
    quote = ""
    while at < len(text):
        character, before = text[at], text[at - 1]
        if character == "\\" and quote != "'":
            at += 1
        elif enclosing and character == enclosing[-1][2] and not quote:
            parts.append((start, text[start:at]))
            start, quote, _ = enclosing.pop()
        elif (character == "`" and quote != "'") or (character == "(" and (not quote or quote + before == '"$')):
            enclosing.append((start, quote, "`" if character == "`" else ")"))
            start, quote = at + 1, ""
        elif character in "'\"" and quote in ("", character):
            quote = "" if quote else character
        elif not quote and character == "#" and before.isspace():
            parts.append((start, text[start:at]))
            start = at = text.index("\n", at)
        elif not quote and character in ";|&)\n" and not (character == "&" and ">" in (before, text[at + 1])):
            parts.append((start, text[start:at]))
            start = at + 1
        at += 1
    parts += [(unclosed, text[unclosed:]) for unclosed in (start, *(outer[0] for outer in enclosing))]
    return [simple for _, part in sorted(parts) if (simple := " ".join(part.split())) and simple[0] != "("]


def invocations(command: str) -> list[str]:
    """Every way of writing each part: as it is, and without wrappers, variables and the program's folder."""
    found = []
    for part in simple_commands(command):
        words = _words(part)
        found.append(part)
        while words and words[:2] != ["command", "-v"] and _leads_in(words[0]):
            words = _after_options(words[1:])
            found.append(" ".join(words))
        if words:
            program, arguments = words[0].lstrip("\\").rpartition("/")[2], words[1:]
            found.append(" ".join([program, *arguments]))
            if program == "git":
                found.append(" ".join([program, *_after_options(arguments)]))
            elif program in _SHELLS and len(arguments) > 1 and arguments[0][0] + arguments[0][-1] == "-c":
                script = arguments[1]
                found += invocations(script[1:-1] if script[0] in "'\"" else script)
    return list(dict.fromkeys(filter(None, found)))


def is_everyday(part: str, changing: bool = True) -> bool:
    """Whether a simple command only looks around or, if `changing`, moves files: the same in every project."""
    program, *arguments = part.split() or [""]
    is_looking = program in _LOOKING or (program == "git" and arguments[:1] in _GIT_LOOKING)
    return is_looking or (changing and program in _CHANGING)


def only_looks(command: str) -> bool:
    return all(is_everyday(part, changing=False) and not _writes(part) for part in simple_commands(command))


def hides_exit_code(command: str) -> bool:
    """Whether a program that does some work hands over to `tail`, `true` or the like. Quick, for indexing."""
    if "|" not in command:
        return False
    plain = command.replace("2>&1|", " | ").replace("|&", "|").replace("||", "|")
    for statement in _without_here_documents(plain).replace("&&", "\n").replace(";", "\n").split("\n"):
        first, *later = (is_everyday(part, changing=False) for part in statement.split(" | "))
        if later and later[-1] and not first:
            return True
    return False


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


def _words(part: str) -> list[str]:
    """With their quotes."""
    words: list[str] = []
    for word in part.split():
        opening = next((mark for mark in words[-1] if mark in "'\""), "") if words else ""
        if opening and words[-1].count(opening) % 2:
            words[-1] += f" {word}"
        else:
            words.append(word)
    return words


def _writes(part: str) -> bool:
    program, *arguments = _words(part.replace("> ", ">"))
    is_redirected = any(word[0] == ">" and not word.startswith((">/dev/", ">&")) for word in arguments)
    return is_redirected or (program == "sed" and any(word.startswith("-i") for word in arguments))


def _leads_in(word: str) -> bool:
    return word in _KEYWORDS or word in _WRAPPERS or ("=" in word and word.partition("=")[0].isidentifier())


def _after_options(words: list[str]) -> list[str]:
    while words and words[0][0] in "-0123456789":
        words = words[2 if words[0] in _OPTIONS_WITH_A_VALUE else 1 :]
    return words


def _without_here_documents(command: str) -> str:
    if "<<" not in command:
        return command
    kept, lines = [], command.split("\n")
    bare, at = [line.strip() for line in lines], 0
    while at < len(lines):
        kept.append(lines[at])
        marker = lines[at].partition("<<")[2].lstrip("- ").translate(_ENDS_OF_A_MARKER).split()[:1]
        at += 1
        # With no line to end it, it was a shift or quoted text.
        if marker and marker[0] in bare[at:]:
            at = bare.index(marker[0], at) + 1
    return "\n".join(kept)
