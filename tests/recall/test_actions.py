"""How a thing was done, and where a file was changed."""

import time

import pytest
from builders import Claude, Codex
from driving import ask, configure, repository, run

from wellworn.base.dates import DAY

DEPLOY = "fly deploy --remote-only"


def commands(*arguments):
    return [(hit["text"], hit["details"]["count"]) for hit in ask("search", "--kind", "command", *arguments)]


def changes(*arguments):
    return [hit["session"] for hit in ask("search", "--file", *arguments)]


def test_commands_that_worked_are_grouped_with_their_count_and_latest_use():
    Claude(at=time.time() - 20 * DAY).run(DEPLOY).run(DEPLOY).run("fly deploy --local-only", "no daemon", 1)
    latest = Codex("/work/blog").run(DEPLOY).run("fly deploy --now 2>&1 | tail", "Error: no machines")
    Claude(at=time.time() - 60).run(DEPLOY, "timeout", 1).run("fly logs")

    assert commands("deploy") == [(DEPLOY, 3)]
    assert ask("search", "deploy", "--kind", "command")[0]["session"] == latest.id
    assert commands("deploy", "--since", "7d") == commands("deploy", "--project", "blog") == [(DEPLOY, 1)]
    assert "worked 3 times" in run("search", "deploy", "--kind", "command").stdout
    configure('confine = ["shop"]')
    assert commands("deploy") == [(DEPLOY, 1)]


def test_without_words_the_usual_commands_are_listed():
    Claude().run("ls").run("ls").run("git status").run("make lint").run("make test").run("make test")
    assert commands() == [("make test", 2), ("make lint", 1)]


def test_a_file_gives_the_conversations_that_changed_it_and_their_reasoning():
    summary = "Rounding each line lost cents, so the tax is now rounded once, on the total."
    older = Claude(at=time.time() - DAY).user("Invoices are off by a cent").edit("src/tax.py").assistant(summary)
    newer = Codex().user("Add the reduced rate for books").edit("src/tax.py").assistant("Books are now taxed at 7%.")
    Claude().exchange("What does src/tax.py do?", "It rounds.").edit("src/syntax.py")
    Claude().tool("Edit", {"file_path": "/work/shop/src/tax.py"}, "String to replace not found", failed=True)

    for spelling in "tax.py", "./src/tax.py", "/work/shop/src/tax.py":
        assert changes(spelling) == [newer.id, older.id]
    hit = ask("search", "--file", "tax.py")[1]
    assert (hit["text"], hit["details"]["asked"]) == (summary, "Invoices are off by a cent")
    assert changes("tax.py", "rounding") == [older.id] and changes("lib/tax.py") == []


def test_a_file_that_is_here_means_this_projects(user_home, monkeypatch):
    shop, blog = (repository(user_home / name, files={"src/app.py": ""}) for name in ("shop", "blog"))
    ours, theirs = (Claude(folder).user("Tidy up").edit("src/app.py").id for folder in (shop, blog))
    monkeypatch.chdir(shop / "src")
    assert changes("app.py") == changes("../src/app.py") == [ours]
    assert changes("~/blog/src/app.py") == changes("../../blog/src/app.py") == [theirs]


@pytest.mark.parametrize("name", ["a", "the", ".env", "[id].tsx", "100%_done.md", "Größe 2.txt", "設定.md"])
def test_any_file_name_is_found(name):
    session = Claude().user("Tidy up").edit(f"src/{name}")
    assert changes(f"src/{name}") == [session.id]
