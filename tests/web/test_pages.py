import re
import threading
import time
from datetime import date
from html.parser import HTMLParser
from pathlib import Path

import pytest
from builders import Claude

from wellworn import Memory
from wellworn.base.activity import Activity, Listener
from wellworn.base.dates import DAY
from wellworn.journal.annotations import annotate
from wellworn.web import charts
from wellworn.web.background import Kept
from wellworn.web.pages.conversation import STRETCH
from wellworn.web.rendering import templates

HOSTILE = (
    """</title></textarea></pre></wellworn-recall>"'><script>alert(1)</script><img src=x onerror=alert(1)>{{7*7}}"""
)
HOSTILE_MARKDOWN = (
    f"{HOSTILE}\n\n[a](javascript:alert(1)) [b](JaVaScRiPt&#58;alert(1)) [c](data:text/html,x) <javascript:alert(1)> "
    "![d](https://evil.example/d.png) [e](data:image/svg+xml,x) ![f][far]\n\n[far]: //evil.example/f.png"
)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def values(self, name):
        return [attributes[name] for _, attributes in self.tags if name in attributes]


def test_every_page_of_an_empty_memory_says_so(serve):
    server = serve()
    for path in ("/", "/search", "/entries", "/conversations", "/projects", "/timeline", "/topics", "/audit", "/log"):
        assert 'class="empty"' in server.page(path)


def test_stored_text_stays_text_on_every_page_and_every_link_leads_somewhere(serve, memory, home):
    talk = Claude('/work/a"b <i>&#%?').exchange(f"kettle {HOSTILE}", HOSTILE_MARKDOWN).run(HOSTILE, HOSTILE, code=1)
    memory.index(embed=False)
    said = memory.search("kettle")[0]
    lists = dict.fromkeys(("tags", "rejected", "evidence", "guard"), (HOSTILE, "javascript:alert(1)"))
    rule = memory.add(
        "rule", f"kettle {HOSTILE}", HOSTILE_MARKDOWN, why=HOSTILE_MARKDOWN, projects=[said.project], **lists
    )
    annotate(home, rule["id"], HOSTILE)
    Path(home.folder("vault", "notes"), "odd.md").write_text('---\nid: "a/b?c#d <e>"\n---\nA kettle.\n')
    Activity(home).log_injection(Listener(HOSTILE, talk.id), HOSTILE, HOSTILE, [said.as_dict()])
    server, waiting, pages = serve(), ["/", "/search?q=kettle", "/search?q=%22%3E%3Cscript%3E"], {}
    while waiting:
        if (path := waiting.pop()) not in pages:
            page = pages[path] = Page(server.page(path))
            links = [link.partition("#")[0] for link in page.values("href")]
            waiting += [link for link in links if link.startswith("/") and not link.startswith("/static")]
    for path, page in pages.items():
        assert not [name for _, attributes in page.tags for name in attributes if name.startswith(("on", "style"))]
        assert all(source.startswith("/static/") for source in page.values("src")), path
        assert all("src" in attributes for tag, attributes in page.tags if tag in ("script", "style")), path
        assert all(re.match(r"[/#?]|https://", link) for link in page.values("href")), path
    for path in ("/", "/log", f"/entries/{rule['id']}", f"/history/{rule['id']}", f"/conversations/{talk.id}"):
        assert "<script>alert(1)</script>" in pages[path].text, path
    assert "/entries/a%2Fb%3Fc%23d%20%3Ce%3E" in pages


def test_an_entry_has_links_backlinks_evidence_and_history(serve, memory):
    Claude().exchange("Why is the kettle slow?", "It is full of limescale, because the water here is hard.")
    said = memory.search("limescale")[0]
    target = memory.add("note", "Größe: of kettles", "Two litres.", aliases=["capacity"], evidence=[said.id, "a.py"])
    links = "[[größe of kettles#Top|size]], [[capacity]], [file](notes/Gr%C3%B6%C3%9Fe%20of%20kettles.md), [[Nothing]]"
    source = memory.add("rule", "Descale monthly", f"{links}, `[[capacity]]` <!-- aside -->")
    memory.add("rule", "Only code", "```\n[[capacity]]\n```")
    memory.revise(target["id"], "Two litres exactly.", why="Measured it")
    server = serve()

    page = Page(server.page(f"/entries/{source['id']}"))
    assert page.values("href").count(f"/entries/{target['id']}") == 3
    assert "size, capacity, file, Nothing, [[capacity]]" in page.text and "aside" not in page.text
    page = Page(server.page(f"/entries/{target['id']}"))
    assert "Descale monthly" in page.text and "Only code" not in page.text
    assert f"/messages/{said.id}#hit" in page.values("href") and "full of limescale" in page.text
    assert re.search(r"Measured it.*Two litres<ins> exactly</ins>\.", server.page(f"/history/{target['id']}"), re.S)


