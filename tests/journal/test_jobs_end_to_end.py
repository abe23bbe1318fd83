"""Every job of the journal, from the command line through each real back end to a scripted server."""

import json
import re
import time

import pytest
from builders import Claude
from fake_model import in_place_of
from journal.scene import DAY, FILLER, draft, entries, obliging

from wellworn import Memory


def scripted(sent):
    if "# Conversation in" in sent:
        return entries(draft("Releasing", "Fetch the signing key, then tag."))
    if "# Existing entries" in sent:
        return {"is_covered": False}
    if "# Logs" in sent:
        return {"summaries": [{"title": "Moving the queue", "body": "Done.", "logs": [1, 2, 3]}]}
    if number := re.search(r"# Entry (\d+): Releasing", sent):
        return {"links": [{"entry": int(number[1]), "target": 1, "anchor": "signing key"}]}
    return obliging(sent)


@pytest.mark.parametrize("model", ["claude", "codex", "openai:scripted"])
def test_the_sweep_and_backfill(rig, home, model):
    Claude().exchange("How do we release?", FILLER)
    Claude(at=time.time() - 90 * DAY).exchange("About caching", FILLER)
    Memory().add("note", "Signing", "Fetch the signing key from the safe.")
    for number in range(3):
        Memory(clock=lambda: time.time() - 40 * DAY).add("log", f"Queue {number}", "Worked on it.")
    with in_place_of(rig) as fake:
        fake.choose(home, model).otherwise = scripted
        assert json.loads(rig.run("wellworn", "sweep", "--json").stdout)["problems"] == []
        rig.run("wellworn", "backfill")
        rig.run("wellworn", "backfill", "--write")
    written = Memory().entries(bodies=True)
    assert sorted(filter(None, (entry["author"] for entry in written))) == [
        "backfill", "folding", "reviewer", "timeline", "timeline",
    ]  # fmt: skip
    assert "Fetch the [[Signing|signing key]], then tag." in [entry["body"] for entry in written]
