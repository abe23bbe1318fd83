from pathlib import Path

import pytest
from builders import Claude
from driving import TOKEN, ask, contents, git, in_home, index, repository, run, search, traces_of, write

from wellworn import Memory
from wellworn.base.errors import WellwornError
from wellworn.vault.checks import LostMaterialError, OutdatedReadError

SIGNING = (
    "Sign with the Developer ID certificate and the hardened runtime.\n"
    "Notarize the zip with altool and wait for the ticket.\n"
    "Staple the ticket before uploading the disk image."
)
PNG = b"\x89PNG\r\n\x1a\n" + bytes(30)


@pytest.fixture
def memory():
    return Memory()


@pytest.fixture
def note(memory):
    return memory.add("note", "Signing Mac apps", SIGNING, tags=["macos"], cues=["gatekeeper blocks it"])


def history():
    return git(in_home("vault"), "log", "--format=%s").splitlines()


def test_an_entry_is_a_committed_markdown_file_named_by_its_title(note):
    path = Path(note["path"])
    assert path == in_home("vault", "notes", "Signing Mac apps.md")
    assert path.read_text().startswith("---\n") and path.read_text().endswith(SIGNING + "\n")
    assert history() == ["Add note: Signing Mac apps"]
    assert git(in_home("vault"), "status", "--porcelain") == ""
    assert in_home().stat().st_mode & 0o077 == 0


def test_every_property_comes_back_as_given():
    added = ask(
        "add", "--type", "Decision", "--title", "Queue: Postgres #1", "--why", "One less server", "--tag", "job queue",
        "--project", "shop", "--rejected", "Redis, clustered", "--evidence", "9fceb02", "--lifetime", "constitutional",
        "--certainty", "consensus", "--confidence", "0", stdin="\ufeffUse SKIP LOCKED.\r\nPoll each second.\r\n",
    )  # fmt: skip
    expected = {
        "type": "decision", "title": "Queue: Postgres #1", "why": "One less server", "tags": ["job-queue"],
        "projects": ["shop"], "rejected": ["Redis, clustered"], "evidence": ["9fceb02"], "lifetime": "constitutional",
        "certainty": "consensus", "confidence": 0, "body": "Use SKIP LOCKED.\nPoll each second.", "path": added["path"],
    }  # fmt: skip
    assert expected.items() <= ask("show", added["id"][:6]).items()


@pytest.mark.parametrize(
    ("type", "properties", "cause"),
    [
        ("decision", {}, "reason"),
        ("decision", {"why": "<private>a grudge</private>"}, "reason"),
        ("failure", {"body": "Take a backup first."}, "root cause"),
        ("failure", {"why": "No backup"}, "prevention"),
        ("note", {}, "body"),
        ("prediction", {}, "confidence"),
        ("prediction", {"confidence": float("nan")}, "from 0 to 1"),
        ("prediction", {"confidence": 0.5, "due": "whenever"}, "not a date"),
        ("rule", {"lifetime": "operational"}, "never expires"),
        ("rule", {"guard": ["*"]}, "everything"),
        ("rule", {"tags": 7}, "not valid"),
        ("rule", {"colour": "red"}, "no property"),
        ("rule", {"supersedes": "feedface"}, "feedface"),
        ("rule", {"figures": ["missing.png"]}, "missing.png"),
        ("memo", {}, "not a type"),
        ("note", {"body": "word " * 300_000}, "larger than 1 MB"),
    ],
)
def test_an_unfit_entry_is_refused_with_its_cause(memory, type, properties, cause):
    with pytest.raises(WellwornError, match=cause):
        memory.add(type, "Backups", **properties)
    assert memory.entries() == []


@pytest.mark.parametrize("title", ["../../escape", "a/b: c?", "CON", "...", "-rf", "長" * 200, "half \ud83d"])
def test_any_title_makes_a_file_of_its_own_inside_the_vault(memory, title):
    paths = {Path(memory.add("rule", title)["path"]) for _ in range(2)}
    assert [path.parent for path in paths] == [in_home("vault", "rules")] * 2
    assert len(memory.entries()) == len(history()) == 2


