import pytest
from fake_model import Status
from journal.scene import DAY

from wellworn import Memory
from wellworn.journal.folding import fold_logs
from wellworn.models.asking import ModelError

SUMMARY = {"summaries": [{"title": "Moving the queue", "body": "It ended in Postgres.", "logs": [1, 2, 9]}]}


def logs(scene, word, count=3, **properties):
    ids = []
    for number in range(count):
        scene.now += 60
        ids.append(scene.memory.add("log", f"{word} {number}", "Worked on it.", **properties)["id"])
    return ids


def test_lapsed_logs_become_a_summary_and_stay_in_the_archive(scene):
    first, second, _ = logs(scene, "Queue", projects=["shop"])
    scene.run(fold_logs)
    scene.now += 31 * DAY
    logs(scene, "Recent", 1, projects=["shop"])
    with pytest.raises(ModelError):
        scene.run(fold_logs, Status(401))
    scene.now += DAY
    scene.run(fold_logs, SUMMARY)
    assert "Recent" not in scene.model.sent[1]
    (hit,) = scene.memory.search("queue", keyword=True)
    summary = scene.memory.show(hit.id)
    assert (summary["title"], summary["evidence"], summary["projects"]) == (
        "Moving the queue",
        [first, second],
        ["shop"],
    )
    original = scene.memory.show(first)
    assert (original["status"], original["body"]) == ("archived", "Worked on it.")
    scene.now += 200 * DAY
    scene.run(fold_logs)
    assert len(scene.model.sent) == 2


def test_projects_are_folded_apart_and_private_logs_not_at_all(scene):
    logs(scene, "Shop", projects=["shop"])
    logs(scene, "Client", projects=["client"])
    for _ in range(3):
        Memory(agent="scout", clock=lambda: scene.now).add("log", "Private 1", "Seen.", private=True)
    scene.now += 31 * DAY
    scene.run(fold_logs, SUMMARY, SUMMARY)
    seen = [[word for word in ("Shop", "Client", "Private") if f"{word} 1" in sent] for sent in scene.model.sent]
    assert seen == [["Shop"], ["Client"]]
