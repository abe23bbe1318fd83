import json
import subprocess
import sys

import apsw
import pytest
from sources import append, index, is_anywhere, stored

HEADER = {"sessionId": "606e1095", "projectHash": "5e10", "kind": "main"}


def said(id, type, *texts, **fields):
    content = [{"text": text} for text in texts]
    return {"id": id, "timestamp": "2026-03-01T09:00:00Z", "type": type, "content": content, **fields}


def shell(status, output=None):
    result = [{"functionResponse": {"response": {"output": output}}}] if output else None
    return [{"id": "c1", "name": "run_shell_command", "args": {"command": "make"}, "status": status, "result": result}]


CONTEXT = "<hook_context>MARK</hook_context>"
FAILURE = (
    f"<untrusted_context>\nOutput: no rule\nExit Code: 2\nProcess Group PGID: 8\n</untrusted_context>\n\n{CONTEXT}"
)
CHAT = [
    said("0", "user", "<session_context>\nThe host's own words\n</session_context>"),
    said("1", "user", f"{CONTEXT}\n\nBuild it", CONTEXT, displayContent=[{"text": f"{CONTEXT}\n\nBuild it"}]),
    {"$set": {"lastUpdated": "2026-03-01T09:00:00Z"}},
    said("2", "gemini", "Running make."),
    said("2", "gemini", "Running make.", toolCalls=shell("scheduled")),
    said("2", "gemini", "Running make.", toolCalls=shell("success", FAILURE)),
    said("3", "user", "Sent back by a hook", CONTEXT),
    said("4", "user", "<wellworn-checkpoint>MARK</wellworn-checkpoint> Look back.", CONTEXT),
    said("5", "gemini", "MARK: nothing to save."),
]


@pytest.fixture
def chats(user_home):
    folder = user_home / ".gemini/tmp/shop/chats"
    folder.mkdir(parents=True)
    (folder.parent / ".project_root").write_text("/work/shop")
    return folder


@pytest.mark.parametrize("form", ["whole", "line by line", "one document"])
def test_gemini(chats, form):
    if form == "one document":
        (chats / "session-1.json").write_text(json.dumps(HEADER | {"messages": CHAT}, indent=2))
    for record in [HEADER, *CHAT] if form != "one document" else ():
        append(chats / "session-1.jsonl", record)
        if form == "line by line":
            index()
    index()
    assert stored("role, kind, outcome, text") == [
        ("user", "thought", None, "Build it"),
        ("assistant", "procedural", None, "Running make."),
        ("assistant", "command", "failed", "make"),
        ("tool", "error", None, "no rule\nExit Code: 2"),
        ("user", "harness", None, "Sent back by a hook"),
    ]
    assert set(stored("id, host, project")) == {("606e1095", "gemini-cli", "shop")}
    assert not is_anywhere("MARK")


def test_the_last_copy_of_a_gemini_message_wins(chats):
    append(chats / "session-1.jsonl", HEADER, said("1", "gemini", "Half"), said("1", "gemini", "Half and whole"))
    index()
    assert stored() == ["Half and whole"]


class OpenCode:
    def __init__(self, path):
        path.parent.mkdir(parents=True)
        self.db, self.clock = apsw.Connection(str(path)), 1_790_000_000_000
        self.db.pragma("journal_mode", "wal")
        self.db.execute("""
            CREATE TABLE session (id PRIMARY KEY, parent_id, directory, title, time_created, time_updated);
            CREATE TABLE message (id PRIMARY KEY, session_id, time_created, time_updated, data);
            CREATE TABLE part (id PRIMARY KEY, message_id, session_id, time_created, time_updated, data);
            INSERT INTO session VALUES ('ses_1', NULL, '/work/shop', 'New session - 2026', 1, 1)""")

    def part(self, message, role, id, **part):
        self.clock += 1000
        post = (message, self.clock, json.dumps({"role": role}))
        self.db.execute("INSERT OR IGNORE INTO message VALUES (?1, 'ses_1', ?2, ?2, ?3)", post)
        row = (id, message, self.clock, json.dumps({"type": "text"} | part))
        self.db.execute("INSERT OR REPLACE INTO part VALUES (?1, ?2, 'ses_1', ?3, ?3, ?4)", row)


@pytest.fixture
def opencode(user_home):
    return OpenCode(user_home / ".local/share/opencode/opencode.db")


def test_opencode_while_it_is_being_written(opencode):
    running = {"status": "running", "input": {"command": "make"}}
    failed = running | {"status": "completed", "output": "no rule", "metadata": {"exit": 2}}
    refused = {"status": "error", "input": {"filePath": "app.py"}, "error": "The user rejected permission"}
    for message, role, id, part in [
        ("m1", "user", "p1", {"text": '"Build \\"it\\""'}),
        ("m1", "user", "p2", {"text": "A file's contents", "synthetic": True}),
        ("m2", "assistant", "p3", {"text": "Runn", "time": {"start": 1}}),
        ("m2", "assistant", "p3", {"text": "Running make.", "time": {"start": 1, "end": 2}}),
        ("m2", "assistant", "p4", {"type": "tool", "tool": "bash", "callID": "c1", "state": running}),
        ("m2", "assistant", "p4", {"type": "tool", "tool": "bash", "callID": "c1", "state": failed}),
        ("m2", "assistant", "p5", {"type": "tool", "tool": "edit", "callID": "c2", "state": refused}),
    ]:
        opencode.part(message, role, id, **part)
        index()
    assert stored("role, kind, outcome, text") == [
        ("user", "thought", None, 'Build "it"'),
        ("assistant", "procedural", None, "Running make."),
        ("assistant", "command", "failed", "make"),
        ("tool", "error", None, "no rule"),
        ("assistant", "edit", "refused", "/work/shop/app.py"),
    ]
    assert set(stored("id, host, project, title")) == {("ses_1", "opencode", "shop", 'Build "it"')}
    assert index()["files_read"] == 0


def test_a_backup_of_a_home_is_read_and_left_as_it_was(opencode, chats, user_home, tmp_path):
    opencode.part("m1", "user", "p1", text="Asked of OpenCode")
    opencode.db.close()
    append(chats / "session-1.jsonl", HEADER, said("1", "user", "Asked of Gemini"))
    backup = tmp_path / "backup/home/dev"
    backup.mkdir(parents=True)
    for name in (".gemini", ".local"):
        (user_home / name).rename(backup / name)
    before = set(backup.rglob("*"))
    index(tmp_path / "backup")
    assert sorted(stored()) == ["Asked of Gemini", "Asked of OpenCode"]
    assert set(backup.rglob("*")) == before


def test_finding_nothing_new_loads_no_reader(opencode, chats, user_home):
    opencode.part("m1", "user", "p1", text="Asked of OpenCode")
    append(chats / "session-1.jsonl", HEADER, said("1", "user", "Asked of Gemini"))
    append(user_home / ".codex/history.jsonl", {"session_id": "s", "ts": 1_790_000_000, "text": "Asked of Codex"})
    assert index()["messages_added"] == 3
    program = """if True:
        import sys
        from wellworn.base.home import Home
        from wellworn.recall.upkeep import Upkeep
        Upkeep(Home()).conversations()
        print(sorted({"msgspec", "subprocess", "zipfile", "wellworn.transcripts.readers"} & set(sys.modules)))"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