def test_a_note_close_to_another_shows_it_and_writes_nothing(note):
    adding = ("add", "--title", "Notarizing a Mac app")
    body = "Sign with the Developer ID certificate, notarize, then staple the ticket."
    assert [hit["id"] for hit in ask(*adding, stdin=body, code=1)["closest"]] == [note["id"]]
    assert len(ask("list")) == 1
    run(*adding, "--new", stdin=body)
    run("add", "--title", "Sourdough starter", stdin="Feed it rye flour and water every morning.")
    assert len(ask("list")) == 3


def test_a_revision_may_add_and_correct(memory, note):
    body = SIGNING.replace("altool", "notarytool") + "\nCheck the result with spctl."
    assert memory.revise(note["id"], body, why="altool is gone")["body"] == body
    assert history()[0] == "altool is gone"
    assert [hit.id for hit in search("spctl")] == [note["id"]]


@pytest.mark.parametrize(
    "ending", ["", "\nBuy more coffee for the office kitchen.", "\n<private>" + SIGNING.splitlines()[2] + "</private>"]
)
def test_a_revision_that_drops_material_is_refused_and_shows_it(memory, note, ending):
    body = SIGNING.rpartition("\n")[0] + ending
    with pytest.raises(LostMaterialError, match="Staple the ticket before uploading"):
        memory.revise(note["id"], body, why="Shorter")
    assert memory.show(note["id"])["body"] == SIGNING
    assert "Staple" not in memory.revise(note["id"], body, why="Shorter", allow_removal=True)["body"]


def test_lists_are_added_to_unless_removal_is_allowed(note):
    revised = ask("revise", note["id"], "--why", "Findable", "--tag", "release", "--cue", "damaged app")
    assert (revised["tags"], revised["cues"]) == (["macos", "release"], ["gatekeeper blocks it", "damaged app"])
    assert revised["body"] == SIGNING
    assert ask("revise", note["id"], "--why", "Retag", "--tag", "apple", "--allow-removal")["tags"] == ["apple"]


@pytest.mark.parametrize("names_the_version", [True, False])
def test_a_revision_from_an_outdated_read_is_refused(note, names_the_version):
    first, second = Memory(agent="first"), Memory(agent="second")
    version = first.show(note["id"])["version"] if names_the_version else first.show(note["id"]) and None
    second.revise(note["id"], SIGNING + "\nThe keychain must be unlocked.", why="CI")
    with pytest.raises(OutdatedReadError):
        first.revise(note["id"], SIGNING + "\nUse a timestamp.", why="More", version=version, allow_removal=True)
    fresh = first.show(note["id"])
    assert "keychain" in first.revise(note["id"], fresh["body"] + "\nUse a timestamp.", why="More")["body"]


def test_a_post_is_corrected_but_never_extended(memory):
    post = memory.add("post", "Signing Mac apps", SIGNING)
    corrected = memory.revise(post["id"], SIGNING.replace("altool", "notarytool"), why="Renamed")["body"]
    with pytest.raises(WellwornError, match="not extended"):
        memory.revise(post["id"], corrected + "\nWindows needs signtool and a token.", why="More", allow_removal=True)


def test_a_whole_file_piped_back_does_not_double_its_front_matter(note):
    whole = Path(note["path"]).read_text() + "Check it with spctl.\n"
    assert ask("revise", note["id"], "--why", "More", stdin=whole)["body"] == SIGNING + "\nCheck it with spctl."


def test_a_superseded_decision_appears_only_beside_its_successor_and_the_reason(memory):
    old = memory.add("decision", "Jobs go through RabbitMQ", why="The team knows it")
    new = memory.add("decision", "Queue in Postgres", why="The broker lost messages", supersedes=old["id"][:6])
    assert Path(old["path"]).exists()
    successor, retired = search("RabbitMQ")
    assert (successor.id, retired.id) == (new["id"], old["id"])
    for text in (memory.describe(retired), run("show", old["id"]).output):
        assert "SUPERSEDED" in text and "Queue in Postgres" in text and "The broker lost messages" in text
    assert "RabbitMQ" not in memory.brief()[0]
    memory.forget(new["id"])
    assert memory.show(old["id"])["state"] == "active"


