import os
from datetime import date
from pathlib import Path

from builders import Claude, Codex
from driving import index, repository, search

from wellworn import Memory
from wellworn.recall.passages import best_part


def test_a_quotation_never_splits_a_word():
    path = "src/" + "authentication/" * 12 + "provider.ts"
    assert path in best_part(f"The fault was in {path} all along. " + "More words follow. " * 40, {"fault": 1}, 300)


def test_a_profiles_markers_stay_in_its_file_and_out_of_the_brief(tmp_path):
    shop = repository(tmp_path / "shop", files={"README.md": "# Shop\n\nAn online shop for second-hand books.\n"})
    Claude(shop).exchange("Add a basket", "The basket is in place.")
    index()
    text, hits = Memory().brief("shop")
    assert "second-hand books" in text
    assert "<!--" not in text
    assert "<!-- generated" in Memory().show(hits[0].id)["body"]


def test_filters_take_dates_and_paths():
    session = Claude("/work/shop").exchange("Round the VAT per line", "Rounding is now per invoice line.")
    index()
    assert [hit.session for hit in search("VAT", since=date(2020, 1, 1), project=Path("/work/shop"))] == [session.id]


def test_a_deleted_working_folder_is_no_obstacle(tmp_path):
    session = Claude().exchange("Round the VAT per line", "Rounding is now per invoice line.")
    (gone := tmp_path / "worktree").mkdir()
    os.chdir(gone)
    gone.rmdir()
    assert [hit.session for hit in search("VAT")] == [session.id]
    assert Memory().show(session.id[:8].upper())["id"] == session.id


def test_a_subagents_hit_has_its_parents_title():
    parent = Codex().exchange("Review the importer", "I will delegate that.")
    Codex(meta={"source": {"subagent": "review"}, "parent_thread_id": parent.id}).assistant("The zebra flag is unused.")
    assert [hit.title for hit in search("zebra")] == ["Review the importer"]