def test_what_is_superseded_or_unverified_says_so(serve, memory):
    old = memory.add("decision", "Use a gas kettle", why="It is cheap.")["id"]
    memory.add("decision", "Use an electric kettle", why="Gas is slow.", supersedes=old)
    guess = memory.add("hypothesis", "The kettle is haunted")["id"]
    server = serve()
    for path in (f"/entries/{old}", "/search?q=gas+kettle"):
        assert re.search(r"Superseded by .?Use an electric kettle.*Gas is slow", Page(server.page(path)).text)
    assert "haunted" not in server.page("/search?q=kettle")
    for path in (f"/entries/{guess}", "/search?q=kettle&substrate=interior"):
        assert "Unverified thought, not a fact" in server.page(path)


def test_a_long_conversation_opens_at_the_hit_with_narration_folded(serve, memory):
    talk = Claude()
    for number in range(150):
        talk.user(f"Question {number}: what is the matter with part {number}?").run(f"inspect --part {number}")
    memory.index(embed=False)
    (hit,) = memory.search("inspect 100", limit=1, kind="command")
    server = serve()
    html = server.page(f"/open/{hit.id}")
    assert re.search(r'id="hit">(?:(?!</article>).)*inspect --part 100', html, re.S)
    assert re.search(r"<summary>1 command</summary>(?:(?!</details>).)*inspect --part 101", html, re.S)
    assert "Question 3:" not in html and "earlier messages" in html
    seen = "".join(server.page(f"/conversations/{talk.id}?from={start}") for start in range(0, 300, STRETCH))
    assert re.findall(r"<p>Question (\d+):", seen) == [str(number) for number in range(150)]


def test_search_finishes_the_word_being_typed_and_obeys_filters(serve):
    Claude("/work/shop").exchange("Notarization fails", "The notarization database was offline, so it was retried.")
    Claude("/work/lab", at=time.time() - 40 * DAY).exchange(
        "数据库迁移失败了", "Notarization is irrelevant in the lab."
    )
    server = serve()
    for typed in ("nota", "notariz", "notarizati", "notarization"):
        assert "<mark>Notarization</mark>" in server.page(f"/search?q={typed}"), typed
    assert "<mark>database</mark>" in server.page("/search?q=datab")
    assert "Nothing matches" in server.page("/search?q=offlinebackup")
    assert "<mark>迁移</mark>" in server.page("/search?q=迁移")
    for filter in ("project=shop", "since=7d"):
        assert "迁移" not in server.page(f"/search?q=notarization&{filter}")
    assert "is not a date" in server.page("/search?q=a&since=soon", 400)


def test_bad_addresses_get_a_clear_page(serve):
    server = serve()
    for path in ("/nowhere", "/entries/f00", "/entries/", "/messages/%00", "/projects/none", "/history/x", "/static/x"):
        assert "Not found" in server.page(path, 404)
    for path in ("/entries?from=-1", "/log?from=x", "/timeline?until=never", "/conversations?from=" + "9" * 30):
        server.page(path, 400)
    for path in (
        "/timeline?until=1971-01-01",
        "/timeline?until=2200-01-01",
        "/search?q=%22+NOT+%00",
        "/entries?type=x",
    ):
        server.page(path)


