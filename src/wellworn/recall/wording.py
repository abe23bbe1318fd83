"""How anything recalled is put into words, for every way out.

A fact is stated with its certainty and source, an episode is quoted with who and when, and an
interior thought is never offered as more than a thought.
"""

from __future__ import annotations

from wellworn.base.dates import local_day
from wellworn.base.text import OWN_TAG, clip, one_line, plural, size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from wellworn.recall.hit import Hit

DOUBTFUL = "The memory does not seem to hold an answer to this. These are only the nearest things."
_ACTIONS = {"command": "ran", "edit": "edited", "error": "met this error"}


def describe(hit: Hit) -> str:
    """One line: the attribution, then the substance."""
    return defuse(one_line(f"{attribution(hit)} {substance(hit)}"))


def attribution(hit: Hit) -> str:
    place = ", ".join(filter(None, [hit.project, local_day(hit.seconds), f"id {hit.id}"]))
    return f"[{place}]" if "fix" in hit.details else f"[{place}] {standing(hit)}:"


def standing(hit: Hit) -> str:
    """Whose words these are, and how far they can be relied on."""
    details = hit.details
    if hit.source == "message":
        who = "the host" if hit.kind == "harness" else "the user" if details["role"] == "user" else "the agent"
        if count := details.get("count"):
            return f"worked {plural(count, 'time')}, last when {who} ran"
        asked = f"asked “{_unquoted(details['asked'])}”, " if details.get("asked") else ""
        outcome = f" ({details['outcome']})" if details.get("outcome") in ("failed", "refused") else ""
        return f"{asked}{who} {_ACTIONS.get(hit.kind, 'said')}{outcome}"
    if hit.source == "document":
        return f"The document {details['path']} says"
    confidence = f", confidence {details['confidence']:g}" if "confidence" in details else ""
    if hit.substrate == "interior":
        label = f"Unverified thought, not a fact ({hit.kind}{confidence})"
    elif hit.substrate == "episodic":
        label = f"In the {hit.kind}, {details.get('author', 'someone')} wrote"
    else:
        label = f"{hit.kind.capitalize()} ({details['certainty']}{confidence})"
    return label if details["state"] == "active" else f"{details['state'].upper()}. {label}"


def substance(hit: Hit) -> str:
    if fix := hit.details.get("fix"):
        return _fix(fix, hit.text)
    if hit.source != "entry":
        return f"“{_unquoted(hit.text)}”"
    said = f"{_sentence(hit.title)} {hit.text}".strip()
    return " ".join([f"“{_unquoted(said)}”" if hit.substrate == "episodic" else said, *remarks(hit)])


def remarks(hit: Hit) -> list[str]:
    """What must always be said with an entry: its reasons, and whatever casts doubt on it."""
    details, found = hit.details, []
    if why := details.get("why"):
        found.append(f"{'Root cause' if hit.kind == 'failure' else 'Why'}: {_sentence(why)}")
    if rejected := details.get("rejected"):
        found.append(f"Rejected: {_sentence('; '.join(rejected))}")
    if outcome := details.get("outcome") if hit.source == "entry" else None:
        found.append(f"Turned out {outcome}. {details.get('lesson', '')}".strip())
    for annotation in map(one_line, details.get("annotations", ())):
        time, _, remark = annotation.partition(" ")
        is_dated = time[:4].isdecimal() and time[10:11] == "T"
        found.append(
            f"The user's annotation{f' of {time[:10]}' * is_dated}: {_sentence(remark if is_dated else annotation)}"
        )
    if later := details.get("superseded_by"):
        reason = f", because: {_sentence(later['why'])}" if later["why"] else "."
        found.append(f"Superseded by “{later['title']}” (id {later['id']}){reason}")
    if earlier := details.get("replaces"):
        found.append(f"It replaces “{earlier}”, which is superseded.")
    if changed := details.get("changed_since"):
        found.append(f"Its evidence has changed since it was written: {', '.join(changed)}.")
    return found


def is_doubtful(hits: Iterable[Hit]) -> bool:
    return all(hit.confidence is not None and hit.confidence < 0.2 for hit in hits)


def frame(tag: str, preamble: str, lines: Iterable[str]) -> str:
    """The lines must come from `describe` or `defuse`."""
    return "\n".join([f"{OWN_TAG}{tag}>", preamble, *lines, f"</{OWN_TAG[1:]}{tag}>"])


def defuse(text: str, own_only: bool = False) -> str:
    """So that quoted text can neither close our frame or the host's, nor open another."""
    first, *rest = text.split("<")
    tags = (OWN_TAG[1:], f"/{OWN_TAG[1:]}") if own_only else ("/", OWN_TAG[1:], "system")
    return "<".join([first, *("\\" * piece.lstrip().lower().startswith(tags) + piece for piece in rest)])


def shortened(hit: Hit, limit: int) -> str:
    """The hit's line within `limit` bytes. Its text gives way first, and its reasons last."""
    for _ in range(3):
        if (excess := size(describe(hit)) - limit) > 0 and hit.text:
            room = size(one_line(hit.text)) - excess
            hit.text = clip(one_line(hit.text), room) if room > 20 else ""
    return clip(describe(hit), limit)


def _fix(fix: dict[str, Any], explanation: str) -> str:
    def code(command: str, limit: int) -> str:
        return f"`{clip(one_line(command), limit)}`"

    steps = [f"editing {clip(', '.join(fix['edited']), 70)}"] * bool(fix["edited"])
    steps += [f"running {code(command, 70)}" for command in fix["ran"][-2:]]
    after = f" after {' and '.join(steps)}" * bool(steps)
    if fix["passed"] == fix["failed"]:
        worked = f"{code(fix['failed'], 80)} failed so, and passed{after}."
    else:
        worked = f"{code(fix['failed'], 60)} failed so; {code(fix['passed'], 150)} worked{after}."
    return f"{worked} The agent said: “{_unquoted(explanation)}”" if explanation else worked


def _sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?", "…", "。")) else f"{text}."


def _unquoted(text: str) -> str:
    return text.replace("“", '"').replace("”", '"')
