"""What an entry must have, and what a revision may not do."""

import re

from wellworn.base.errors import WellwornError
from wellworn.base.terms import terms
from wellworn.base.text import clip, one_line
from wellworn.vault.entry import Entry
from wellworn.vault.layout import CERTAINTIES, LIFETIMES, TYPES

LONGEST_TITLE = 300
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")
_ROOT_CAUSE = re.compile(r"^[^\w\n]*(?:root )?cause\b", re.I | re.M)
_MARKER = re.compile(r"^(?:[-*+>#]+|\d+[.)])(?: |$)")
_LINK = re.compile(r"(?<!!)\[\[(?:[^\[\]|]*\|)?([^\[\]]*)\]\]")
# A sentence that keeps this share of its words has been corrected, not dropped.
_KEPT = 0.6
_MOST_LISTED = 20


class LostMaterialError(WellwornError):
    def __init__(self, entry: Entry, lost: list[str]) -> None:
        listing = "".join(f"\n  - {clip(sentence, 200)}" for sentence in lost[:_MOST_LISTED])
        more = f"\n  … and {len(lost) - _MOST_LISTED} more" if len(lost) > _MOST_LISTED else ""
        super().__init__(
            f"The revision of {entry.title!r} would drop:{listing}{more}\nKeep these, or allow it with --allow-removal."
        )
        self.lost = lost


class OutdatedReadError(WellwornError):
    def __init__(self, entry: Entry) -> None:
        super().__init__(f"{entry.title!r} has changed since you read it. Read it again: wellworn show {entry.id}")


def check_entry(entry: Entry) -> None:
    for field, allowed in (
        ("type", TYPES),
        ("lifetime", ("", *LIFETIMES)),
        ("certainty", ("", *CERTAINTIES)),
    ):
        if (value := getattr(entry, field)) not in allowed:
            raise WellwornError(f"{value!r} is not a {field}. Choose from: {', '.join(filter(None, allowed))}.")
    has_cause = entry.why.strip() or _ROOT_CAUSE.search(entry.body)
    demands = (
        (not entry.title.strip(), "An entry needs a title that names its topic (--title)."),
        (
            len(entry.title) > LONGEST_TITLE,
            f"A title has at most {LONGEST_TITLE} characters. Put the rest in the body.",
        ),
        (entry.type == "decision" and not entry.why.strip(), "A decision needs its reason (--why)."),
        (entry.type == "failure" and not has_cause, "A failure needs its root cause (--why)."),
        (
            entry.type == "failure" and not entry.body.strip(),
            "A failure needs a prevention rule, as its body.",
        ),
        (entry.type in ("note", "post") and not entry.body.strip(), f"A {entry.type} needs a body."),
        (
            entry.type == "prediction" and entry.confidence is None,
            "A prediction needs a --confidence from 0 to 1.",
        ),
        (entry.confidence is not None and not 0 <= entry.confidence <= 1, "A confidence is from 0 to 1."),
        (
            entry.guard and entry.type not in ("rule", "failure"),
            "Only a rule or a failure can carry a guard.",
        ),
        (
            any(not glob.strip("*?/ ") for glob in entry.guard),
            "A guard that matches everything would guard nothing.",
        ),
        (
            entry.type in ("rule", "failure") and entry.lifetime not in ("", "constitutional"),
            f"A {entry.type} never expires. Retire it with --supersedes instead of a lifetime.",
        ),
    )
    for is_unmet, demand in demands:
        if is_unmet:
            raise WellwornError(demand)


def sentences(text: str) -> list[str]:
    """Without list markers or link markup, which come and go without changing what is said."""
    pieces = (_MARKER.sub("", one_line(piece)) for piece in _SENTENCE_END.split(_LINK.sub(r"\1", text)))
    return [piece for piece in pieces if any(map(str.isalnum, piece))]


def altered_material(before: str, after: str) -> list[str]:
    """The sentences of `before` that `after` does not have word for word."""
    kept = set(sentences(after))
    rewrapped = " ".join(sentences(after))
    return [s for s in sentences(before) if s not in kept and (len(s) < 25 or s not in rewrapped)]


def lost_material(before: str, after: str) -> list[str]:
    """The altered sentences that the new wording does not carry on."""
    altered, fresh = altered_material(before, after), terms(" ".join(altered_material(after, before)))
    if len(fresh) < _KEPT * len(terms(" ".join(altered))):
        return altered
    wording = set(fresh)
    return [s for s in altered if len(wording.intersection(terms(s))) < _KEPT * len(set(terms(s)))]


def check_not_extended(post: Entry, body: str) -> None:
    growth = len(terms(body)) - len(terms(post.body))
    if growth > 12 or (growth > 2 and len(sentences(body)) > len(sentences(post.body))):
        raise WellwornError(
            f"{post.title!r} is a post: it can be corrected but not extended. "
            "Write what is new as a note: wellworn add --type note"
        )
