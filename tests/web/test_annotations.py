import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from fake_model import FakeModel, Status

from wellworn import Memory, WellwornError
from wellworn.base.home import Home
from wellworn.journal.annotations import annotate, annotations_of, fold_annotations
from wellworn.journal.sweep import jobs

BODY = "Sign the helper before the app. Staple the ticket afterwards."
EXTENDED = (
    f"{BODY} Each quarter the keychain password is rotated, and the build machine then has to be unlocked by hand."
)


def after(minutes):
    return Home(clock=lambda: time.time() + 60 * minutes)


def states(memory, id):
    entry = memory.show(id)
    return [(each.text, each.is_folded) for each in annotations_of(entry["annotations"], entry["folded"])]


@pytest.fixture
def post(memory):
    return memory.add("post", "Signing Mac apps", BODY)["id"]


def test_an_annotation_is_in_the_file_at_once_and_recalled_with_the_entry(home, memory, post):
    text = "Unlock the keychain first:\r\n\r\n---\r\nid: other\r\n- für Größe"
    entry = annotate(home, post, text)
    assert "Unlock the keychain" in Path(entry.path).read_text(encoding="utf-8")
    assert (entry.id, entry.body) == (post, BODY)
    assert states(memory, post) == [(text.replace("\r", ""), False)]
    for query in ("keychain", "staple"):
        assert "Unlock the keychain" in memory.describe(memory.search(query)[0])
    memory.revise(post, BODY.replace("afterwards", "later"), why="Reword")
    assert len(states(memory, post)) == 1


def test_secrets_and_private_text_are_not_stored(home, post):
    secret = "sk-ant-api03-" + "q7Zr" * 23
    written = Path(annotate(home, post, f"The key is {secret}. <private>Ask Sam.</private>").path).read_text("utf-8")
    assert "The key is" in written and secret not in written and "Sam" not in written
    with pytest.raises(WellwornError, match="empty"):
        annotate(home, post, " <private>All of it.</private> ")


def test_annotations_made_together_are_all_kept(memory, post):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: annotate(Home(), post, f"Remark {number}"), range(4)))
    assert sorted(states(memory, post)) == [(f"Remark {number}", False) for number in range(4)]


def test_they_are_folded_once_the_newest_is_ten_minutes_old_and_may_extend_a_post(home, memory, post):
    assert fold_annotations in jobs().values()
    with pytest.raises(WellwornError, match="not extended"):
        memory.revise(post, EXTENDED, why="More")
    annotate(home, post, "password rotates quarterly")
    annotate(after(8), post, "then unlock by hand")
    assert fold_annotations(after(30)) == 0
    with FakeModel({"body": EXTENDED}) as model:
        model.choose(home)
        assert [fold_annotations(after(minutes)) for minutes in (17, 19, 40)] == [0, 1, 0]
    (sent,) = model.sent
    assert "rotates quarterly" in sent and "unlock by hand" in sent
    assert memory.show(post)["body"] == EXTENDED
    assert states(memory, post) == [("password rotates quarterly", True), ("then unlock by hand", True)]


def test_a_fold_that_loses_material_is_refused_and_not_paid_for_again(home, memory, post):
    annotate(home, post, "Rotate the password.")
    private = Memory(agent="scout").add("rule", "Be brief", "One line.", private=True)["id"]
    annotate(home, private, "Two at most.")
    with FakeModel(
        otherwise=lambda text: {"body": "One line. Two at most." if "Be brief" in text else "Rotate it."}
    ) as model:
        model.choose(home)
        for _ in range(2):
            with pytest.raises(WellwornError, match=r"Signing Mac apps.*by hand"):
                fold_annotations(after(11))
    assert len(model.sent) == 3 and sum('dropped_last_time":' in text for text in model.sent) == 1
    assert (memory.show(post)["body"], states(memory, post)) == (BODY, [("Rotate the password.", False)])
    assert states(Memory(agent="scout"), private) == [("Two at most.", True)]


def test_nothing_is_lost_to_a_failed_call_or_to_an_annotation_made_during_one(home, memory, post):
    def interrupted(_):
        annotate(Home(), post, "second")
        return {"body": EXTENDED}

    annotate(home, post, "first")
    with FakeModel(interrupted, Status(401)) as model:
        model.choose(home)
        assert fold_annotations(after(11)) == 0
        with pytest.raises(WellwornError):
            fold_annotations(after(11))
    assert (memory.show(post)["body"], states(memory, post)) == (BODY, [("first", False), ("second", False)])


def test_a_note_written_by_hand_keeps_its_form(home, memory):
    path = Path(home.folder("vault", "notes"), "Tea.md")
    path.write_bytes(b"\xef\xbb\xbf---\r\ntitle: Tea: a guide\r\ncssclasses: [wide] # mine\r\n---\r\n\r\nSteep it.\r\n")
    (entry,) = memory.entries()
    annotate(home, entry["id"], "Three minutes.")
    assert b"title: Tea: a guide\r\ncssclasses: [wide] # mine\r\n" in path.read_bytes()
    assert states(memory, entry["id"]) == [("Three minutes.", False)]
