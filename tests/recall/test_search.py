import time

import pytest
from builders import Claude, Codex
from driving import configure, contents, index, repository, search, texts, write
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from wellworn import Memory
from wellworn.base.dates import DAY, local_day

SENTENCES = {
    "缓存": "我们决定先清理缓存再重新部署服务",
    "証明書": "署名には新しい証明書が必要でした",
    "배포": "어제 배포했는데 오류가 났습니다",
    "grösse": "Die Größe des Pakets ist das Problem",
    "Straße": "Die Strasse fehlt in der Adresse",
    "load_user_config": "The crash is in load_user_config when the file is empty",
    "loadUserConfig": "The browser calls loadUserConfig twice on startup",
    "--dry-run": "Pass --dry-run to see what would be deleted",
    "v2.10.3": "The regression came with v2.10.3 of the driver",
    "src/app.py": "The routes are registered in src/app.py at import time",
    "C++": "The extension is written in C++ for speed",
    "@scope/pkg": "Pin @scope/pkg until its types are mended",
    "kuberentes": "The kubernetes probe times out under load",
}
LOOKALIKES = [
    "Load the config of the user",
    "A dry run of the talk",
    "We moved from v2.3.10 to v3.10.2",
    "The app has py files in src",
    "Plan C is written in C",
    "The scope of this pkg",
]


def test_scripts_identifiers_and_typos_find_their_text_first():
    for text in (*SENTENCES.values(), *LOOKALIKES):
        Claude().user(text)
    assert {query: texts(query)[:1] for query in SENTENCES} == {query: [text] for query, text in SENTENCES.items()}


SYNTAX = st.sampled_from(
    [
        *"\"'*()^:-+{}%_\\.\0 ",
        " NOT ",
        " NEAR(",
        "proxy",
        "缓",
        "\ud83d",
        " last ",
        " May ",
        "31 ",
        "2026-",
        " ago",
        "²",
    ]
)


@pytest.fixture
def small_memory():
    Claude().exchange("Why NOT?", "The proxy buffers uploads.")
    Memory().add("rule", "Never trust the proxy")
    index()
    return Memory(catch_up=False)


@settings(max_examples=150, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text() | st.lists(SYNTAX).map("".join))
@example('"')
@example("NOT")
@example("why?")
@example("proxy " * 50_000)
def test_any_text_is_a_query(small_memory, query):
    scores = [hit.score for hit in small_memory.search(query, keyword=True)]
    assert scores == sorted(scores, reverse=True)


def test_each_filter_narrows():
    shop = Claude().user("The importer drops leap days").run("importer --check").edit("src/importer.py")
    blog = Codex("/work/blog", at=time.time() - 400 * DAY).user("The importer mangles dates")
    rule = Memory().add("rule", "Test the importer first", projects=["blog"])["id"]
    guess = Memory().add("hypothesis", "The importer is cursed")["id"]
    hunch = Memory().add("rule", "Restart the importer", certainty="speculative")["id"]

    def found(**filters):
        return {hit.session or hit.id for hit in search("importer", **filters)}

    assert found() == {shop.id, blog.id, rule}
    assert found(project="Blog") == {blog.id, rule}
    assert found(host="codex") == found(until=local_day(time.time() - 2 * DAY)) == {blog.id}
    assert found(since="30d") == {shop.id, rule}
    assert found(kind="command") == found(file="src/importer.py") == {shop.id}
    assert found(type="rule") == found(substrate="fact") == {rule}
    assert found(substrate="interior") == {guess, hunch}
    assert len(search("importer", limit=1)) == 1
    assert [hit.session for hit in search("importer", per_session=2)].count(shop.id) == 2


def test_harness_text_comes_only_when_asked_for():
    Claude().user("<system-reminder>Mind the zanzibar setting</system-reminder>")
    assert texts("zanzibar") == [] and len(texts("zanzibar", kind="harness")) == 1


def test_since_goes_by_the_message_and_no_default_window_hides_old_ones():
    session = Claude(at=time.time() - 180 * DAY).user("Count the albatross")
    session.time = time.time() - DAY
    session.user("Count the bittern")
    assert texts("bittern", since="7d") == ["Count the bittern"]
    assert "Count the albatross" not in texts("albatross", since="7d")
    assert texts("albatross") == ["Count the albatross"]


def test_a_date_in_the_query_picks_among_equals():
    now = time.time()
    sessions = {days: Claude(at=now - days * DAY).user("The nightly build broke") for days in (1, 20, 40)}
    assert search(f"build broke on {local_day(sessions[20].time)}")[0].session == sessions[20].id


def test_neighbouring_turns_count():
    Claude().user("The proxy is slow today")
    Claude().user("Uploads are what customers like")
    session = Claude().exchange("Why do uploads stall?", "Because of the proxy.")
    assert search("uploads proxy")[0].session == session.id


def test_a_huge_session_neither_wins_everything_nor_hides_its_facts():
    topics = ["proxy buffers uploads", "certificate expires yearly", "queue drops jobs", "cache ignores locale"]
    small = [Claude().exchange(f"Is it true that the {topic}?", f"Yes, the {topic}.") for topic in topics]
    words, huge = " ".join(topics).split(), Claude()
    for turn in range(1000):
        filler = " ".join(
            f"and then we looked at part{turn * n % 977} of the {words[(turn + 5 * n) % 12]} again" for n in range(2)
        )
        huge.assistant(f"{filler}. " + "There was nothing more to be said about that one. " * 18)
        if turn == 617:
            huge.assistant("The spare key is under the zanzibar rug.")
    index()
    assert [search(topic)[0].session for topic in topics] == [session.id for session in small]
    assert texts("where is the spare key")[0] == "The spare key is under the zanzibar rug."


def test_a_note_outranks_the_chatter_that_it_came_from():
    said = "Stripe webhooks must be verified against the raw request body."
    Claude().exchange("Why do Stripe webhooks fail?", said)
    Memory().add("note", "Stripe webhooks", said)
    assert [hit.source for hit in search("verify stripe webhooks")] == ["entry", "message"]


def test_the_users_documents_are_searched_and_never_written(user_home):
    shop = repository(user_home / "shop")
    session = Claude(shop).user("Hello")
    configure('documents = ["~/papers"]')
    places = [shop / name for name in ("README.md", "AGENTS.md", "docs/deep/guide.md")]
    places += [user_home / ".claude/CLAUDE.md", user_home / "papers/a.txt", session.path.parent / "memory/signing.md"]
    for path in (*places, shop / "src/notes.md"):
        write(path, "# Title\nZanzibar is mentioned here.")
    before = contents(shop)
    index()
    hits = search("zanzibar", type="document")
    assert {hit.details["path"] for hit in hits} == set(map(str, places)) and contents(shop) == before
    assert {(hit.source, hit.substrate) for hit in hits} == {("document", "fact")}
