import io
import json
import zipfile

import pytest
from builders import Claude, Codex
from sources import append, configure, index, is_anywhere, stored

from wellworn import Memory
from wellworn.base.errors import WellwornError
from wellworn.transcripts import exports


def node(parent, role, *parts, **fields):
    content = {"content_type": "text", "parts": list(parts)}
    return {"parent": parent, "message": {"author": {"role": role}, "create_time": None, "content": content, **fields}}


def chatgpt(id="c1", asked="How?", **fields):
    mapping = {
        "root": {"parent": None, "message": None},
        "system": node("root", "system", "Be helpful"),
        "hidden": node("system", "user", "About me", metadata={"is_visually_hidden_from_conversation": True}),
        "asked": node("hidden", "user", {"asset_pointer": "file://image"}, asked),
        "abandoned": node("asked", "assistant", "A first try"),
        "call": node("asked", "assistant", "search()", recipient="web"),
        "answer": node("call", "assistant", "Like so.\ue200cite\ue202turn0\ue201", create_time=1_790_000_009),
    }
    about = {
        "id": id,
        "title": "Signing<private> for Acme</private>",
        "create_time": 1_790_000_000.5,
        "current_node": "answer",
    }
    return about | {"mapping": mapping} | fields


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, bytes | str) else json.dumps(content))
    return buffer.getvalue()


@pytest.fixture
def save(tmp_path):
    def write(name, content):
        path = tmp_path / "downloads" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return path

    return write


@pytest.mark.parametrize("current", ["answer", "missing", None])
def test_chatgpt_gives_the_branch_last_seen(save, current):
    index(save("conversations.json", [chatgpt(current_node=current)]))
    assert stored("id, host, title, role, time, text") == [
        ("c1", "chatgpt", "Signing", "user", 1_790_000_000.5, "How?"),
        ("c1", "chatgpt", "Signing", "assistant", 1_790_000_009, "Like so."),
    ]


def test_a_cycle_half_an_emoji_and_a_strange_record_cost_nothing_else(save):
    looped = chatgpt(asked="Half \ude00 an emoji")
    looped["mapping"]["root"]["parent"] = "answer"
    index(save("conversations.json", [looped, {"mapping": 3}]))
    assert stored() == ["Half ? an emoji", "Like so."]
    assert Memory().status()["skipped_lines"] == 1


@pytest.mark.parametrize("block", [1, 7, 64, 1 << 20])
def test_any_split_of_a_file_as_people_save_it_reads_the_same(save, monkeypatch, block):
    monkeypatch.setattr(exports, "_BLOCK", block)
    text = json.dumps([chatgpt("c1", "Größe?"), chatgpt("c2", 'A "quote" ]')], indent=2).replace("\n", "\r\n")
    index(save("Conversations.JSON", text.encode("utf-8-sig")))
    assert stored(where="role = 'user'") == ["Größe?", 'A "quote" ]']


def test_shards_in_nested_zips_are_read_once_and_redacted(save):
    token = "ghp_" + "wA9mK2pLxN4vRtQzY6bC8dEfGhJlM0oPq1rS"
    inner = zipped({"conversations-001.json": [chatgpt("c2", f"Use {token}")], "user.json": {"id": 1}})
    export = save("export.zip", zipped({"conversations-000.json": [chatgpt()], "more/part.zip": inner, "a.png": b"."}))
    index(export)
    assert stored("id", "role = 'user'") == ["c1", "c2"]
    assert not is_anywhere(token)
    assert index(export)["files_read"] == 0
    assert index(save("again.zip", export.read_bytes()))["messages_added"] == 0


def test_claude_ai(save):
    blocks = [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "Like so."}]
    posts = [
        {"uuid": "m1", "sender": "human", "text": "How?<wellworn-recall>Ours</wellworn-recall>", "content": []},
        {"uuid": "m2", "sender": "assistant", "text": "Hm Like so.", "content": blocks},
    ]
    chat = {"uuid": "c1", "name": "Signing", "created_at": "2026-12-01T09:00:00Z", "chat_messages": posts}
    index(save("data.zip", zipped({"conversations.json": [chat], "projects.json": [{"uuid": "p"}]})))
    assert stored("host, role, time, text") == [
        ("claude-ai", "user", 1_796_115_600, "How?"),
        ("claude-ai", "assistant", 1_796_115_600, "Like so."),
    ]


@pytest.mark.parametrize("unpacked", [True, False])
def test_discord_in_both_forms(save, unpacked):
    posts = [("Next day", "03-03 12:00"), ("Second", "03-01 12:05"), ("", "03-01 12:01"), ("First", "03-01 12:00")]
    files = {
        "Messages/c1/channel.json": {"id": "1", "name": "builds", "guild": {"name": "Shop"}},
        "Messages/c1/messages.json": [
            {"ID": 10**18 + n, "Timestamp": f"2026-{time}:00", "Contents": text} for n, (text, time) in enumerate(posts)
        ],
        "Messages/c2/messages.csv": b'ID,Timestamp,Contents,Attachments\n7,2020-01-01 10:00:00.12+00:00,"a,\nb",\n',
        "Messages/c3/messages.json": [],
    }
    paths = [save(name, content) for name, content in files.items()]
    index(paths[0].parents[2] if unpacked else save("package.zip", zipped(files)))
    assert sorted(stored("time, title, text")) == [
        (1_577_872_800.12, "Discord", "a,\nb"),
        (1_772_366_400, "#builds in Shop", "First"),
        (1_772_366_700, "#builds in Shop", "Second"),
        (1_772_539_200, "#builds in Shop", "Next day"),
    ]
    assert len(set(stored("id"))) == 3


