import json
import time

import pytest
from builders import Claude, Codex
from driving import TOKEN, ask, contents, hook, index, repository, run, search, stored, traces_of, write

from wellworn import Memory
from wellworn.base.database import Lock
from wellworn.base.errors import WellwornError
from wellworn.recall.scope import Viewer


def fork_of(original):
    fork = Claude(original.cwd)
    write(fork.path, original.path.read_text().replace(original.id, fork.id))
    return fork


@pytest.fixture
def secret():
    """A conversation whose every part names Zanzibar, beside one that does not."""
    Claude().exchange("Count the gannets", "There are nine gannets.")
    session = Claude().exchange("Plan the Zanzibar merger", "Zanzibar closes in May.")
    session.run("cat zanzibar.txt", "Error: zanzibar is locked", 1).edit("zanzibar.md")
    subagent = Claude(session=session.id, path=session.path.with_suffix("") / "subagents/agent-a1.jsonl")
    subagent.assistant("Zanzibar has two offices.", isSidechain=True, agentId="a1")
    return session


def forget(session):
    run("forget", session.id, "--yes")


def pause_by_command(session):
    run("pause", session.id)


def pause_by_hook(session):
    assert "forgotten" in hook("UserPromptSubmit", session_id=session.id, prompt="Pause Wellworn.")


def pause_with_no_hook(session):
    session.user("pause wellworn")
    index()


WAYS = pytest.mark.parametrize("erase", [forget, pause_by_command, pause_by_hook, pause_with_no_hook])


@WAYS
def test_no_byte_is_left_and_none_comes_back(secret, erase):
    index()
    fork = fork_of(secret).user("Count the dunlins")
    index()
    assert traces_of("zanzibar")
    erase(secret)
    assert traces_of("zanzibar") == []

    secret.exchange("Back to Zanzibar", "Zanzibar it is.")
    fork_of(secret)
    index(rebuild=True)
    assert traces_of("zanzibar") == []
    assert len(search("gannets")) == 1 and stored(fork) == [("thought", "Count the dunlins")]


@WAYS
def test_a_codex_subagent_goes_with_its_parent(erase):
    parent = Codex().user("Plan the Zanzibar merger")
    meta = {"source": {"subagent": {}}, "parent_thread_id": parent.id}
    child = Codex(meta=meta).assistant("Zanzibar has two offices.")
    index()
    erase(parent)
    Codex(meta=meta).assistant("Zanzibar has a third office.")
    Codex(meta=meta | {"parent_thread_id": child.id}).assistant("Zanzibar has a fourth.")
    index(rebuild=True)
    assert traces_of("zanzibar") == []


def test_history_goes_even_if_the_original_went_on_after_its_fork(secret):
    time.sleep(0.02)  # the file system's clock must tell the three moments apart
    fork = fork_of(secret).user("Count the dunlins")
    time.sleep(0.02)
    secret.user("More on Zanzibar")
    forget(secret)
    assert traces_of("zanzibar") == [] and stored(fork) == [("thought", "Count the dunlins")]


def test_a_fork_does_not_keep_the_title_that_it_copied(secret):
    secret.write({"type": "ai-title", "aiTitle": "Zanzibar merger", "sessionId": secret.id})
    index()
    fork_of(secret).user("Count the dunlins")
    forget(secret)
    assert traces_of("zanzibar") == []
    index(rebuild=True)
    assert traces_of("zanzibar") == []


def test_forgetting_a_fork_keeps_its_original(secret):
    index()
    forget(fork_of(secret).user("Count the dunlins"))
    assert traces_of("dunlin") == [] and search("merger")[0].session == secret.id


def test_what_was_injected_from_it_goes_too(secret):
    secret.time += 60
    secret.assistant("Zanzibar is settled.")
    index()
    assert "Zanzibar" in hook("SessionStart", cwd=secret.cwd)
    forget(secret)
    assert ask("log") == [] and traces_of("zanzibar") == []


