import pytest
from builders import Claude, Codex
from driving import ask, configure, hook, in_home, index, run, search, stored, texts

from wellworn import Memory

COOKING = """
[[registers]]
name = "cooking narration"
Kind = "Harness"
role = "assistant"
openers = ["Now whisk"]
"""


def test_memory_does_not_remember_itself():
    Claude().exchange("Why do uploads stall?", "The proxy buffers the whole body before it forwards a byte.")
    claude, codex = Claude().user("Hello"), Codex().user("Hello")
    index()

    def state():
        return [(hit.id, hit.score) for hit in search("proxy buffers", per_session=0)], Memory().status()["messages"]

    before, injected, printed = state(), hook("SessionStart", cwd=claude.cwd), run("search", "proxy").output
    injected = injected or f"<wellworn-memory>\n{printed}\n</wellworn-memory>"
    claude.write({"type": "attachment", "attachment": {"type": "hook_additional_context", "content": [injected]}})
    claude.user(injected).user(f"<system-reminder>\n{injected}\n</system-reminder>", isMeta=True)
    claude.tool("mcp__plugin_wellworn_wellworn__recall", {"query": "proxy"}, injected)
    claude.user("<bash-input>wellworn search proxy</bash-input>").user(f"<bash-stdout>{printed}</bash-stdout>")
    codex.line("response_item", {"type": "message", "role": "developer", "content": [{"text": injected}]})
    for command in (
        "wellworn search proxy",
        "cd api && ~/.local/bin/wellworn show 1 2>&1 | head",
        "timeout 9 wellworn log",
    ):
        claude.run(command, printed, 1)
        codex.run(command, printed, 1)
    assert state() == before


def test_a_command_that_only_names_wellworn_is_kept():
    assert stored(Claude().run("grep -r wellworn docs")) == [("command", "grep -r wellworn docs")]


def test_another_tools_huge_prompts_are_bounded_and_rank_below_their_source():
    answer = "The proxy buffers the whole body before it forwards a byte."
    real = Claude().exchange("Why do uploads stall?", answer)
    quoting = f"User: Why do uploads stall?\nAssistant: {answer}\n" * 30_000
    copies = [Claude().exchange(f"Summarise, part {n}:\n{quoting}", '{"summary": "uploads"}') for n in range(30)]
    index()
    for copy in copies:
        copy.path.unlink()
    assert search("uploads stall proxy buffers")[0].session == real.id
    assert sum(path.stat().st_size for path in in_home().glob("*.db")) < 2_000_000


@pytest.fixture
def recipe():
    return Claude().exchange("Now whisk what?", "Now whisk the zabaglione until it is pale.")


def test_a_register_sorts_new_messages(recipe):
    configure(COOKING)
    assert [kind for kind, _ in stored(recipe)] == ["thought", "harness"]


def test_reclassify_applies_a_register_and_takes_it_back(recipe):
    index()
    recipe.path.unlink()
    configure(COOKING)
    assert ask("reclassify") == {"changed": 1}
    assert texts("zabaglione") == [] and len(texts("zabaglione", kind="harness")) == 1
    configure("")
    assert ask("reclassify") == {"changed": 1} and len(texts("zabaglione")) == 1
