import json
import os
import re
import subprocess
import threading
from pathlib import Path

import pytest
from fake_model import Status
from journal.scene import DAY, FILLER, obliging

from wellworn.base.errors import WellwornError
from wellworn.journal.backfill.run import Backfill
from wellworn.models.asking import ModelError
from wellworn.recall.upkeep import Upkeep


def start(scene, **options):
    scene.model.otherwise = obliging
    scene.memory.index(embed=False)
    return Backfill(scene.home, **options)


def edit(backfill, change):
    path = Path(backfill.path)
    path.write_text(change(path.read_text()))


def test_it_stops_at_a_plan_and_then_writes_what_the_user_left_in_it(scene):
    signing = scene.talk("About signing", ago=400 * DAY)
    scene.talk("About caching", ago=300 * DAY)
    scene.talk("Rotate the wildcard certificate", ago=200 * DAY)
    backfill = start(scene)
    assert backfill.harvest_calls() == 1
    backfill.draft()
    assert not scene.entries()
    assert ": 3 model calls" in Path(backfill.path).read_text()
    edit(backfill, lambda text: text.replace("[x] note: caching", "[ ] note: caching"))
    edit(
        backfill,
        lambda text: text.replace("note: signing", "rule: Always staple").replace("from 2025-02-03", "from 2025-05-01"),
    )
    edit(backfill, lambda text: f"{text}- [x] Wildcard certificates\n- [x] Zebras\n")
    asked, remaining = len(scene.model.sent), backfill.remaining()
    report = backfill.write()
    assert len(scene.model.sent) - asked == remaining.calls == 3
    written = {entry["title"]: entry for entry in scene.entries()}
    assert written.keys() == {"Always staple", "Wildcard certificates", "2025-05-14 shop", "2025-08-22 shop"}
    assert (written["Always staple"]["state"], written["Always staple"]["evidence"][0]) == ("proposed", signing.id)
    assert len(report["skipped"]) == 1
    assert backfill.remaining().calls == backfill.harvest_calls() == 0


def test_a_later_backfill_adds_only_what_is_new_and_keeps_the_edits(scene):
    scene.talk("About signing", ago=9 * DAY)
    (backfill := start(scene)).draft()
    edit(backfill, lambda text: text.replace("- [x] note: signing", "My remark.\n\n- [ ] note: signing"))
    before = Path(backfill.path).read_text()
    scene.talk("About caching", ago=2 * DAY)
    start(scene).draft()
    assert "About signing" not in scene.model.sent[2]
    assert Path(backfill.path).read_text().startswith(before)
    assert [item.title for item, _ in backfill.remaining().topics] == ["caching"]


def test_calls_run_together_and_none_that_succeeded_is_repeated(scene):
    for topic in ("signing", "caching", "billing"):
        scene.talk(f"About {topic}")
    progress = []
    backfill = start(scene, jobs=3, progress=lambda *step: progress.append(step))
    scene.model.script = [obliging, Status(401)]
    with pytest.raises(ModelError, match="again to go on"):
        backfill.draft()
    assert backfill.has_candidates()
    backfill.draft()
    assert len(scene.model.sent) == 3

    together = threading.Barrier(3, timeout=30)

    def one_fails(sent):
        together.wait()
        return Status(401) if "note: billing" in sent else obliging(sent)

    scene.model.script = [one_fails] * 3
    with pytest.raises(ModelError):
        backfill.write()
    assert [entry["title"] for entry in backfill.write()["entries"]] == ["billing"]
    assert (len(scene.entries()), len(scene.model.sent)) == (3, 7)
    assert ("Writing", 3, 3) in progress


def test_candidates_too_many_for_one_call_meet_again(scene):
    talk = scene.talk("Nothing much")
    sample = {"session": talk.id, "text": FILLER}
    clusters = [{"label": f"label {n}", "sessions": 4, "samples": [sample] * 3} for n in range(100)]
    (backfill := start(scene)).draft(lambda: clusters)
    assert len(scene.model.sent) == 1 + 2 + 1
    assert len(backfill.remaining().topics) == 100


