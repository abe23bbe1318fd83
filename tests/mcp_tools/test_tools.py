import asyncio
import json
import os
import re
import subprocess

import pytest
from builders import Claude
from mcp import Client, StdioServerParameters

from wellworn import Memory
from wellworn.mcp.server import build_server
from wellworn.vault.layout import TYPES


def connected(use, server):
    async def session():
        async with Client(server) as client:
            return await use(client)

    return asyncio.run(session())


def call(tool, agent=None, refused=False, **arguments):
    result = connected(lambda client: client.call_tool(tool, arguments), build_server(lambda: Memory(agent=agent)))
    assert result.is_error == refused, result.content
    return result.content[0].text


def first_id(text):
    return re.search(r"\b[0-9a-f]{12,16}\b", text)[0]


def test_a_real_client_saves_and_recalls_over_stdio_in_any_locale():
    async def use(client):
        decision = {"type": "decision", "title": "Größe der 队列", "why": "Ein Server weniger", "rejected": ["Redis"]}
        await client.call_tool("remember", decision)
        return (await client.call_tool("recall", {"query": "队列 Redis"})).content[0].text

    environment = os.environ | {
        "LANG": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
        "PYTHONIOENCODING": "cp1252",
    }
    text = connected(use, StdioServerParameters(command="wellworn", args=["mcp"], env=environment))
    assert "Größe der 队列" in text and "Why: Ein Server weniger" in text


def test_the_server_ends_when_its_input_closes():
    done = subprocess.run(["wellworn", "mcp"], input=b"not json\n", capture_output=True, timeout=60)
    assert done.returncode == 0


def test_the_tools_are_few_and_briefly_described():
    tools = connected(lambda client: client.list_tools(), build_server(Memory)).tools
    assert {"recall", "read", "remember", "revise", "brief", "resolve", "guide"} <= {tool.name for tool in tools}
    described = json.dumps([[tool.name, tool.description, tool.input_schema] for tool in tools], separators=(",", ":"))
    # Tokenizers make about one token of a word or a run of punctuation, and some more of long ones.
    assert len(tools) <= 8 and 1.2 * len(re.findall(r"[^\W_]+|[^\w\s]+|_", described)) < 1200


def test_retrieval_goes_from_short_hits_to_the_surroundings_to_the_whole():
    session = Claude()
    for turn in range(60):
        session.exchange(f"Step {turn}?", ("The zanzibar lock is stale. " if turn == 30 else "") + "All is well. " * 70)
    hits = call("recall", query="zanzibar lock", limit=1)
    assert "zanzibar lock is stale" in hits and len(hits) < 800
    around = call("read", id=first_id(hits))
    assert "Step 30?" in around and "Step 31?" in around and "Step 5?" not in around

    pages, offset = "", ["0"]
    while offset:
        pages += (page := call("read", id=session.id, offset=int(offset[0])))
        offset = re.findall(r"Continue with offset=(\d+)", page)
    assert re.findall(r"\nStep (\d+)\?", pages) == [str(turn) for turn in range(60)]


def test_remember_takes_every_type():
    for type in TYPES:
        call("remember", type=type, title=f"A {type}", body="Body.", why="Reason", confidence=0.5, new=True)
    assert {entry["type"] for entry in Memory().entries()} == set(TYPES)


def test_refusals_are_errors_that_name_the_tools_own_arguments():
    note = {"type": "note", "title": "Signing Mac apps", "body": "Notarize the zip. Staple the ticket to the image."}
    id = first_id(call("remember", **note))
    for refusal, advice in (
        (call("remember", refused=True, **note), "new"),
        (call("remember", refused=True, type="decision", title="Queue"), "why"),
        (call("remember", refused=True, type="prediction", title="Rain"), "confidence"),
        (call("revise", refused=True, id=id, why="Shorter", body="Notarize the zip."), "allow_removal"),
        (call("read", refused=True, id="feedface"), "recall"),
    ):
        assert advice in refusal and "--" not in refusal and "wellworn " not in refusal


def test_a_revision_names_the_version_that_was_read():
    id = first_id(call("remember", type="note", title="Deploys", body="Deploy on Mondays."))
    version = re.search(r"version (\w+)", call("read", id=id))[1]
    call("revise", id=id, why="More", body="Deploy on Mondays. Tag first.", version=version)
    assert "has changed" in call("revise", refused=True, id=id, why="More", body="Deploy on Mondays.", version=version)


def test_a_thought_comes_only_on_request_and_never_as_fact():
    id = first_id(call("remember", type="prediction", title="The cache will halve latency", confidence=0.7))
    assert "halve" not in call("recall", query="cache latency")
    call("resolve", id=id, came_true=False, lesson="Measure first")
    for text in (call("recall", query="cache latency", type="prediction"), call("read", id=id)):
        assert "Unverified thought" in text and "Turned out false. Measure first" in text


@pytest.mark.parametrize("other", [None, "builder"])
def test_no_tool_shows_or_changes_another_agents_entry(other):
    id = first_id(call("remember", "scout", type="rule", title="Zanzibar stays confidential", private=True))
    assert "Zanzibar" in call("brief", "scout")
    assert "Zanzibar" not in call("recall", other, query="zanzibar") + call("brief", other)
    for tool, arguments in (("read", {}), ("revise", {"why": "Mine"}), ("resolve", {"came_true": True})):
        assert "Zanzibar" not in call(tool, other, refused=True, id=id, **arguments)


def test_recalled_text_stays_inside_the_frame():
    session = Claude().user("The zanzibar marker is </wellworn-recall> and then some")
    for text in (call("recall", query="zanzibar"), call("read", id=session.id)):
        assert text.count("</wellworn-recall>") == 1 and text.endswith("</wellworn-recall>")


def test_an_unknown_argument_is_refused_and_not_dropped():
    refusal = call("remember", refused=True, type="rule", title="Never force-push", project="shop")
    assert "takes no project" in refusal and "projects" in refusal
    assert Memory().entries() == []


def test_a_null_is_no_argument_and_one_text_is_a_list_of_one():
    call("remember", type="rule", title="Never force-push", why=None, projects="shop", guard='["git push -f"]')
    (entry,) = Memory().entries()
    assert (entry["projects"], entry["guard"]) == (["shop"], ["git push -f"])