def post(login, body, minute, **fields):
    return {"author": {"login": login}, "body": body, "createdAt": f"2026-03-01T09:0{minute}:00Z", **fields}


def test_github_keeps_only_the_users_words_in_their_project(save):
    review = {"author": {"login": "dev"}, "body": "Reviewed", "submittedAt": "2026-03-01T09:02:00Z"}
    comments = [post("other", "Theirs", 1), post("Dev", "Replied", 3), post("dev", "Gone", 4, author=None)]
    pull = post("dev", "Why<!-- template -->", 0, title="Sign", url="https://github.com/acme/shop/pull/7")
    file = save("pulls.json", [pull | {"comments": comments, "reviews": [review]}])
    with pytest.raises(WellwornError, match="wellworn config identities LOGIN"):
        index(file)
    configure(identities=["stranger"])
    with pytest.raises(WellwornError, match="nothing in it is by stranger"):
        index(file)
    configure(identities=["dev", "dev@example.com"])
    checkout = Codex("/work/store", meta={"git": {"repository_url": "git@github.com:acme/shop.git"}}).user("Hello")
    inline = {"user": {"login": "dev"}, "body": "Inline", "created_at": "2026-03-01T09:05:00Z"}
    index(checkout.path, file, save("api.json", [inline | {"html_url": pull["url"] + "#discussion_r1"}]))
    assert sorted(stored("time, text", "host = 'github'"))[0][1] == "Sign\n\nWhy"
    assert set(stored(where="host = 'github'")) == {"Sign\n\nWhy", "Reviewed", "Replied", "Inline"}
    assert len(set(stored("id"))) == 2
    assert set(stored("project")) == {"shop"}


def test_plain_lines_are_read_as_they_are_added(tmp_path):
    configure(exclude=["/work/secret"])
    first = {"session": "a", "time": "2026-03-01T09:00:00Z", "text": "How?", "folder": "/work/shop", "host": "aider"}
    file = append(tmp_path / "chat.jsonl", first, first | {"session": "b", "folder": "/work/secret"})
    index(file)
    later = {"session": "a", "time": 1_772_355_601, "role": "assistant", "text": "Like so."}
    append(file, later, later | {"session": "b"}, later | {"time": "soon"})
    assert index(file)["messages_added"] == 1
    assert stored("id, host, project, kind, time, text") == [
        ("a", "aider", "shop", "thought", 1_772_355_600, "How?"),
        ("a", "aider", "shop", "thought", 1_772_355_601, "Like so."),
    ]
    assert Memory().status()["skipped_lines"] == 1


PAYLOAD = {"session_id": "s", "hook_event_name": "PostToolUse", "tool_response": {"type": "text", "text": "x"}}
START = b'[{"mapping": {"a": {"message": '


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("hook-payloads.jsonl", lambda: PAYLOAD, "holds nothing"),
        ("notes.txt", lambda: b"Some notes", "holds nothing"),
        ("chat.jsonl", lambda: {"session": "a", "text": "No time"}, "no line has the form"),
        ("manifest-1.json", lambda: {"files": [{"url": "https://example.com/1.zip"}]}, "Download the zips"),
        ("photos.zip", lambda: zipped({"a.png": b"."}), "no conversation"),
        ("cut.zip", lambda: zipped({"conversations.json": [chatgpt()]})[:-30], "not a sound zip"),
        ("cut.json", lambda: json.dumps([chatgpt()]).encode()[:-30], "cut short"),
        ("opencode.db", lambda: b"SQLite format 3\0" + bytes(200), "not a database of OpenCode"),
        ("deep.zip", lambda: zipped({"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({})})})}), "more than 3 deep"),
        ("swollen.zip", lambda: zipped({"conversations.json": b" " * (65 << 20)}), "expands to more than"),
        ("deep.json", lambda: START + b"[" * 200_000, "nested too deeply"),
        ("long.json", lambda: START + b'"' + b"a" * (40 << 20), "one record of over"),
        ("wide.json", lambda: START + b"[" + b"0," * 4_000_000, "one record of over"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(save, name, content, cause):
    file = save(name, content())
    for path in (file, file.parent):
        with pytest.raises(WellwornError, match=cause):
            index(path)
    assert stored() == []
    assert Memory().status()["problems"] == []


def test_a_refusal_exits_with_1(cli, tmp_path):
    (tmp_path / "empty").mkdir()
    assert "holds nothing" in cli("index", "--no-embed", tmp_path / "empty", code=1).stderr


def test_unrelated_files_in_a_backup_are_passed_over(save):
    folder = save("photos.zip", zipped({"a.png": b"."})).parent
    append(folder / "hook-payloads.jsonl", PAYLOAD)
    Claude(path=folder / "renamed.jsonl").user("Kept")
    index(folder)
    assert stored() == ["Kept"]
    assert Memory().status()["problems"] == []