def test_expired_transcripts_are_made_up_for_by_prompts_and_commits(scene, user_home):
    folder, then = user_home / "shop", int(scene.now - 700 * DAY)
    subprocess.run(["git", "init", "-q", folder], check=True)
    for command in ("config user.email me@example.com", "config user.name Me"):
        subprocess.run(["git", *command.split()], cwd=folder, check=True)
    for message, time in (("Begin", then - 900 * DAY), ("Staple the ticket", then + 600)):
        dated = os.environ | {"GIT_AUTHOR_DATE": f"{time} +0000"}
        subprocess.run(["git", "commit", "--allow-empty", "-qm", message], cwd=folder, check=True, env=dated)
    line = {"display": "About signing", "timestamp": then * 1000, "project": str(folder), "sessionId": "expired"}
    (user_home / ".claude").mkdir()
    (user_home / ".claude/history.jsonl").write_text(json.dumps(line) + "\n")
    scene.memory.index(embed=False)
    Upkeep(scene.home).commits()
    (backfill := start(scene)).draft()
    assert "user: About signing\ncommit: Staple the ticket" in scene.model.sent[0]
    assert "Begin" not in scene.model.sent[0]
    backfill.write()
    assert any("[2] commit: Staple the ticket" in sent for sent in scene.model.sent)
    assert {entry["title"] for entry in scene.entries()} == {"signing", "2021-10-22 shop", "2024-04-09 shop"}


def test_a_forgotten_conversation_leaves_the_plan_and_the_state(scene):
    scene.talk("About signing")
    secret = scene.talk("About quokkacorp")
    (backfill := start(scene)).draft()
    edit(
        backfill,
        lambda text: text + "\n<!--\n" + next(line for line in text.splitlines() if "quokka" in line) + "\n-->\n",
    )
    scene.memory.forget(secret.id)
    assert scene.files_with("quokkacorp") == []
    assert [item.title for item, _ in backfill.remaining().topics] == ["signing"]


def test_a_forgotten_project_leaves_the_plan(scene):
    scene.talk("About signing", project="quokkacorp", ago=9 * DAY)
    (backfill := start(scene)).draft()
    scene.memory.forget(project="quokkacorp")
    assert "quokkacorp" not in Path(backfill.path).read_text()


def test_a_confined_project_is_backfilled_apart_and_only_from_inside(scene, user_home, monkeypatch):
    (folder := user_home / "client").mkdir()
    scene.set("confine", ["client"])
    scene.talk("About signing")
    scene.talk("About quokkacorp", project=folder)
    assert start(scene).harvest_calls() == 1
    monkeypatch.chdir(folder)
    (backfill := start(scene)).draft()
    monkeypatch.chdir(user_home)
    assert [item.title for item, _ in backfill.remaining().topics] == ["signing"]
    monkeypatch.chdir(folder)
    assert len(backfill.write()["entries"]) == 2
    assert not [sent for sent in scene.model.sent if "quokkacorp" in sent and re.search(r"\bsigning", sent)]


def test_a_project_excluded_after_planning_is_not_written(scene):
    scene.talk("About signing", ago=9 * DAY)
    start(scene).draft()
    scene.set("exclude", ["shop"])
    assert Backfill(scene.home).write()["entries"] == []
    assert len(scene.model.sent) == 2


def test_the_command(scene, cli):
    scene.talk("About signing")
    scene.model.otherwise = obliging
    assert "no plan" in cli("backfill", "--write", code=1).stderr
    assert "no project 'shpo'" in cli("backfill", "--project", "shpo", code=1).stderr
    assert "1 model call to harvest" in cli("backfill", "--dry-run").stdout
    assert not scene.model.sent
    assert "1 topic and 1 day takes 2 model calls" in cli("backfill").stdout
    assert json.loads(cli("backfill", "--json").stdout)["calls"] == 2
    assert len(scene.model.sent) == 2
    scene.set("daily_calls", 3)
    assert "daily_calls" in cli("backfill", "--write", "-j1", code=1).stderr
    scene.set("daily_calls", 9)
    assert "1 day" in cli("backfill", "--write").stdout
    assert len(scene.entries()) == 2
    scene.set("model", "")
    assert "wellworn config model" in cli("backfill", code=1).stderr


def test_a_plan_that_cannot_be_read_is_named_and_outlives_an_unrelated_forgetting(scene):
    scene.talk("About signing")
    other = scene.talk("Nothing much")
    (backfill := start(scene)).draft()
    Path(backfill.path).write_bytes(saved := "- [x] note: Größe\n".encode("latin-1"))
    scene.memory.forget(other.id)
    with pytest.raises(WellwornError, match=r"plan\.md is not UTF-8"):
        backfill.write()
    assert Path(backfill.path).read_bytes() == saved
