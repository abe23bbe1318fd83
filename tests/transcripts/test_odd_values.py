"""No value in any field of any source may end in a traceback, or cost the rest of the file."""

import json

import pytest
from sources import append, configure, index, stored

from wellworn import Memory

ODD_VALUES = [None, True, -1, 1e300, 10**30, "", "<", "\0", "\ud83d", "0001-01-01T00:00:00+23:00", [], [None], {}]
TIME = "2026-03-01T09:00:00Z"


def gemini(id, text):
    result = [{"functionResponse": {"response": {"output": "Exit Code: 1"}}}]
    call = {"id": id, "name": "run_shell_command", "status": "success", "args": {"command": "make"}, "result": result}
    header = {"sessionId": "s", "projectHash": "h"}
    return header | {"id": id, "type": "user", "timestamp": TIME, "content": [{"text": text}], "toolCalls": [call]}


def history(id, text):
    line = {"display": f"{text} [Pasted text #1]", "pastedContents": {"1": {"contentHash": "ab", "content": "c"}}}
    return line | {"timestamp": 1_790_000_000_000, "project": "/work/shop", "sessionId": id}


def plain(id, text):
    return {"session": id, "time": TIME, "text": text, "role": "user", "id": 1, "folder": "/work/shop", "title": "T"}


def chatgpt(id, text):
    post = {"author": {"role": "user"}, "create_time": 1_790_000_000, "content": {"parts": [text]}}
    return {"id": id, "title": "T", "current_node": "a", "mapping": {"a": {"parent": None, "message": post}}}


def claude_ai(id, text):
    post = {"uuid": "m", "sender": "human", "created_at": TIME, "content": [{"type": "text", "text": text}]}
    return {"uuid": id, "name": "T", "chat_messages": [post]}


def discord(id, text):
    return {"ID": id, "Timestamp": TIME, "Contents": text}


def github(id, text):
    post = {"author": {"login": "dev"}, "body": text, "createdAt": TIME}
    return post | {"url": "https://github.com/acme/shop/issues/1", "title": id, "comments": [post]}


def spoilt(value):
    yield from ODD_VALUES
    if isinstance(value, dict):
        yield from (value | {key: odd} for key in value for odd in spoilt(value[key]))
    elif isinstance(value, list):
        yield from ([odd] for odd in spoilt(value[0]))


@pytest.mark.parametrize("record", [gemini, history, plain, chatgpt, claude_ai, discord, github])
def test_no_value_costs_the_rest(tmp_path, record):
    configure(identities=["dev"])
    odd = [json.loads(json.dumps(each).replace("NAME", str(n))) for n, each in enumerate(spoilt(record("NAME", "Odd")))]
    index(append(tmp_path / "source.jsonl", record("first", "Hello"), *odd, record("last", "Zanzibar at last")))
    assert any("Zanzibar at last" in text for text in stored())
    assert all(Memory().show(session["id"])["messages"] for session in Memory().sessions(limit=1000))
