import shutil

import pytest
from builders import Claude, Codex
from driving import ask, configure, contents, git, hook, index, repository, run, search, texts, traces_of

from wellworn import Memory


def projects(*sessions):
    return [Memory().show(session.id)["project"] for session in sessions]


def test_subfolders_worktrees_and_clones_are_one_project_even_when_removed(user_home):
    code = user_home / "code"
    shop = repository(code / "shop", "git@example.com:acme/shop.git", {"src/app.py": ""})
    git(shop, "commit", "--allow-empty", "-m", "Start")
    git(shop, "worktree", "add", code / "hotfix")
    git(code, "clone", shop, "local-copy")
    clone = repository(code / "second", "https://example.com/Acme/shop")
    namesake = repository(code / "other/shop", "git@example.com:rival/shop.git")
    folders = (shop, shop / "src", code / "hotfix", code / "local-copy", clone, namesake)
    sessions = [Claude(folder).user("Hello") for folder in folders]
    expected = ["shop"] * 5 + ["rival/shop"]
    assert projects(*sessions) == expected
    shutil.rmtree(code)
    index(rebuild=True)
    assert projects(*sessions) == expected


def test_folders_that_were_gone_before_the_first_index_are_grouped():
    remote = {"git": {"repository_url": "https://example.com/acme/shop.git", "branch": "main"}}
    folders = ("/home/dev/shop", "/home/dev/shop/api", "/home/dev/shop/.claude/worktrees/tax")
    sessions = [Claude(folder) for folder in folders] + [Codex(f, meta=remote) for f in (folders[0], "/srv/checkout")]
    assert projects(*(session.user("Hello") for session in sessions)) == ["shop"] * 5


def test_two_repositories_of_one_name_without_remotes_are_two_projects(user_home):
    sessions = [Claude(repository(user_home / owner / "api")).user("Hello") for owner in ("work", "hobby")]
    assert len(set(projects(*sessions))) == 2


def test_nothing_is_written_inside_a_repository(user_home, monkeypatch):
    shop = repository(user_home / "shop", files={"README.md": "An online shop for used bicycles."})
    session, before = Claude(shop).exchange("Count the gannets", "Nine."), contents(shop)
    monkeypatch.chdir(shop)
    monkeypatch.setenv("GIT_DIR", str(shop / ".git"))
    index()
    run("add", "--type", "rule", "--title", "Never force-push", "--project", ".", "--evidence", "README.md")
    for event in ("SessionStart", "UserPromptSubmit", "PreCompact", "Stop", "SessionEnd"):
        hook(event, cwd=shop, prompt="Count the gannets", transcript_path=session.path)
    run("forget", session.id, "--yes")
    assert contents(shop) == before


@pytest.fixture
def client(user_home):
    folder = repository(user_home / "work/client", "git@example.com:acme/client.git", {"README.md": "Zanzibar terms"})
    (folder / "docs").mkdir()
    Claude(folder / "docs").exchange("Plan the Zanzibar merger", "Zanzibar closes in May.")
    Claude().user("Count the gannets")
    return folder


@pytest.mark.parametrize("pattern", ["client", "Client", "acme/*", "~/work", "~/work/cli*", "example.com/acme/client"])
def test_an_excluded_project_is_never_stored(client, pattern):
    run("config", "exclude", pattern)
    index()
    assert traces_of("zanzibar") == [] and len(search("gannets")) == 1


def test_exclusion_follows_links_and_either_spelling_of_an_accent(client, user_home):
    (user_home / "link").symlink_to(client)
    Claude(repository(user_home / "cafe\u0301")).user("Zanzibar coffee")
    configure('exclude = ["~/link", "caf\u00e9"]')
    index()
    assert traces_of("zanzibar") == []


def test_a_subfolder_of_the_same_name_is_not_the_excluded_project(user_home):
    shop = repository(user_home / "shop", files={"client/app.ts": ""})
    Claude(shop).user("Count the gannets")
    Claude(shop / "client").user("Count the gannets again")
    configure('exclude = ["client"]')
    assert len(search("gannets")) == 2


def test_excluding_later_hides_and_lifting_it_brings_back(client):
    index()
    configure('exclude = ["client"]')
    Claude(client).user("Count the dunlins")
    assert search("zanzibar") == [] and traces_of("dunlin") == []
    configure("")
    assert search("zanzibar") and search("dunlins")


def test_a_mistake_in_the_config_lets_nothing_in(client):
    configure('exlude = ["client"]')
    assert "Did you mean 'exclude'" in run("index", code=1).stderr
    run("search", "zanzibar", code=1)
    assert traces_of("zanzibar") == []


def test_a_confined_project_is_recalled_only_inside_it(client, monkeypatch):
    configure('confine = ["client"]')
    index()
    with monkeypatch.context() as inside:
        inside.chdir(client)
        assert search("gannets")
        session = next(hit.session for hit in search("zanzibar merger") if hit.session)
        rule = ask("add", "--type", "rule", "--title", "Zanzibar stays confidential")["id"]
    assert "Zanzibar" in hook("SessionStart", cwd=client)

    assert hook("SessionStart") == hook("UserPromptSubmit", prompt="Plan the Zanzibar merger") == ""
    for id in (session, rule):
        run("show", id, code=1)
    for command in (
        ["search", "zanzibar"],
        ["sessions"],
        ["list"],
        ["brief", "--project", "client"],
        ["audit"],
        ["log"],
    ):
        assert "Zanzibar" not in run(*command, "--json").output, command


def test_a_conversation_that_strays_into_a_confined_project_is_confined(client):
    configure('confine = ["client"]')
    session = Claude().user("Hello")
    index()
    session.cwd = str(client)
    session.user("Zanzibar again")
    assert texts("zanzibar") == []
