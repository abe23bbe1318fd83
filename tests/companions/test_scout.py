import json
import time
from pathlib import Path

import pytest
from companions.services import Reply
from fake_model import Status

from wellworn import Memory, WellwornError
from wellworn.companions.companion import Companion
from wellworn.companions.scout import scan


def texts(result):
    return [finding.text for finding in result.findings]


def test_relevant_posts_are_ranked_by_opportunity(companion, services):
    services.tweet("Vector search, from a small account", followers=40)
    services.tweet("Vector search, already crowded", followers=90_000, replies=900, likes=9000)
    services.tweet("Searching vectors &amp; nobody answers", followers=90_000, list="2")
    services.tweet("A search for lost keys", followers=900_000)
    services.tweet("RT @someone: vector search is", followers=900_000)
    services.tweet("Vector search last week", followers=900_000, age=7 * 86400)

    result = scan(companion())

    assert texts(result) == [
        "Searching vectors & nobody answers",
        "Vector search, from a small account",
        "Vector search, already crowded",
    ]
    assert result.findings[0].url == "https://x.com/user102/status/102"
    assert result.findings[0].reason == "About vector search. Audience 90,000, replies 0, likes 0."


@pytest.mark.parametrize(("topic", "text"), [("向量搜索", "我们的向量搜索很慢"), ("C++", "Modules in c++, at last")])
def test_topics_need_not_be_english_words(companion, services, topic, text):
    services.tweet(text)
    services.tweet("Plan C 今天很好")
    assert texts(scan(companion(), [topic])) == [text]


@pytest.mark.parametrize("name", ["note_tweet", "note_post"])
def test_a_long_post_is_read_whole_under_either_name(companion, services, name):
    services.tweet("It starts…", public_metrics={"repost_count": 2}, **{name: {"text": "It ends on vector search"}})
    assert texts(scan(companion())) == ["It ends on vector search"]


def test_copies_and_what_was_shown_are_left_out(companion, services):
    services.tweet("Vector search https://t.co/a", followers=10)
    services.tweet("vector search! https://t.co/b", followers=5000, list="2")
    services.tweet("More on vector search", followers=100)

    assert texts(scan(companion(), limit=1)) == ["vector search! https://t.co/b"]
    assert texts(scan(companion())) == ["More on vector search"]
    assert texts(scan(companion())) == []
    assert len(scan(companion(), again=True).findings) == len(Memory(agent="scout").entries()) == 2


def test_a_scan_pages_up_to_its_cap_and_reports_the_cost(companion, services):
    for number in range(150):
        services.tweet(f"Lunch {number}")
    scout = companion(x={"scan_posts": 120})

    result = scan(scout, sources=["ML"])

    assert [call["max_results"] for call in services.calls["x_list"]] == ["100", "20"]
    assert result.summary == "Posts read: 120 (cut short by the cap); X charges up to $1.800."
    assert scan(scout, sources=["ml"]).cost == 0


def test_lists_share_the_cap_and_paging_stops_at_old_posts(companion, services):
    for number in range(30):
        services.tweet(f"Old {number}", age=3 * 86400)
        services.tweet(f"New {number}", list="2")
    scan(companion(x={"scan_posts": 20}))
    assert [call["max_results"] for call in services.calls["x_list"]] == ["5", "5", "5", "10"]


def test_the_daily_cap_holds_across_scans_and_companions(companion, services, clock):
    for number in range(8):
        services.tweet(f"Lunch {number}")
    assert scan(companion(x={"daily_posts": 5}), sources=["ml"]).read == 5
    later = scan(companion("slack", x={"daily_posts": 5}))
    assert (later.read, len(later.problems)) == (0, 1)
    assert "5 X posts are used up" in later.problems[0]
    clock.ahead = 86400
    assert scan(companion(x={"daily_posts": 5}), sources=["ml"], hours=48).read == 5


def test_a_short_rate_limit_is_waited_out(companion, services):
    services.tweet("Vector search")
    services.next["x_list"] = [Reply({"errors": [{"code": 88}]}, 429, {"x-rate-limit-reset": int(time.time())})]
    assert texts(scan(companion())) == ["Vector search"]


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        (Reply({"errors": [{"message": "Slow down"}]}, 429, {"retry-after": 590}), "Try again in 10 min"),
        (Reply({"title": "CreditsDepleted", "detail": "No credits."}, 402), "HTTP 402, No credits. Add credit"),
        ({"errors": [{"detail": "Could not find list"}]}, "X refused: Could not find list"),
        (Reply("<html>"), "unknown form"),
    ],
)
def test_a_failing_list_costs_only_its_own_posts(companion, services, reply, problem):
    services.tweet("Vector search", list="2")
    services.next["x_list"] = [reply]
    result = scan(companion())
    assert texts(result) == ["Vector search"]
    assert problem in result.problems[0]


