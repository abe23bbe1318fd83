import json
import os
import subprocess
import time
from pathlib import Path

import pytest
from builders import Claude
from fake_model import Status
from journal.scene import DAY, FILLER, HOUR

from wellworn import Memory
from wellworn.journal.chronicle import write_timeline
from wellworn.journal.timeline import days, entry_id
from wellworn.memory import Viewer
from wellworn.models.asking import ModelError

TODAY = "2026-03-10"


def lines(*lines, day=TODAY):
    return {"days": [{"day": day, "lines": list(lines)}]}


def listed(memory, *query, **filters):
    found = memory.reading(lambda scope: days(scope, *query, **filters))
    return [(row["day"], row["project"], row["lines"]) for row in found]


def test_without_entries_it_lists_titles_by_date_project_and_words(scene):
    scene.talk("Sign the installer", ago=8 * DAY)
    scene.talk("Speed up checkout", ago=DAY)
    scene.talk("Signing keys for the API", project="api")
    installer = ("2026-03-02", "shop", ["Sign the installer"])
    checkout = ("2026-03-09", "shop", ["Speed up checkout"])
    keys = (TODAY, "api", ["Signing keys for the API"])
    assert listed(scene.memory) == [keys, checkout, installer]
    assert listed(scene.memory, limit=1) == listed(scene.memory, project="API") == [keys]
    assert listed(scene.memory, "signed") == [keys, installer]
    assert listed(scene.memory, "sign last week") == listed(scene.memory, until="2026-03-02") == [installer]
    assert listed(scene.memory, "yesterday") == listed(scene.memory, since="1d", until="yesterday") == [checkout]
    assert listed(scene.memory, 'NOT "') == listed(scene.memory, "zebra") == []


def test_days_are_local_and_a_long_conversation_is_on_each_that_it_touched(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Asia/Kathmandu")
        time.tzset()
        talk = Claude(at=time.mktime((2026, 3, 1, 23, 59, 0, 0, 0, -1))).user("Move house")
        for pause in (120, 3 * DAY):
            talk.time += pause
            talk.assistant(FILLER)
        found = listed(Memory())
    time.tzset()
    assert [day for day, _, _ in found] == ["2026-03-05", "2026-03-02", "2026-03-01"]


def test_the_command_shows_commits_beside_titles(cli, user_home):
    folder = user_home / "shop"
    author = {"GIT_AUTHOR_DATE": "2019-05-06T12:00:00"}
    subprocess.run(["git", "init", "-q", folder], check=True)
    for command in ("config user.email me@example.com", "config user.name Me", "commit --allow-empty -qm Launch"):
        subprocess.run(["git", *command.split()], cwd=folder, check=True, env=os.environ | author)
    Claude(folder).exchange("Paint it \x1b[31mred", FILLER)
    cli("index", "--no-embed")
    shown = cli("timeline").stdout
    assert "2019-05-06 Monday\n  shop\n    - Launch" in shown
    assert "Paint it" in shown
    assert "\x1b" not in shown
    assert json.loads(cli("timeline", "launch", "--json").stdout)[0]["day"] == "2019-05-06"
    assert "is not a date" in cli("timeline", "--since", "soon", code=1).stderr


def test_a_day_is_written_whole_and_anew_only_when_it_changes(scene):
    scene.talk("Years ago", ago=900 * DAY)
    talk = scene.talk("Ship the cart")
    scene.run(write_timeline, lines("- One.\nMore", "Two.", "Three.", "Four."))
    scene.run(write_timeline)
    (entry,) = scene.entries()
    assert (entry["id"], entry["evidence"]) == (entry_id(TODAY, "shop"), [talk.id])
    assert entry["path"].endswith(f"timeline/{TODAY} shop.md")
    assert entry["body"] == "- One. More\n- Two.\n- Three."
    scene.talk("Roll back the cart", ago=60)
    scene.run(write_timeline)
    assert len(scene.model.sent) == 1
    scene.now += HOUR
    scene.run(write_timeline, lines("Shipped the cart and rolled it back."))
    assert "Ship the cart" in scene.model.sent[1]
    assert listed(scene.memory, since="7d") == [(TODAY, "shop", ["Shipped the cart and rolled it back."])]


def test_a_routine_day_has_no_line_but_can_be_searched(scene):
    scene.talk("Fix a typo")
    scene.run(write_timeline, lines())
    scene.run(write_timeline)
    assert scene.entries() == listed(scene.memory) == []
    assert listed(scene.memory, "typo") == [(TODAY, "shop", ["Fix a typo"])]


def test_a_failed_call_leaves_the_day_due(scene):
    scene.talk("Ship the cart")
    with pytest.raises(ModelError):
        scene.run(write_timeline, Status(401))
    scene.now += 5 * DAY
    scene.run(write_timeline, lines("Shipped."))
    assert scene.entries()[0]["body"] == "- Shipped."


def test_a_day_edited_by_hand_is_left_alone(scene):
    scene.talk("Ship the cart", ago=2 * HOUR)
    scene.run(write_timeline, lines("Shipped."))
    path = Path(scene.entries()[0]["path"])
    path.write_text(edited := path.read_text().replace("Shipped.", "Shipped, at last."))
    scene.talk("More work")
    scene.run(write_timeline)
    assert (path.read_text(), len(scene.model.sent)) == (edited, 1)


def test_another_machines_share_of_the_day_is_kept(scene):
    scene.talk("Ship the cart")
    id = entry_id(TODAY, "shop")
    scene.memory.add("timeline", f"{TODAY} shop", "- Moved the office.", id=id, projects=["shop"], evidence=["far"])
    scene.run(write_timeline, lines("Moved the office.", "Shipped."))
    assert "another machine: - Moved the office." in scene.model.sent[0]
    assert scene.entries()[0]["evidence"][0] == "far"


@pytest.mark.parametrize("how", ["forget", "pause"])
def test_a_day_goes_with_a_forgotten_conversation_and_is_written_again(scene, how):
    scene.talk("Ship the cart")
    secret = scene.talk("Buy the rival quokkacorp")
    scene.run(write_timeline, lines("Shipped.", "Planned to buy quokkacorp."))
    getattr(scene.memory, how)(secret.id)
    assert scene.files_with("quokkacorp") == []
    scene.run(write_timeline, lines("Shipped."))
    assert "quokkacorp" not in scene.model.sent[1]
    assert listed(scene.memory) == [(TODAY, "shop", ["Shipped."])]


def test_a_confined_project_is_written_apart_and_seen_only_by_its_own(scene):
    scene.set("confine", ["client"])
    scene.talk("Open matter")
    scene.talk("Confined matter", project="client")
    scene.model.otherwise = lines("Worked.")
    scene.run(write_timeline)
    assert sorted(("Open matter" in sent, "Confined matter" in sent) for sent in scene.model.sent) == [(0, 1), (1, 0)]
    assert listed(scene.memory) == [(TODAY, "shop", ["Worked."])]
    assert len(listed(Memory(viewer=Viewer(keeper=True)))) == 2
    assert listed(Memory(viewer=Viewer("guest", guest=True, conversations=False))) == []
