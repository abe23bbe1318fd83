import pytest
from driving import TOKEN, ask, run

from wellworn.journal.voice import describe_voice
from wellworn.memory import Memory

CASUAL = "honestly, it's fine. we don't need that! I'd ship the robust thing today.\n\n" * 5
FORMAL = (
    "It is our considered opinion that the committee does not require this; the matter is closed (e.g. for now).\n\n"
)


def test_a_casual_voice():
    body = describe_voice([CASUAL])
    assert "65 words" in body and "A typical sentence has 4 words; most have 3 to 6." in body
    assert "Informal: contractions are used in 100%" in body and "67% of sentences begin in lower case" in body
    assert "“honestly”" in body and "exclamation marks 76.9" in body and "Never used: semicolons" in body
    avoided = body.partition("## Phrases to avoid")[2].partition("##")[0]
    assert "delve" in avoided and "robust" not in avoided


def test_a_formal_voice():
    body = describe_voice([FORMAL * 4])
    assert "A typical sentence has 20 words" in body and "Formal: contractions are used in 0%" in body


def test_only_the_users_own_prose_is_measured():
    others = "---\ntitle: A post\n---\n# Heading\n\n> Somebody else; quoted.\n\n```\ncode(); more();\n```\n\n"
    assert describe_voice([f"{others}{CASUAL}https://example.com/a;b `f(x)`"]) == describe_voice([CASUAL])


def test_indented_paragraphs_are_prose():
    assert describe_voice([CASUAL.replace("honestly", "\thonestly")]) == describe_voice([CASUAL])


def test_a_sentence_with_code_is_neither_quoted_with_a_hole_nor_taken_for_lower_case():
    body = describe_voice(["`search` still finds them all. " * 20 + "They stay."])
    assert body.endswith("## Typical sentences\n\n- “They stay.”") and "- 0% of sentences begin in lower" in body


def test_other_languages_get_no_advice_about_english():
    body = describe_voice(["今天我们修好了签名的问题。你觉得怎么样？" * 5])
    assert "most have 6 to 12" in body and "question marks" in body.partition("Never")[0]
    assert "delve" not in body and "contractions" not in body


def test_the_brief_names_the_latest_voice(tmp_path):
    clean, saved_on_windows = tmp_path / "clean.md", tmp_path / "posts" / "windows.txt"
    saved_on_windows.parent.mkdir()
    clean.write_text(CASUAL)
    saved_on_windows.write_text(CASUAL, encoding="utf-8-sig", newline="\r\n")
    first, second = ask("voice", clean), ask("voice", saved_on_windows.parent)
    assert (second["body"], second["supersedes"]) == (first["body"], first["id"])
    brief = Memory().brief()[0]
    assert second["id"] in brief and first["id"] not in brief


def test_no_piece_of_a_secret_or_private_text_is_kept(tmp_path):
    (tmp_path / "a.txt").write_text(f"{CASUAL}Use {TOKEN} <private>zanzibar</private> here.\n\n" * 9)
    body = ask("voice", tmp_path / "a.txt")["body"]
    assert "ghp" not in body and "zanzibar" not in body


@pytest.mark.parametrize(("content", "refusal"), [(b"Too short.", "only 2 words"), (b"\xff\xfeA\0", "not UTF-8")])
def test_unusable_writing_is_refused(tmp_path, content, refusal):
    (tmp_path / "a.txt").write_bytes(content)
    assert refusal in run("voice", tmp_path / "a.txt", code=1).stderr
    assert not Memory().entries()