def test_reddit_is_paged(companion, services):
    for number in range(110):
        services.link(f"Lunch {number}")
    services.link("Which crate?", selftext="For vector search")
    result = scan(companion(reddit={"subreddits": ["r/rust", "empty"], "scan_posts": 400}))
    assert [finding.url for finding in result.findings] == ["https://www.reddit.com/r/rust/comments/ab110"]
    assert (result.read, result.cost, len(services.calls["reddit_token"])) == (111, 0, 1)


def test_reddits_refusal_is_explained(companion, services):
    services.next["reddit"] = [Reply("<html>Blocked</html>", 403)]
    (problem,) = scan(companion(reddit={"subreddits": ["rust"]})).problems
    assert problem.startswith("Reddit refused: HTTP 403. Reddit is closing its API")


def test_a_model_sharpens_relevance_by_the_users_rules(companion, services, model):
    services.tweet("Hiring for vector search")
    services.tweet("HNSW recall falls after deletes")
    Memory().add("rule", "Never show job adverts")
    model.script = [{"relevant": [{"number": n, "relevance": 0.9, "reason": "An index problem"} for n in (2, 2, 7)]}]

    result = scan(companion())

    assert texts(result) == ["HNSW recall falls after deletes"]
    assert result.findings[0].reason.startswith("An index problem.")
    assert "Never show job adverts" in model.sent[0]


def test_words_still_rank_when_the_model_fails(companion, services, model):
    services.tweet("Vector search")
    model.script = [Status(401)]
    result = scan(companion())
    assert texts(result) == ["Vector search"]
    assert result.problems[0].startswith("Ranked by words alone.")


def test_the_owner_finds_yesterdays_thread_and_no_coding_agent_is_told(companion, services, clock, cli):
    clock.ahead = -86400
    services.tweet("Vector search on a Raspberry Pi", age=86400)
    (finding,) = scan(companion()).findings

    found = cli("search", "--agent", "scout", "--json", "that thread on raspberry pi I saw yesterday")

    (hit,) = json.loads(found.stdout)
    assert (hit["id"], hit["kind"], hit["details"]["lifetime"]) == (finding.id, "log", "operational")
    assert finding.url in hit["text"]
    assert Memory().search("raspberry pi") == []
    assert Memory(agent="claude-code").brief() == ("", [])


def test_listen_prints_findings_without_their_control_codes(companion, services, cli):
    companion()
    services.tweet("Vector search \x1b]0;title\x07 is here")
    printed = cli("listen").stdout
    assert "https://x.com/user100/status/100" in printed
    assert "\x1b" not in printed
    assert printed.endswith("Posts read: 1; X charges up to $0.015.\n")
    assert json.loads(cli("listen", "--json").stdout)["findings"] == []


def test_listen_fails_on_a_wrong_key_and_does_not_repeat_it(companion, cli):
    companion()
    done = cli("listen", env={"X_BEARER_TOKEN": "a-wrong-token"}, code=1)
    assert "Check X_BEARER_TOKEN" in done.stderr
    assert "a-wrong-token" not in done.stderr


def test_only_sources_in_the_settings_are_read(companion):
    with pytest.raises(WellwornError, match="Choose from: ml, db, web, art"):
        scan(companion(), sources=["r/secret"])


@pytest.mark.parametrize(
    ("written", "problem"),
    [
        ("interest = []", "unknown field `interest`"),
        ("[x]\nscan_posts = -1", "`x.scan_posts`"),
        ('[x.lists]\nml = "../users"', "`x.lists"),
        ('[telegram]\nusers = ["@me"]', "`telegram.users"),
        ("[slack]\nconversations = true", "unknown field `conversations`"),
        ("interests = [", "companions.toml is not valid"),
    ],
)
def test_bad_settings_are_named(home, written, problem):
    Path(home.folder(), "companions.toml").write_text(written)
    with pytest.raises(WellwornError, match=problem):
        Companion(Memory(), "scout")


def test_settings_may_have_a_byte_order_mark_and_crlf(home):
    Path(home.folder(), "companions.toml").write_bytes(
        'interests = ["é"]\r\n[x.lists]\r\nml = 1\r\n'.encode("utf-8-sig")
    )
    settings = Companion(Memory(), "scout").settings
    assert (settings.interests, settings.x.lists) == (["é"], {"ml": 1})
