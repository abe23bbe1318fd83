import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from wellworn.journal.backfill import plan

SIGNING = (True, "note", "Code signing", "Staple it.", "0123abcd")


def read(text):
    return [item[:5] for item in plan.parse(text)]


@pytest.mark.parametrize(
    "saved",
    [
        "- [x] note: Code signing (topic 0123abcd, 2 conversations in shop)\n  - Staple it.\n",
        "\ufeff- [x] note: Code signing (topic 0123abcd)\r\n  - Staple it.\r\n",
        "* [X] Note:Code signing (topic 0123abcd)\n\t* Staple it.",
        "1. [ x ] **note:** _Code signing_ (topic 0123abcd)\n\n   Staple it.",
        "- \\[x\\] note: Code\n  signing (topic\n  0123abcd)\n  Staple it.",
        "+ Code signing (topic 0123abcd) Staple it. <!-- mine -->",
        "- Mac things\n  - [x] Code signing (topic 0123abcd)\n    - Staple it.",
        "<!--\n- [x] note: Hidden\n-->\n\n- a remark\n- [✓] Code signing (topic 0123abcd) Staple it.",
    ],
)
def test_a_plan_is_read_as_editors_save_it(saved, tmp_path):
    (path := tmp_path / "plan.md").write_bytes(saved.encode())
    assert [item[:5] for item in plan.read(str(path))] == [SIGNING]


@pytest.mark.parametrize("line", ["- [ ] note: A", "- [] note: A", "- [-] note: A", "- [x] ~~note: A~~"])
def test_ways_of_saying_no(line):
    assert read(line) == [(False, "note", "A", "", None)]


def test_the_preamble_asks_for_nothing():
    assert read(plan.PREAMBLE) == []


words = st.lists(
    st.sampled_from([*"ab1 \n*_`[]()<>~&#-+=|!\\.:", "[x] ", "&amp;", "note: ", "---", "<!--"]), max_size=12
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], deadline=None, database=None)
@given(words.map("".join), words.map("".join))
def test_a_models_words_stay_words(title, about):
    ((is_ticked, type, read_title, read_about, topic),) = read(plan.item_text("rule", title, about, "0123abcd"))
    assert (is_ticked, type, topic, read_title) == (True, "rule", "0123abcd", " ".join(title.split()))
    assert read_about.removeprefix("About ") == " ".join(about.split())


def test_a_timeline_item_names_its_period():
    assert plan.period_of("path to glory from 2026-01-01 to 2026-02-01") == (
        "path to glory",
        "2026-01-01",
        "2026-02-01",
    )
    assert plan.period_of("shop") == ("shop", None, None)
