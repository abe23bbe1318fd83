from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wellworn.vault import front_matter
from wellworn.vault.entry import parse

SYNTAX = st.sampled_from(
    [*"\n\n :#-[]{}'\"|>&*!?%,\t\x85\u2028a", "---", "title: ", "created: ", "tags:", "  - ", "9999"]
)
TEXTS = st.text() | st.lists(SYNTAX, max_size=25).map("".join)
VALUES = TEXTS.filter(bool) | st.lists(TEXTS.filter(bool), min_size=1, max_size=3)
quickly = settings(max_examples=100, deadline=None)


@quickly
@given(st.dictionaries(st.sampled_from(["title", "why", "tags"]), VALUES), TEXTS)
def test_what_is_written_is_read_back(properties, body):
    written, rest = front_matter.split(front_matter.join("", properties, body))
    assert (front_matter.read(written), rest) == (properties, body.strip("\n"))


@quickly
@given(TEXTS, VALUES)
def test_setting_one_property_disturbs_no_other(text, value):
    before = front_matter.split(f"---\nid: 1\n{text}\n---\n")[0]
    after = front_matter.split(front_matter.join(before, {"why": value}, ""))[0]
    assert after.startswith(before)
    assert front_matter.read(after) == front_matter.read(before) | {"why": value}


@quickly
@given(TEXTS, TEXTS)
def test_any_text_is_an_entry(properties, body):
    entry = parse(f"---\n{properties}\n---\n{body}", Path(__file__), "a.md").as_dict()
    assert entry["type"] == "note" and entry["id"] and entry["created"]


@pytest.mark.parametrize(
    "nesting", ["\n  - " + "[" * 200_000, " " + "{a: " * 100_000, "\n  " + "- " * 200_000 + "a"], ids=len
)
def test_deep_nesting_costs_no_other_property(nesting):
    assert front_matter.read(f"tags:{nesting}\ntitle: Kept\n")["title"] == "Kept"


def test_a_body_that_opens_with_a_rule_is_not_front_matter():
    text = "---\nA line between two rules.\n---\nMore."
    assert front_matter.split(text) == ("", text)
