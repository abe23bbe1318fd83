"""Sorting prose by its structure: who spoke, what wraps it, how long it is and what follows."""

import re

# Shorter than this, what an agent says on its way to a tool call only announces the call.
LONGEST_NARRATION = 400
# Shorter than this, what an agent says after its work only reports that it is done.
LONGEST_STATUS = 160
# No person types or pastes more than this.
LONGEST_PROMPT = 250_000

_ELEMENT = re.compile(r"\s*<([a-z]+(?:[-_][a-z]+)+)(?: [^>\n]{0,200})?>")
_HOST_CONTEXT = re.compile(r"system[-_]|ide_|environment_|user_instructions|recommended_|wellworn-")
_HOST_NOTICE = re.compile(
    r"<(?:task-notification|local-command-|command-|bash-|skill>|teammate-)"
    r"|\[Request interrupted[^\]]*\]\Z|# AGENTS\.md instructions|Warmup\Z"
)
_COMMAND = re.compile(r"<command-name>([^<]*)</command-name>.{0,400}?<command-args>(.*)</command-args>", re.S)
_PASTE_TAG = re.compile(r"</?pasted_content[^>\n]{0,80}>")
_WORD = re.compile(r"(?<!\S)[^\W\d_]+(?:['’-][^\W\d_]+)?[.,;?!]?(?!\S)")


def sort_prompt(text: str) -> tuple[str, str]:
    """The kind of a message in the user's role, and its text without what the host wrapped round it."""
    if text[0] == "<":
        if (command := _COMMAND.search(text[:LONGEST_PROMPT])) and len(command[2].split()) > 2:
            return "thought", f"{command[1]} {command[2].strip()}"
        text = _PASTE_TAG.sub("", text).strip()
        own_words, only_elements = _unwrap(text)
        if only_elements:
            return "harness", text
        text = own_words
    if _HOST_NOTICE.match(text):
        return "harness", text
    return ("tool_result_embedded" if _is_mostly_output(text) else "thought"), text


def sort_reply(text: str, *, to_the_user: bool, narrating: bool) -> str:
    if text[0] + text[-1] == "{}":
        return "tool_result_embedded"
    shortest = LONGEST_NARRATION if narrating else 0 if to_the_user else LONGEST_STATUS
    return "thought" if len(text) >= shortest else "procedural"


def _unwrap(text: str) -> tuple[str, bool]:
    """The text after any context that a host put first, and whether there is nothing but elements."""
    at = start = 0
    while opening := _ELEMENT.match(text, at):
        closing = text.find(f"</{opening[1]}>", opening.end())
        if closing < 0:
            break
        is_context = start == at and _HOST_CONTEXT.match(opening[1])
        at = closing + len(opening[1]) + 3
        start = at if is_context else start
    return text[start:].strip(), at == len(text)


def _is_mostly_output(text: str) -> bool:
    """Logs and listings have many lines, few of which read as sentences, and no Markdown headings."""
    if len(text) < 500 or text.count("\n") < 6 or "\n## " in text:
        return False
    lines = text[:20_000].splitlines()
    prose = sum(len(line) for line in lines if len(_WORD.findall(line)) > 0.7 * len(line.split()))
    return prose < 0.25 * sum(map(len, lines))
