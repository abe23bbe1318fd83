import os
import sys
from pathlib import Path

import pytest
from driving import TOKEN, git, in_home, index, search, traces_of, write

from wellworn import Memory
from wellworn.base.dates import local_day
from wellworn.base.errors import WellwornError
from wellworn.vault.store import Vault

FROM_OBSIDIAN = """---
# checked in spring
title: Webhooks: retries and signatures
cssclasses:
  - wide
tags: stripe, payments
rating: 5  # out of five
---
Verify the signature before parsing the payload.
"""


def drop(name, content):
    return write(in_home("vault", name), content)


@pytest.mark.parametrize("saved", [FROM_OBSIDIAN, "\ufeff" + FROM_OBSIDIAN.replace("\n", "\r\n")])
def test_a_note_from_obsidian_is_found_untouched_and_keeps_its_extras(saved):
    path = drop("Webhooks.md", saved)
    index()
    (hit,) = search("verify signature")
    assert hit.title == "Webhooks: retries and signatures" and path.read_bytes() == saved.encode()
    assert "Webhooks.md" in git(in_home("vault"), "ls-files")

    Memory().revise(hit.id, f"{hit.text}\nAnswer within ten seconds.", why="Timeouts")
    assert path.read_text().startswith(FROM_OBSIDIAN.partition("\n---\n")[0])
    assert path.read_bytes().count(b"\r\n") == path.read_bytes().count(b"\n") * ("\r" in saved)
    assert Memory().show(hit.id)["tags"] == ["stripe", "payments"]


def test_a_file_without_front_matter_takes_its_type_from_its_folder_and_keeps_its_id():
    path = drop("Rules/Größe prüfen.MD", "Check the bundle size before a release.\n")
    (entry,) = Memory().entries()
    assert (entry["type"], entry["title"], entry["lifetime"]) == ("rule", "Größe prüfen", "constitutional")
    Memory().revise(entry["id"], why="Still true")
    path.rename(path.with_name("Bundle size.md"))
    assert Memory().show(entry["id"])["body"] == "Check the bundle size before a release."


@pytest.mark.parametrize(
    ("written", "field", "value"),
    [
        ("Tags: '#a #b'", "tags", ["a", "b"]),
        ("tags: #a #b", "tags", ["a", "b"]),
        ("tags: [#a, #b]", "tags", ["a", "b"]),
        ("tag: a; b", "tags", ["a", "b"]),
        ("tags:\n- a\n# later\n- '#b'", "tags", ["a", "b"]),
        ("tags:\n\t- a\n\t- b", "tags", ["a", "b"]),
        ("tags: [\n  a,\n  b\n]", "tags", ["a", "b"]),
        ('"tags":\n  - a\n  - b', "tags", ["a", "b"]),
        ("project: [[shop]]", "projects", ["shop"]),
        ('projects:\n  - "[[shop]]"', "projects", ["shop"]),
        ("rejected:\n  - Redis: too costly", "rejected", ["Redis: too costly"]),
        ("title: [WIP] Retries", "title", "[WIP] Retries"),
        ("title: !important in CSS", "title", "!important in CSS"),
        ("title: &mut borrows", "title", "&mut borrows"),
        ("title: *args", "title", "*args"),
        ("title: 1.10", "title", "1.10"),
        ("title: no", "title", "no"),
        ("why: >\n  Two\n  lines", "why", "Two lines"),
        ("Type: DECISION", "type", "decision"),
        ("type: meeting", "type", "note"),
        ("confidence: 80%", "confidence", 0.8),
        ("confidence: 0,8", "confidence", 0.8),
        ("confidence: high", "confidence", None),
        ("outcome: Yes", "outcome", "true"),
    ],
)
def test_properties_are_read_as_people_write_them(home, written, field, value):
    assert getattr(Vault(home).read(drop("a.md", f"---\n{written}\n---\nBody\n")), field) == value


@pytest.mark.parametrize("date", ["2026-03-25", "2026/03/25 9:30", "25.03.2026", "March 25, 2026", "3/25/2026 2:05 PM"])
def test_dates_are_read_in_their_usual_spellings(home, date):
    assert local_day(Vault(home).read(drop("a.md", f"---\ndate: {date}\n---\nBody\n")).created) == "2026-03-25"


def test_edits_and_deletions_count_at_the_next_search():
    path = Path(Memory().add("note", "Deploys", "Deploy from the main branch.")["path"])
    path.write_text(path.read_text().replace("main", "trunk"))
    assert len(search("trunk")) == 1
    path.unlink()
    assert search("trunk") == []


def test_a_copy_of_an_entry_is_an_entry_of_its_own():
    original = Memory().add("note", "Deploying the shop", "Deploy with capistrano.")
    drop("notes/Deploying the shop 1.md", Path(original["path"]).read_text().replace("capistrano", "kamal"))
    (copy,) = search("kamal")
    assert Memory().show(copy.id)["body"] == "Deploy with kamal."
    Memory().revise(copy.id, why="Still true")
    assert Memory().show(original["id"])["body"] == "Deploy with capistrano."
    assert Memory().show(copy.id)["body"] == "Deploy with kamal."


def test_a_file_with_a_secret_is_left_untouched_kept_out_of_git_and_reported():
    text = f"The release bot signs in with {TOKEN}\n"
    path = drop("Release bot.md", text)
    index()
    (hit,) = search("release bot")
    with pytest.raises(WellwornError, match="by hand"):
        Memory().revise(hit.id, why="Still true")
    Memory().add("rule", "Never force-push")
    assert path.read_text() == text and traces_of(TOKEN) == [str(path)]
    assert "Release bot.md" in Memory().status()["problems"][0]

    path.write_text("The release bot's token is in the password manager.\n")
    index()
    assert Memory().status()["problems"] == [] and "Release bot.md" in git(in_home("vault"), "ls-files")


@pytest.mark.parametrize(
    ("content", "cause"), [("Größe".encode("utf-16"), "UTF-8"), (b"word " * 300_000, "1 MB")], ids=["utf-16", "huge"]
)
def test_a_file_that_cannot_be_read_is_reported_and_costs_no_other(content, cause):
    drop("Odd.md", content)
    drop("Fine.md", "Rotate the logs weekly.")
    assert len(search("rotate")) == 1
    (problem,) = Memory().status()["problems"]
    assert "Odd.md" in problem and cause in problem


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_file_name_that_is_not_unicode_costs_no_other():
    drop(os.fsdecode(b"Gr\xf6\xdfe.md"), "Check the size.")
    drop("Fine.md", "Rotate the logs weekly.")
    index()
    assert len(search("rotate")) == 1


def test_obsidians_own_folders_are_not_entries():
    drop(".trash/Old.md", "Rotate the logs weekly.")
    drop(".obsidian/workspace.json", "{}")
    drop("Kept.md", "Compress the backups.")
    index()
    assert search("rotate") == []
    assert git(in_home("vault"), "ls-files").split() == [".wellworn/format", "Kept.md"]


def test_a_mistyped_property_is_understood_or_named():
    write(in_home("vault/Queue.md"), "---\ntype: decison\ncertainty: speculativ\ndue: someday\n---\nUse Postgres.\n")
    entry = Memory().show("Queue")
    assert (entry["type"], entry["certainty"]) == ("decision", "speculative")
    assert "Queue.md: its due was not understood" in " ".join(Memory().status()["problems"])
