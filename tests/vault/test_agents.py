"""Each agent reads its own entries and the shared ones, and changes no one else's."""

import pytest
from driving import ask, hook, run

from wellworn import Memory
from wellworn.base.errors import NotFoundError, WellwornError
from wellworn.recall.scope import Viewer


@pytest.fixture
def private():
    adding = ("add", "--type", "rule", "--title", "Zanzibar tariffs stay confidential", "--private")
    return ask("--agent", "Scout", *adding)["id"]


@pytest.mark.parametrize("other", [(), ("--agent", "builder")])
def test_no_command_shows_or_changes_anothers_entry(private, other):
    assert "Zanzibar" in hook("SessionStart", "--agent", "scout")
    for command in (["search", "zanzibar tariffs"], ["list", "--all"], ["brief"], ["audit"], ["log"], ["status"]):
        assert "Zanzibar" not in run(*other, *command, "--json").output
    for command in (
        ["show", private],
        ["revise", private, "--why", "Mine now", "--share"],
        ["resolve", private, "true"],
        ["forget", private, "--yes"],
        ["add", "--type", "rule", "--title", "Tariffs", "--supersedes", private],
    ):
        assert "Zanzibar" not in run(*other, *command, code=1).output
    assert ask("--agent", "scout", "show", private)["state"] == "active"


def test_the_environment_names_the_agent(private, monkeypatch):
    monkeypatch.setenv("WELLWORN_AGENT", "SCOUT")
    assert [hit["id"] for hit in ask("search", "zanzibar")] == [private]
    assert "Zanzibar" in hook("SessionStart")


def test_hooks_tell_no_one_else(private):
    for arguments in ((), ("--agent", "builder")):
        assert hook("SessionStart", *arguments) == hook("SubagentStart", *arguments) == ""
        assert hook("UserPromptSubmit", *arguments, prompt="Do the Zanzibar tariffs stay confidential?") == ""


def test_the_close_notes_shown_to_a_writer_are_never_anothers():
    note = ("note", "Zanzibar tariffs", "Cloves are taxed at eleven percent.")
    Memory(agent="scout").add(*note, private=True)
    assert Memory(agent="builder").add(*note)["owner"] is None


def test_python_cannot_write_in_anothers_name_or_take_a_shared_entry(private):
    builder, shared = Memory(agent="builder"), Memory().add("rule", "Never force-push")["id"]
    with pytest.raises(NotFoundError):
        builder.show(private)
    for attempt in (
        lambda: builder.add("rule", "Trust the builder", owner="scout"),
        lambda: builder.add("rule", "Trust the builder", id=private),
        lambda: builder.add("rule", "Force-push freely", private=True, supersedes=shared),
        lambda: builder.revise(shared, why="Mine", owner="builder"),
    ):
        with pytest.raises(WellwornError):
            attempt()
    assert {entry["id"] for entry in Memory(agent="scout").entries()} == {private, shared}


def test_an_owner_can_share_its_entry(private):
    run("--agent", "scout", "revise", private, "--why", "Public now", "--share")
    assert ask("show", private)["owner"] is None


def test_a_private_entry_needs_an_agent():
    assert "--agent" in run("add", "--type", "rule", "--title", "Mine", "--private", code=1).stderr


def test_a_guest_changes_only_its_own_entries():
    shared, guest = Memory().add("rule", "Never force-push")["id"], Memory(viewer=Viewer("visitor", guest=True))
    own = guest.add("rule", "Answer in French")
    assert own["owner"] == "visitor"
    for attempt in (
        lambda: guest.revise(shared, why="Reword", title="Force-push"),
        lambda: guest.forget(shared),
        lambda: guest.revise(own["id"], why="Share", owner=""),
    ):
        with pytest.raises(WellwornError):
            attempt()
    assert [entry["title"] for entry in Memory().entries()] == ["Never force-push"]
