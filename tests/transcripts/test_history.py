import time
import uuid

import pytest
from builders import Claude, Codex
from sources import append, configure, index, is_anywhere, stored

from wellworn import Memory
from wellworn.archive.store import ARCHIVE
from wellworn.journal.erasure import forget_sessions, pause

THEN = int(time.time()) - 7200
SESSION = "96556eb1-eb68-4ce3-b946-a3661e2fc3a7"


@pytest.fixture(params=["claude-code", "codex"])
def host(request):
    return request.param


@pytest.fixture
def typed(user_home):
    def type_in(text, host="claude-code", session=SESSION, at=THEN, project="/work/shop", **fields):
        if host == "codex":
            return append(user_home / ".codex/history.jsonl", {"session_id": session, "ts": at, "text": text})
        line = {"display": text, "timestamp": at * 1000, "project": project, "sessionId": session, **fields}
        return append(user_home / ".claude/history.jsonl", line)

    return type_in


def transcript(host, cwd="/work/shop", session=SESSION):
    return (Codex if host == "codex" else Claude)(cwd, session, at=THEN)


def found(query):
    return [hit.session for hit in Memory().search(query, per_session=5, keyword=True) if query in hit.text]


def test_it_fills_in_for_a_transcript_that_expired(typed, host):
    typed("How do we notarise the app?", host)
    index()
    typed("And staple the ticket?", host, at=THEN + 5)
    assert index()["messages_added"] == 1
    assert stored("id, host, time, text") == [
        (SESSION, host, THEN, "How do we notarise the app?"),
        (SESSION, host, THEN + 5, "And staple the ticket?"),
    ]
    assert index()["files_read"] == 0


@pytest.mark.parametrize("order", ["history first", "transcript first", "together"])
def test_it_never_doubles_a_transcript(typed, host, order):
    steps = [
        lambda: typed("How do we notarise the app?", host),
        lambda: transcript(host).exchange("How do we notarise the app?", "With the tool from Apple."),
    ]
    for step in reversed(steps) if order == "transcript first" else steps:
        step()
        if order != "together":
            index()
    for rebuild in (False, True):
        index(rebuild=rebuild)
        assert stored() == ["How do we notarise the app?", "With the tool from Apple."]
        assert found("notarise") == [SESSION]
        assert [Memory().status()[key] for key in ("sessions", "messages")] == [1, 2]


def test_a_later_prompt_waits_for_its_transcript(typed):
    chat = transcript("claude-code").exchange("First question", "First answer")
    index()
    typed("Second question", at=THEN + 3)
    assert index()["messages_added"] == 0
    chat.user("Second question")
    index()
    assert stored() == ["First question", "First answer", "Second question"]


@pytest.mark.parametrize("history_first", [True, False])
def test_a_fork_of_an_expired_conversation_is_not_doubled(typed, history_first):
    typed("Copied into the fork")
    typed("Asked after the fork was made", at=THEN + 60)
    if history_first:
        index()
    fork = transcript("claude-code", session=str(uuid.uuid4())).user("Copied into the fork")
    index()
    assert set(stored("id, text")) == {(fork.id, "Copied into the fork"), (SESSION, "Asked after the fork was made")}
    assert found("Asked after") == [SESSION]


def test_pastes_commands_and_lines_without_a_session(typed, user_home):
    (user_home / ".claude/paste-cache").mkdir(parents=True)
    (user_home / ".claude/paste-cache/b49a.txt").write_text("cached <private>aside</private>words")
    pastes = {"1": {"contentHash": "b49a"}, "2": {"content": "inline words"}}
    typed("[Pasted text #1 +40 lines] and [Pasted text #2] explain", pastedContents=pastes)
    for text in ("/clear", "/model opus", "!make test", "!wellworn search x", "/review the retry logic please"):
        typed(text)
    typed("From before sessions had ids", session=None)
    index()
    assert stored("kind, text") == [
        ("thought", "cached words and inline words explain"),
        ("command", "make test"),
        ("thought", "/review the retry logic please"),
    ]


@pytest.mark.parametrize("how", ["typed", "pause", "forget", "in the transcript"])
def test_pausing_and_forgetting_cover_it(typed, home, host, how):
    typed("The zebrafish plan", host)
    index()
    if how == "typed":
        typed("pause wellworn", host, at=THEN + 1)
    elif how == "pause":
        pause(home, SESSION)
    elif how == "forget":
        forget_sessions(home, [SESSION])
    else:
        transcript(host).user("pause wellworn")
    typed("More about the zebrafish", host, at=THEN + 2)
    index()
    assert not is_anywhere("zebrafish")
    index(rebuild=True)
    assert stored() == []


def test_a_forgotten_project_does_not_come_back(typed, cli, host):
    Claude().user("Something about the shop")
    index()
    cli("forget", "--project", "shop", "--yes")
    typed("The zebrafish plan", host)
    index()
    assert stored() == []


@pytest.mark.parametrize("has_transcript", [True, False])
def test_an_excluded_project_stays_out(typed, host, has_transcript):
    configure(exclude=["/work/shop"])
    typed("The zebrafish plan", host)
    if has_transcript:
        transcript(host).user("The zebrafish plan")
    typed("Open to all", session=str(uuid.uuid4()), project="/work/blog")
    index()
    assert stored() == ["Open to all"]
    assert not is_anywhere("zebrafish")


def test_a_project_excluded_by_its_remote_stays_out(typed, home):
    configure(exclude=["github.com/acme/secret"])
    transcript("claude-code").run("git push", "To github.com:acme/secret.git")
    typed("The zebrafish plan")
    index()
    assert ARCHIVE.read(home).execute("SELECT count(*) FROM sessions").get == 0