def test_a_figure_comes_only_from_the_vault(serve, memory, home, user_home):
    (drawing := user_home / "flow é.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    id = memory.add("note", "Flow", "It flows.", figures=[str(drawing)])["id"]
    Path(home.path("vault", "figures", "link.svg")).symlink_to(drawing)
    server = serve()
    (source,) = [source for source in Page(server.page(f"/entries/{id}")).values("src") if "figures" in source]
    response = server.reader.get(source)
    assert response.text == drawing.read_text() and response.headers["content-security-policy"].startswith("sandbox;")
    for name in ("link.svg", "..%2F..%2Fflow%20%C3%A9.svg", "..%2Freader.key", "notes/Flow.md"):
        server.page(f"/figures/{name}", 404)


def test_the_keeper_sees_all_but_what_is_excluded_or_paused(serve, memory, configure):
    talks = {
        name: Claude(f"/work/{name}").user(f"Boil the {name} kettle, please") for name in ("fenced", "banned", "shy")
    }
    Memory(agent="scout").add("rule", "Scouted kettle", private=True)
    memory.index(embed=False)
    memory.pause(talks["shy"].id)
    configure(confine=["fenced"], exclude=["banned"])
    server = serve()
    assert "private to scout" in server.page("/entries")
    for path in ("/", "/search?q=kettle", "/conversations", "/projects", "/timeline"):
        assert re.findall("banned|shy", html := server.page(path)) == [] and "fenced" in html
    server.page(f"/conversations/{talks['banned'].id}", 404)


def test_the_log_has_what_every_agent_was_told(serve, home):
    Activity(home).log_injection(Listener("codex", "a-session"), "SessionStart", "Be brief.", [], agent="alice")
    assert "Be brief." in serve().page("/log")


def test_the_timeline_pages_through_every_day_once(serve):
    for number in range(35):
        Claude(f"/work/p{number % 2}", at=time.time() - (1 + number // 2) * DAY).user(f"Please mend gadget {number}")
    server = serve()
    first = server.page("/timeline")
    second = server.page("/timeline" + re.search(r'rel="next" href="(.*?)"', first)[1])
    assert sorted(map(int, re.findall(r"gadget (\d+)", first + second))) == list(range(35))
    assert first.count(": 2 conversations</title>") == 17 and "18 days with conversations" in first


def test_the_audit_plots_calibration(serve, memory):
    for number, came_true in enumerate((True, True, True, False)):
        memory.resolve(memory.add("prediction", f"Release {number} ships", confidence=0.9)["id"], came_true)
    memory.add("rule", "Dangling", "See [[Nothing]].")
    html = serve().page("/audit")
    assert '<circle cx="216.0" cy="60.0"' in html and "4 predictions at 90%: 75% came true" in html
    assert "links to “Nothing”" in html


def test_a_topic_is_drawn_over_its_weeks():
    weeks = charts.weeks_until(date(2026, 3, 4), date(2026, 1, 1))
    assert (weeks[0], weeks[-1], len(weeks)) == (date(2025, 12, 29), date(2026, 3, 2), 10)
    outline = charts.ridge({"2026-03-02": 4, "2025-12-29": 2}, weeks)
    assert outline.startswith("M0 53C") and outline.endswith(" 100.0 6")
    assert [month.month for _, month in charts.month_marks(weeks)] == [1, 2, 3]
    drawn = templates.get_template("pictures.html").module.ridge({"2026-03-02": 4, "2025-12-29": 2}, weeks, "Tea")
    assert outline in drawn


def test_slow_work_never_holds_a_request_and_never_outlives_its_edition():
    may_finish, results = threading.Semaphore(0), iter(["before", "after"])
    kept = Kept(lambda: may_finish.acquire() and next(results))

    def eventually(edition):
        assert kept.get(edition) == (None, True)
        time.sleep(0.2)
        may_finish.release()
        while (result := kept.get(edition)[0]) is None:
            time.sleep(0.001)
        return result

    assert [eventually(1), eventually(2)] == ["before", "after"]


def test_a_large_memory_is_audited_apart_and_what_is_forgotten_leaves_the_page(serve, memory, monkeypatch):
    monkeypatch.setattr("wellworn.web.overviews.FEW_PASSAGES", 0)
    id = memory.add("rule", "Dangling", "See [[Nothing]].")["id"]
    server = serve()
    assert "Dangling" in server.page("/audit")
    memory.forget(id)
    assert "Dangling" not in server.page("/audit")


def test_an_edit_by_hand_appears_while_the_server_runs(serve, home):
    server = serve()
    assert "Steep" not in server.page("/")
    Path(home.folder("vault", "notes"), "Tea.md").write_text("# Tea\n\nSteep it.\n")
    deadline = time.monotonic() + 60
    while "Steep" not in server.page("/"):
        if time.monotonic() > deadline:
            pytest.fail("The note never appeared.")
        time.sleep(0.2)
