import pytest

from wellworn.transcripts.kinds import sort_prompt, sort_reply

LOG = "\n".join(f"2026-03-01 10:00:{n:02} worker[{n}] GET /api/v1/orders/{n} 500 12ms" for n in range(20))
REASONING = "The cache key leaves out the locale, so the first language to be asked for is served to everyone. " * 5


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Why is checkout slow?", "thought"),
        ("为什么结账这么慢？", "thought"),
        ("<div>Why is this not centred?</div>", "thought"),
        ("Implement the following plan:\n\n## Steps\n" + LOG, "thought"),
        (LOG, "tool_result_embedded"),
        ("<system-reminder>Be brief.</system-reminder>", "harness"),
        ("<some-future-tag>Anything</some-future-tag>", "harness"),
        ("<command-name>/clear</command-name><command-args></command-args>", "harness"),
        ("[Request interrupted by user for tool use]", "harness"),
        ("# AGENTS.md instructions for /work/shop\nUse tabs.", "harness"),
    ],
    ids=lambda value: value[:24],
)
def test_a_prompt_is_sorted_by_its_structure(text, kind):
    assert sort_prompt(text) == (kind, text)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("<ide_opened_file>app.py</ide_opened_file>\nWhy is it slow?", "Why is it slow?"),
        ("<command-name>/plan</command-name>\n<command-args>a new tax engine</command-args>", "/plan a new tax engine"),
    ],
)
def test_the_users_words_are_taken_out_of_the_hosts_wrapping(text, words):
    assert sort_prompt(text) == ("thought", words)


@pytest.mark.parametrize(
    ("text", "to_the_user", "narrating", "kind"),
    [
        ("Voy a mirar el archivo.", True, True, "procedural"),
        ("Fertig.", False, False, "procedural"),
        ("Use port 5433.", True, False, "thought"),
        ("Let me explain. " + REASONING, False, True, "thought"),
        ('{"verdict": "allow"}', True, False, "tool_result_embedded"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_reply_is_sorted_by_its_place_and_length_in_any_language(text, to_the_user, narrating, kind):
    assert sort_reply(text, to_the_user=to_the_user, narrating=narrating) == kind
