from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from journal.scene import DAY

from wellworn import Memory
from wellworn.journal.links import link_entries
from wellworn.journal.markup import with_link

LINK = "[[Signing|key chain]]"
INLINE = [
    "`key chain`", "``a ` key chain``", "`a\nkey chain`", "[[Other|key chain]]", "[[key chain]]", "![[key chain]]",
    "[the key chain](http://a.b)", "[a](http://a.b 'the key chain')", "![key chain](a.png)", "[key chain][1]",
    "<code>key chain</code>", "$a key chain b$", "%% key chain %%", "monkey chain", "key chains", "#key chain",
    "a/key chain", "key chain.py",
]  # fmt: skip
BLOCKS = [
    "# key chain", "The key chain\n===", "```\nkey chain\n```", "~~~sh\n\nkey chain\n\n~~~", "    key chain",
    "> ```\n> key chain\n> ```", "- ```\n  key chain\n  ```", "| a | b |\n|---|---|\n| key chain | c |",
    "<pre>\nkey chain\n</pre>", "<!-- key chain -->", "[1]: http://a.b 'key chain'", "> ## key chain",
]  # fmt: skip
PROSE = ["key chain", "**key chain**", "(key chain)", "key chain."]
FIXTURES_UNUSED = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], deadline=None, database=None)


@FIXTURES_UNUSED
@given(
    st.lists(
        st.sampled_from(BLOCKS) | st.lists(st.sampled_from(INLINE), min_size=1, max_size=3).map(" ".join), max_size=4
    ),
    st.sampled_from(PROSE),
    st.sampled_from(["\n", "\r\n"]),
)
def test_code_headings_and_links_are_never_touched(blocks, prose, newline):
    untouchable = "".join(f"{block}\n\nText.\n\n" for block in blocks).replace("\n", newline)
    assert with_link(untouchable, "key chain", "Signing") == untouchable
    linked = with_link(f"{untouchable}Open the {prose}", "key chain", "Signing")
    assert linked == f"{untouchable}Open the {prose.replace('key chain', LINK)}"


@FIXTURES_UNUSED
@given(
    st.lists(st.sampled_from([*INLINE, *BLOCKS, *PROSE, " ", "\n", "\n\n", *"`[]()!\\*_|<>"]) | st.text(max_size=3)),
    st.sampled_from(["key chain", "key", "chain"]) | st.text(max_size=3),
)
def test_a_link_changes_nothing_but_markup(pieces, anchor):
    text = "".join(pieces)
    linked = with_link(text, anchor, "Signing")
    assert linked.replace(f"[[Signing|{anchor}]]", anchor, 1) == text
    assert with_link(linked, anchor, "Signing") == linked


@pytest.mark.parametrize(
    ("text", "anchor", "linked"),
    [
        ("- See Signing first.", "Signing", "- See [[Signing]] first."),
        ("先配置代码签名，再发布。", "代码签名", "先配置[[Signing|代码签名]]，再发布。"),
        ("A key chain; see [[notes/signing#Keys]].", "key chain", "A key chain; see [[notes/signing#Keys]]."),
        ("A key chain.", "keychain", "A key chain."),
    ],
)
def test_examples(text, anchor, linked):
    assert with_link(text, anchor, "Signing") == linked


def link_release(sent):
    number = next(line for line in sent.splitlines() if line.endswith(": Releasing")).split()[2].rstrip(":")
    return {"links": [{"entry": int(number), "target": target, "anchor": "signing key"} for target in (7, 1)]}


def test_a_file_gains_the_link_and_keeps_every_other_byte_and_its_date(scene):
    scene.memory.add("note", "Signing: keys", "Where the signing key lives.")
    path = Path(scene.home.folder("vault", "notes"), "Releasing.md")
    written = "\ufeff---\r\nmood: signing key # mine\r\n---\r\n\r\nFetch the signing key, then tag.\r\n\r\n".encode()
    path.write_bytes(written)
    updated = scene.memory.show("Releasing")["updated"]
    scene.run(link_entries, link_release)
    assert path.read_bytes() == written.replace(b"the signing key", b"the [[Signing keys|signing key]]")
    opened = scene.memory.show("Releasing")
    assert "[[Signing keys|" in opened["body"]
    assert opened["updated"] == updated
    scene.run(link_entries)
    assert len(scene.model.sent) == 1


def test_an_old_entry_is_revisited_daily_once_there_is_something_new_to_link_to(scene):
    old = scene.memory.add("note", "Releasing", "Fetch the signing key, then tag.")
    scene.run(link_entries)
    scene.now += 60
    scene.memory.add("note", "Signing", "Where the signing key lives.", new=True)
    scene.run(link_entries, {"links": []})
    assert ": Releasing\n" not in scene.model.sent[0]
    scene.now += DAY
    scene.run(link_entries, link_release)
    assert "[[Signing|signing key]]" in scene.memory.show(old["id"])["body"]
    scene.now += DAY
    scene.run(link_entries)
    assert len(scene.model.sent) == 2


def test_private_and_confined_entries_are_not_offered_to_others(scene):
    scene.set("confine", ["client"])
    scene.memory.add("note", "Releasing", "Fetch the signing key.")
    scene.memory.add("note", "Their signing", "The signing key of the client.", projects=["client"], new=True)
    Memory(agent="scout").add("note", "My signing", "A private signing key.", private=True, new=True)
    scene.run(link_entries)
    assert not scene.model.sent
