import time

import pytest
from builders import Claude
from driving import index, repository, write

from wellworn import Memory
from wellworn.base.dates import DAY

FILES = {
    "README.md": "# Shop\n\n[![CI](ci.svg)](ci)\n\nAn online shop for used bicycles.\n",
    "pyproject.toml": "",
    "docs/deploy.md": "Deploy on Fridays.",
}


@pytest.fixture
def shop(user_home):
    folder = repository(user_home / "shop", files=FILES)
    Claude(folder).user("Run the tests").run("ls").run("make test", "No rule", 2).run("uv run pytest -q")
    index()
    return folder


def profiles():
    return Memory().entries(type="profile", bodies=True)


def test_an_active_project_gets_a_profile_unasked(shop):
    (profile,) = profiles()
    assert [line for line in profile["body"].splitlines() if line.startswith("- ")] == [
        "- Purpose: An online shop for used bicycles.",
        "- Stack: Python",
        "- Docs: README.md, docs/",
        "- Commands that worked: `uv run pytest -q`",
    ]
    assert "used bicycles" in Memory().brief("shop")[0]


def test_a_project_long_left_gets_none(user_home):
    Claude(repository(user_home / "old", files=FILES), at=time.time() - 90 * DAY).user("Run the tests")
    index()
    assert profiles() == []


def test_a_refresh_keeps_what_others_wrote(shop):
    (profile,) = profiles()
    body = profile["body"].replace("Stack: Python", "Stack: Python and htmx") + "\n- Docstrings are out of date."
    Memory().revise(profile["id"], body, why="Known issues", allow_removal=True)
    write(shop / "Dockerfile", "")
    Claude(shop).user("Lint it").run("ruff check")
    index()
    refreshed = profiles()[0]["body"]
    assert refreshed.count("Stack") == 1
    for part in ("Python and htmx", "Docstrings are out of date.", "`ruff check`", "- Docs: README.md"):
        assert part in refreshed


def test_a_second_profile_written_by_an_agent_is_left_alone(shop):
    status = Memory().add("profile", "Status", "Checkout is being rewritten.", projects=["shop"])
    for command in ("ruff check", "mypy src"):
        Claude(shop).user("Check it").run(command)
        index()
    assert Memory().show(status["id"])["body"] == "Checkout is being rewritten."


def test_forgetting_takes_out_what_the_profile_learnt(shop):
    session = Claude(shop).user("Ship it").run("./ship zanzibar")
    index()
    assert "zanzibar" in profiles()[0]["body"]
    Memory().forget(session.id)
    assert "zanzibar" not in profiles()[0]["body"]
    Memory().forget(project="shop")
    assert profiles() == []
