import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from wellworn.journal.generated import facts_in, with_facts
from wellworn.journal.sync.entries import Version, merge_entry
from wellworn.journal.sync.lines import merge_lines
from wellworn.vault.layout import CONFLICT_FLAG


def merged(base, ours, theirs):
    base, ours, theirs = (None if text is None else Version(text.encode()) for text in (base, ours, theirs))
    assert merge_entry(base, ours, theirs) == merge_entry(base, theirs, ours)
    return merge_entry(base, ours, theirs).decode()


def entry(body="Text.", day=1, more=""):
    return f"---\nid: abc\nupdated: '2026-03-0{day}T10:00:00+00:00'\n{more}---\n\n{body}\n"


@pytest.mark.parametrize(
    ("base", "first", "second", "result", "clashes"),
    [
        ("abc", "Abc", "aBc", "ABc", 0),
        ("abc", "ABc", "AbC", "ABC", 0),
        ("abc", "ABc", "Abc", "ABc", 0),
        ("abc", "abcx", "abcy", "abcxy", 0),
        ("abc", "abcx", "abcxy", "abcxy", 0),
        ("abc", "ac", "aBc", "aBc", 0),
        ("abc", "ac", "abcx", "acx", 0),
        ("abc", "aXc", "aYc", "aXc", 1),
        (None, "abc", "ac", "abc", 0),
        (None, "aXc", "aYc", "aXc", 1),
    ],
)
def test_lines(base, first, second, result, clashes):
    lines, found = merge_lines(base and list(base), list(first), list(second))
    assert ("".join(lines), len(found)) == (result, clashes)


@settings(max_examples=150, deadline=None, database=None)
@given(st.none() | st.text("abcd"), st.text("abcdWX"), st.text("abcdYZ"))
def test_no_new_line_is_ever_lost(base, first, second):
    lines, clashes = merge_lines(None if base is None else list(base), list(first), list(second))
    assert set(first + second) - set(base or "") <= {*lines, *(line for clash in clashes for line in clash.other)}


def test_the_time_of_an_update_is_no_conflict():
    assert merged(entry("a\nb"), entry("A\nb", 2), entry("a\nB", 3)) == entry("A\nB", 3)


def test_properties_merge_one_by_one_and_keep_their_form():
    text = merged(
        entry(more="tags: [a, b]\npublish: false\ntitle: Old\n"),
        entry(day=2, more="# mine\ntags: [a, c]\npublish: true\ntitle: Ours\n"),
        entry(day=3, more="tags: [a, b, d]\npublish: false\ntitle: Theirs\nconfidence: 0.8\n"),
    )
    properties = yaml.safe_load(text.split("---\n")[1])
    assert properties["tags"] == ["a", "d", "c"]
    assert (properties["publish"], properties["title"], properties["confidence"]) == (True, "Theirs", 0.8)
    assert "# mine\n" in text
    assert "title: Ours" in text.partition(CONFLICT_FLAG)[2]


def test_a_clash_inside_a_code_block_leaves_the_block_whole():
    text = merged(entry("```\nport = 1\n```"), entry("```\nport = 2\n```", 2), entry("```\nport = 3\n```", 3))
    assert text.startswith(entry("```\nport = 3\n```", 3))
    assert "> > port = 2" in text


def test_a_file_saved_on_windows_merges_like_any_other():
    windows = "\ufeff" + entry("A\nb", 3).replace("\n", "\r\n")
    assert merged(entry("a\nb"), windows, entry("a\nB", 2)) == entry("A\nB", 3).replace("\n", "\r\n")


def test_a_day_merges_by_union():
    def day(*lines):
        return entry("\n".join(f"- {line}" for line in lines), more="type: timeline\n")

    assert Version(merged(None, day("a", "b"), day("a", "c")).encode()).body.count("- ") == 3
    text = merged(day("a", "b"), day("a and b"), day("a", "b", "c"))
    assert sorted(Version(text.encode()).body.splitlines()) == ["- a and b", "- c"]


def test_a_day_is_folded_back_to_three_lines():
    ours = entry("- Signed the app.\n- Fixed CI.\n- Chose SQS over Redis.", more="type: timeline\n")
    both = merged(None, ours, entry("- Wrote docs.\n- Released 2.0.", 2, "type: timeline\n"))
    body = "- Signed the app; Fixed CI.\n- Chose SQS over Redis.\n- Wrote docs; Released 2.0."
    assert Version(both.encode()).body == body
    assert sorted(Version(merged(None, both, ours).encode()).body.splitlines()) == sorted(body.splitlines())


def test_a_list_that_one_side_emptied_keeps_only_what_the_other_added():
    text = merged(entry(more="annotations: [a]\n"), entry(day=3), entry(day=2, more="annotations: [a, b]\n"))
    assert Version(text.encode()).values["annotations"] == ["b"]


@pytest.mark.parametrize("base", [None, entry(with_facts("", {"Stack": "C"}))])
def test_generated_facts_never_clash(base):
    ours = entry(with_facts("", {"Stack": "Go"}) + "\n\nDeploys on Fridays.", 2)
    body = Version(merged(base, ours, entry(with_facts("", {"Stack": "Rust"}), 3)).encode()).body
    assert body == with_facts("", {"Stack": "Rust"}) + "\n\nDeploys on Fridays."
    assert facts_in(body) == {"Stack": "Rust"}