def test_recall_says_when_the_evidence_has_changed(memory, user_home, monkeypatch):
    shop = repository(user_home / "shop", files={"src/pay.py": "retries = 3\n", "src/tax.py": "rate = 19\n"})
    monkeypatch.chdir(shop)
    entry = Memory().add("note", "Payment retries", "We retry three times.", evidence=["src/pay.py:1"])
    assert "changed" not in memory.describe(search("payment retries")[0])
    write(shop / "src/pay.py", "retries = 5\n")
    assert "changed since it was written: pay.py" in memory.describe(search("payment retries")[0])
    Memory().revise(entry["id"], "We retry five times.", why="Raised", evidence=["src/tax.py"])
    assert "changed" not in memory.describe(search("payment retries")[0])


def test_figures_are_copied_into_the_vault_and_embedded(memory, user_home):
    figures = [write(user_home / "flow.svg", f"<svg><text>{TOKEN}</text></svg>"), write(user_home / "shot.PNG", PNG)]
    entry = memory.add("note", "Release flow", "Tag, build, sign.", figures=list(map(str, figures)))
    assert [f"![[{path.name}]]" in entry["body"] for path in contents(in_home("vault", "figures"))] == [True, True]
    assert memory.revise(entry["id"], why="Again", figures=[str(figures[1])])["body"] == entry["body"]
    assert traces_of(TOKEN) == [] and memory.audit()["broken_links"] == []
    with pytest.raises(WellwornError, match="not an SVG or PNG"):
        memory.revise(entry["id"], why="Oops", figures=[str(write(user_home / "key.png", "not a picture"))])


def test_a_figure_is_forgotten_with_the_last_entry_that_shows_it(memory, user_home):
    figure = str(write(user_home / "shot.png", PNG))
    entries = [memory.add("rule", title, figures=[figure]) for title in ("Tag first", "Sign last")]
    for entry, left in zip(entries, (1, 0), strict=True):
        memory.forget(entry["id"])
        assert len(contents(in_home("vault", "figures"))) == left


def test_secrets_and_private_text_reach_no_byte_of_an_entry(memory):
    said = f"deploy with {TOKEN} <private>zanzibar</private>"
    entry = memory.add("decision", said, said, why=said, rejected=[said], cues=[said], evidence=[said])
    memory.revise(entry["id"], f"{said}\nOr use https://bot:{TOKEN}@example.com/repo", why=said)
    assert traces_of(TOKEN) == traces_of("zanzibar") == []
    assert TOKEN[4:] not in entry["path"]


def test_a_note_may_mention_the_private_tag(memory):
    body = "Wrap salaries in `<private>` tags. They are then never stored."
    assert memory.add("note", "Keeping text out", body)["body"] == body


def test_a_forgotten_entry_is_left_only_in_the_vaults_history(note):
    assert "--yes" in run("forget", note["id"], code=1).stderr
    run("forget", note["id"], "--yes")
    assert search("staple") == [] and traces_of("hardened", history=False) == []


def test_forgetting_a_conversation_lists_the_entries_that_cite_it(memory):
    session = Claude().exchange("Why is checkout slow?", "The tax lookup runs once per line item.")
    message = search("tax lookup")[0].id
    citing = {memory.add("rule", "Batch lookups", evidence=[item])["id"] for item in (message, session.id[:8])}
    memory.add("rule", "Unrelated", evidence=["README.md"])
    assert {entry["id"] for entry in ask("forget", session.id, "--yes")["cited_by"]} == citing
    assert len(memory.entries()) == 3


def test_predictions_are_resolved_once_and_scored(memory):
    sure, unsure = (memory.add("prediction", "The cache will halve latency", confidence=p)["id"] for p in (0.9, 0.4))
    run("resolve", sure, "false", "--lesson", "The database was the bottleneck")
    run("resolve", unsure, "true")
    assert "already" in run("resolve", sure, "true", code=1).stderr
    assert memory.show(sure)["lesson"] == "The database was the bottleneck"
    assert memory.audit()["predictions"]["brier"] == pytest.approx((0.81 + 0.36) / 2)


def test_a_newer_vault_is_refused_untouched(memory, note):
    write(in_home("vault", ".wellworn", "format"), "99\n")
    before = contents(in_home("vault"))
    with pytest.raises(WellwornError, match="newer Wellworn"):
        memory.add("rule", "Never force-push")
    assert contents(in_home("vault")) == before


def test_without_git_a_write_is_kept_reported_and_committed_later(memory, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        memory.add("rule", "Never force-push")
    assert "not committed" in memory.status()["problems"][0]
    index()
    assert git(in_home("vault"), "status", "--porcelain") == "" and memory.status()["problems"] == []
