import os
import subprocess

import pytest
from builders import Claude
from sources import append, configure, index, stored

from wellworn.base.errors import WellwornError
from wellworn.base.home import Home
from wellworn.journal.erasure import forget_sessions
from wellworn.recall.upkeep import Upkeep

ME = "dev@example.com"


def git(folder, *arguments, by=ME, on="2026-03-01T12:00:00"):
    names = {"NAME": "Dev", "EMAIL": by}
    env = {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in names.items()}
    command = ["git", "-C", folder, *arguments]
    subprocess.run(command, env=os.environ | env | {"GIT_AUTHOR_DATE": on}, check=True, capture_output=True)


def commit(folder, message, **who):
    git(folder, "commit", "--allow-empty", "-m", message, **who)


@pytest.fixture
def shop(tmp_path):
    git(tmp_path, "init", "shop")
    commit(tmp_path / "shop", "Sign the app\n\nGatekeeper refuses it otherwise.")
    return tmp_path / "shop"


def test_the_users_commits_make_a_session_a_day(shop):
    configure(identities=["DEV@example.com", "devlogin"])
    commit(shop, "Someone else's work", by="otherdev@example.com")
    commit(shop, "Notarise it", by="17+devlogin@users.noreply.github.com", on="2026-03-01T13:00:00")
    commit(shop, "Staple the ticket", on="2026-03-02T12:00:00")
    append(shop / "tests/fixture.jsonl", {"session": "a", "time": "2026-03-01", "text": "A fixture"})
    before = {path: path.stat().st_mtime_ns for path in shop.rglob("*")}
    index(shop)
    assert stored() == ["Sign the app\n\nGatekeeper refuses it otherwise.", "Notarise it", "Staple the ticket"]
    first, second, third = stored("id")
    assert first == second != third
    assert set(stored("host, project, role, kind")) == {("git", "shop", "user", "thought")}
    assert {path: path.stat().st_mtime_ns for path in shop.rglob("*")} == before
    assert index(shop)["files_read"] == 0


def test_a_clone_a_rewritten_commit_and_a_stash_add_nothing(shop, tmp_path):
    configure(identities=[ME])
    index(shop)
    (shop / "file").write_text("new")
    git(shop, "add", "file")
    git(shop, "commit", "--amend", "--no-edit")
    (shop / "file").write_text("newer")
    git(shop, "stash")
    git(tmp_path, "clone", "--bare", "shop", "copy.git")
    index(shop, tmp_path / "copy.git")
    assert len(stored()) == 1


def test_not_knowing_the_user_is_an_error(shop):
    with pytest.raises(WellwornError, match="wellworn config identities"):
        index(shop)
    git(shop, "config", "user.email", "new@example.com")
    with pytest.raises(WellwornError, match=r"no commits by new@example\.com"):
        index(shop)
    git(shop, "config", "user.email", ME)
    assert index(shop)["messages_added"] == 1


def test_known_projects_are_read_only_on_request(shop, home):
    Claude(shop).user("Working in the shop")
    index()
    Upkeep(home).commits()
    configure(identities=[ME])
    index()
    assert stored("host") == ["claude-code"]
    Upkeep(Home()).commits()
    commit(shop, "Notarise it")
    Upkeep(Home()).commits()
    assert stored("host, project") == [("claude-code", "shop"), ("git", "shop"), ("git", "shop")]


def test_forgetting_and_excluding_cover_commits(shop, home):
    configure(identities=[ME])
    index(shop)
    forget_sessions(home, stored("id"))
    index(shop, rebuild=True)
    configure(identities=[ME], exclude=["shop"])
    commit(shop, "Staple the ticket", on="2026-03-02T12:00:00")
    index(shop)
    assert stored() == []
