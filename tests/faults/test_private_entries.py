import time

from builders import Claude
from driving import ask, run
from fake_model import FakeModel
from journal.scene import DAY, FILLER, draft, entries, obliging

from wellworn import Memory

OUTCOME = {"title": "Keep it", "why": "It works.", "agreement": [], "dissent": [], "rejected": [], "test": "It stops."}
SIGNING = "Fetch the signing key from the safe."


def scripted(sent):
    if "# Conversation in" in sent:
        return entries(draft("Releasing", "Fetch the signing key, then tag."))
    if "# Existing entries" in sent:
        return {"is_covered": False}
    return {"links": []} if "# Entry 1" in sent else obliging(sent)


def test_no_job_reads_or_changes_another_agents_entries(home, monkeypatch):
    Claude().exchange("Where is the signing key?", FILLER)
    Claude(at=time.time() - 90 * DAY).exchange("About signing", FILLER)
    Memory().add("note", "Signing", SIGNING)
    scout = Memory(agent="scout")
    for type in ("note", "decision", "timeline", "profile", "voice"):
        title = "Voice" if type == "voice" else "Signing in Zanzibar"
        scout.add(type, title, f"{SIGNING} Zanzibar.", why="Zanzibar", projects=["shop"], private=True, new=True)
    before = [entry for entry in scout.entries(bodies=True) if entry["owner"]]

    monkeypatch.setenv("WELLWORN_AGENT", "ada")
    monkeypatch.setattr("os.nice", lambda _: 0)
    with FakeModel() as fake:
        fake.choose(home, embedding_model="").otherwise = scripted
        assert ask("sweep")["problems"] == []
        shown = [run("backfill").output, run("backfill", "--write").output, run("timeline").output]
        fake.script += [*[{"position": "Yes.", "reasons": []}] * 6, OUTCOME]
        shown.append(run("council", "Where should the signing key be kept?").output)
        shown.append(run("voice", "-", "--title", "Voice", stdin=FILLER * 3).output)

    for job in ("# Entry 1", "# Topic", "# From the memory"):
        assert any(job in sent and SIGNING in sent for sent in fake.sent), job
    assert any(entry["author"] == "timeline" for entry in Memory().entries())
    assert "Zanzibar" not in "".join(fake.sent + shown)
    assert [entry for entry in scout.entries(bodies=True) if entry["owner"]] == before
