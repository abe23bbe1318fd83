import pytest
from builders import Claude
from driving import ask, stored, traces_of

from wellworn import Memory


def actions(session):
    messages = Memory().show(session.id)["messages"]
    return [(message["kind"], message["outcome"]) for message in messages if message["kind"] in ("command", "edit")]


def test_prose_is_kept_whole_and_actions_with_their_outcome():
    conclusion = "The fixture shared one database between tests, so their order mattered. " * 400 + "Fin."
    session = Claude().user("Why do the tests fail?").assistant("Let me run them.")
    session.run("pytest", "\x1b[31mKeyError: 'user'\x1b[0m", 1).tool("Read", {"file_path": "a.py"}, "file contents")
    session.edit("conftest.py").run("pytest", "12 passed").assistant(conclusion)
    assert stored(session) == [
        ("thought", "Why do the tests fail?"),
        ("procedural", "Let me run them."),
        ("command", "pytest"),
        ("error", "Exit code 1\nKeyError: 'user'"),
        ("edit", "/work/shop/conftest.py"),
        ("command", "pytest"),
        ("thought", conclusion),
    ]
    assert actions(session) == [("command", "failed"), ("edit", "ok"), ("command", "ok")]


def test_a_long_error_is_bounded_and_keeps_its_cause():
    noise = "compiling module\n" * 3000
    (_, (_, error)) = stored(Claude().run("make", f"{noise}error: no such symbol zanzibar\n{noise}", 2))
    assert "zanzibar" in error and len(error) < 2000


def test_a_failure_behind_a_pipe_is_a_failure():
    assert actions(Claude().run("cargo build 2>&1 | tail", "error[E0382]: moved value")) == [("command", "failed")]


def test_the_users_words_are_found_in_refusals_answers_and_the_queue():
    refusal = "The user doesn't want to proceed. To tell you how to proceed, the user said:\nKeep the build folder"
    session = Claude().tool("Bash", {"command": "rm -r build"}, refusal, failed=True)
    session.tool("AskUserQuestion", {}, 'User has answered your questions: "Store?"="Postgres". You can now continue')
    queued = {"type": "queued_command", "prompt": "And update the docs"}
    session.write({"type": "attachment", "uuid": "queued", "attachment": queued})
    assert [text for kind, text in stored(session) if kind == "thought"] == [
        "Keep the build folder",
        '"Store?"="Postgres"',
        "And update the docs",
    ]
    assert actions(session) == [("command", "refused")]


@pytest.mark.parametrize("flag", ["isMeta", "isCompactSummary", "isSidechain"])
def test_what_the_host_says_in_the_users_role_is_harness(flag):
    assert stored(Claude().user("Carry on with the task.", **{flag: True})) == [("harness", "Carry on with the task.")]


def test_the_users_title_wins_over_the_hosts():
    session = Claude().user("Hello")
    for record in ({"aiTitle": "Greeting"}, {"customTitle": "Tax work"}, {"aiTitle": "More greeting"}):
        session.write(record)
    assert ask("sessions")[0]["title"] == "Tax work"


def test_private_text_is_not_stored_from_any_place():
    hidden = "<private>zanzibar</private>"
    session = Claude().exchange(f"Pay {hidden} today", f"Paid {hidden}.").run(f"pay '{hidden}'", f"No {hidden}", 1)
    session.write({"customTitle": f"Paying {hidden}"}).user("Also <PRIVATE>zanzibar, never closed")
    assert stored(session)[0] == ("thought", "Pay  today") and traces_of("zanzibar") == []


@pytest.mark.parametrize("prompt", ["<pasted_content></pasted_content>", "<system-reminder>a</system-reminder> ", " "])
def test_a_prompt_with_no_words_makes_no_thought(prompt):
    session = Claude().user(prompt).user("Hello")
    assert [text for kind, text in stored(session) if kind == "thought" or not text] == ["Hello"]


def test_a_windows_folder_names_its_project():
    Claude("C:\\Users\\dev\\shop").user("Hello")
    assert ask("sessions")[0]["project"] == "shop"
