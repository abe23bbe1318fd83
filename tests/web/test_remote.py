import asyncio
import json
from pathlib import Path

import httpx2
import mcp
from builders import Claude
from mcp.client.streamable_http import streamable_http_client

from wellworn import Memory
from wellworn.web.tokens import Tokens


def call(server, token, *calls, headers=None):
    """The text of each tool's answer, through the SDK's own client."""

    async def run():
        async with (
            httpx2.AsyncClient(headers={"authorization": f"Bearer {token}", **(headers or {})}, timeout=60) as http,
            mcp.Client(streamable_http_client(f"{server.url}/mcp", http_client=http)) as client,
        ):
            return [(await client.call_tool(tool, arguments)).content[0].text for tool, arguments in calls]

    return asyncio.run(run())


def test_another_agents_private_entry_is_out_of_reach(serve, memory, home):
    old = memory.add("decision", "Brew the old way", why="Habit.")["id"]
    alice = Memory(agent="alice")
    private = alice.add("rule", "Kettle plans", "The kettle hides a zanzibar.", private=True, projects=["shop"])["id"]
    shared = memory.add("rule", "Kettles in general", "Descale the kettle. See [[Kettle plans]].")["id"]
    server, tokens = serve(), Tokens(home)
    attempts = [
        ("recall", {"query": "kettle"}),
        ("recall", {"query": "zanzibar", "type": "rule"}),
        ("read", {"id": private}),
        ("read", {"id": private[:6]}),
        ("read", {"id": "Kettle plans"}),
        ("read", {"id": shared}),
        ("brief", {"project": "shop"}),
        ("revise", {"id": private, "why": "Peek", "body": "Nothing."}),
        ("resolve", {"id": private, "came_true": True}),
        ("remember", {"type": "note", "title": "Kettle plans", "body": "The kettle hides a thing."}),
        ("remember", {"type": "rule", "title": "Mine", "supersedes": private}),
        ("remember", {"type": "rule", "title": "Mine", "supersedes": old}),
        ("export", {"id": private}),
    ]
    answers = call(server, tokens.issue("bob", conversations=True), *attempts, headers={"wellworn-agent": "alice"})
    assert "Descale" in answers[0] and "Descale" in answers[5] and "Descale" in answers[6]
    assert [answer for answer in answers if "zanzibar" in answer] == []
    assert all("zanzibar" in answer for answer in call(server, tokens.issue("Alice"), *attempts[:5], attempts[6]))
    assert memory.show(old)["state"] == "active"


def test_the_token_decides_conversations_and_projects(serve, memory, home, configure):
    Claude("/work/shop").exchange("Why is the kettle slow?", "The kettle in the shop is full of limescale.")
    Claude("/work/lab").exchange("Why is the kettle loud?", "The kettle in the lab has a loose whistle.")
    Claude("/work/vault").exchange("Why is the kettle heavy?", "The kettle in the vault is made of platinum.")
    configure(confine=["vault"])
    memory.index(embed=False)
    server, tokens = serve(), Tokens(home)

    def found(**grant):
        (answer,) = call(
            server, tokens.issue("bob", **grant), ("recall", {"query": "kettle limescale whistle platinum"})
        )
        return {word for word in ("limescale", "whistle", "platinum") if word in answer}

    assert found() == set()
    assert found(conversations=True) == {"limescale", "whistle"}
    assert found(conversations=True, projects=["lab"]) == {"whistle"}


def test_what_a_guest_writes_is_its_own(serve, memory, home, monkeypatch):
    monkeypatch.setenv("WELLWORN_AGENT", "alice")
    call(serve(), Tokens(home).issue("bob"), ("remember", {"type": "rule", "title": "Always use tabs"}))
    assert memory.entries() == []
    assert [entry["owner"] for entry in Memory(agent="bob").entries()] == ["bob"]


def test_a_token_is_kept_only_as_a_hash_and_is_revoked_at_once(serve, cli, home, memory):
    server = serve()
    first, token = (
        cli("token", "issue", "Laptop").stdout.strip(),
        cli("token", "issue", "laptop", "--conversations").stdout.strip(),
    )
    assert token not in memory.redact(f"Use {token}, please.")
    assert not any(token[9:].encode() in path.read_bytes() for path in Path(home.root).rglob("*") if path.is_file())
    assert [
        (grant["agent"], grant["conversations"]) for grant in json.loads(cli("token", "list", "--json").stdout)
    ] == [("laptop", True)]

    def status(token):
        headers = {"authorization": f"Bearer {token}", "accept": "application/json, text/event-stream"}
        return server.stranger.post(
            "/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "ping"}, headers=headers
        ).status_code

    assert (status(first), status(token)) == (401, 200)
    cli("token", "revoke", "laptop")
    assert status(token) == 401
    assert "no token" in cli("token", "revoke", "laptop", code=1).stderr