def test_a_conversation_can_be_paused_before_any_of_it_is_stored(monkeypatch):
    session = Claude()
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", session.id)
    run("pause")
    session.user("Plan the Zanzibar merger")
    index()
    assert traces_of("zanzibar") == []


def test_a_pause_takes_effect_at_once_while_an_indexer_holds_the_archive(secret, home):
    index()
    with Lock(home, "archive"):
        pause_by_hook(secret)
        assert search("zanzibar") == []
    index()
    assert traces_of("zanzibar") == []


def test_prompt_history_goes_with_its_conversation(secret, user_home):
    typed = {"display": "Zanzibar, typed", "pastedContents": {}, "timestamp": 1e12, "project": secret.cwd}
    write(user_home / ".claude/history.jsonl", json.dumps(typed | {"sessionId": secret.id}) + "\n")
    index()
    forget(secret)
    secret.path.unlink()
    index(rebuild=True)
    assert traces_of("zanzibar") == []


def test_a_guest_can_neither_forget_nor_pause(secret):
    guest = Memory(viewer=Viewer("visitor", guest=True))
    for erase in (guest.forget, guest.pause):
        with pytest.raises(WellwornError, match="guest"):
            erase(secret.id)
    assert search("zanzibar")


def test_talking_about_pausing_pauses_nothing():
    assert len(stored(Claude().user("How do I pause wellworn?"))) == 1


def test_a_forgotten_project_stays_gone_and_can_start_afresh(user_home):
    client = repository(user_home / "client", files={"README.md": "Notes on the Zanzibar merger and its terms."})
    Claude(client).user("Plan the Zanzibar merger")
    Codex(client / "docs").user("Zanzibar needs a contract")
    Claude().user("Count the gannets")
    index()
    hosts_files = contents(user_home / ".claude") | contents(user_home / ".codex")
    assert len(ask("forget", "--project", "client", "--yes")["sessions"]) == 2
    assert contents(user_home / ".claude") | contents(user_home / ".codex") == hosts_files
    Claude(client).user("An old Zanzibar conversation, restored from a backup")
    index(rebuild=True)
    assert traces_of("zanzibar", history=False) == [] and len(search("gannets")) == 1
    Claude(client, at=time.time() + 1).user("Count the dunlins")
    assert search("dunlins")[0].project == "client"


@pytest.mark.parametrize("arguments", [[], [""], ["feedface"], ["--project", "nowhere"], ["a", "--project", "shop"]])
def test_an_unclear_request_forgets_nothing(secret, arguments):
    run("forget", *arguments, "--yes", code=1)
    assert Memory().status()["sessions"] == 2


def test_secrets_reach_no_byte_and_are_listed_by_kind(user_home):
    shop = repository(user_home / "shop", f"https://bot:{TOKEN}@example.com/acme/shop", {"README.md": f"Use {TOKEN}"})
    kept = (
        "9fceb02d0ae598e95dc970b74767f19372d61af8 123e4567-e89b-42d3-a456-426614174000 /usr/lib/x86_64-linux-gnu/libz"
    )
    session = Claude(shop).user(kept).user(f"My token is {TOKEN}").write({"customTitle": f"Using {TOKEN}"})
    session.run(f"deploy --token {TOKEN}").run(f"curl https://bot:{TOKEN}@example.com", f"401 for {TOKEN}", 1)
    session.run("git push", f"To https://bot:{TOKEN}@example.com/acme/shop").edit(f"{TOKEN}.txt")
    Codex(shop, meta={"git": {"repository_url": f"https://{TOKEN}@example.com/acme/shop"}}).user("Hello")
    index()
    hook("UserPromptSubmit", prompt=f"My token is {TOKEN}")
    assert traces_of(TOKEN[4:]) == [] and kept in stored(session)[0][1]
    assert {sighting["project"] for sighting in ask("secrets")} == {"shop"}
    assert TOKEN[4:] not in run("secrets").output
