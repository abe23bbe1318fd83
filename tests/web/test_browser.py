import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from builders import Claude
from fake_model import FakeModel
from playwright.sync_api import expect, sync_playwright

from wellworn.base.home import Home
from wellworn.journal.sweep import sweep
from wellworn.web.site import write_site

BODY = "Sign the helper before the app."


@pytest.fixture
def page(program):
    """Fails the test on any error in the console, which is where a breach of the content policy shows."""
    chromium, errors = program("chromium", "chromium-browser", "google-chrome"), []
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", errors.append)
        page.errors = errors
        yield page
    assert errors == []


def test_a_reader_signs_in_searches_opens_a_conversation_annotates_and_sees_the_fold(serve, memory, home, page):
    talk = Claude()
    for number in range(15):
        talk.exchange(f"What is wrong with part {number}?", f"Part {number} was loose, because its screw was short.")
    talk.run("xcrun stapler staple").assistant("Notarization failed because the helper lacked the hardened runtime.")
    Claude("/work/lab").user("Is notarization needed in the lab?")
    id = memory.add("post", "Signing Mac apps", BODY)["id"]
    server = serve()

    page.goto(server.link)
    assert page.url == f"{server.url}/"
    page.keyboard.press("/")
    page.keyboard.type("notariz")
    expect(page.locator("#results li")).to_have_count(2)
    page.get_by_label("project").select_option("shop")
    expect(page.locator("#results li")).to_have_count(1)
    page.get_by_role("searchbox").press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#hit")).to_contain_text("hardened runtime")
    expect(page.locator("#hit")).to_be_in_viewport()
    expect(page.get_by_text("xcrun stapler")).to_be_hidden()
    page.get_by_text("1 command").click()
    expect(page.get_by_text("xcrun stapler")).to_be_visible()
    page.go_back()
    expect(page.locator("#results li")).to_have_count(1)

    page.goto(f"{server.url}/entries/{id}")
    page.get_by_label("Your annotation").fill("unlock the keychain / first!")
    page.get_by_role("searchbox").fill("screw")
    expect(page.locator("#results li")).to_have_count(1)
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Annotate").click()
    expect(page.locator(".annotation")).to_contain_text("unlock the keychain / first!")

    # Playwright has this thread's event loop.
    with FakeModel({"body": f"Unlock the keychain. {BODY}"}) as model, ThreadPoolExecutor(1) as pool:
        model.choose(home, model="off", job_models=["annotations=openai:scripted"], embedding_model="")
        assert "annotations" not in pool.submit(sweep, Home(clock=lambda: time.time() + 601)).result()
    page.reload()
    expect(page.locator("article .prose")).to_have_text(f"Unlock the keychain. {BODY}")
    expect(page.locator(".annotation")).to_contain_text("Folded in")

    page.set_viewport_size({"width": 340, "height": 700})
    for path in (
        "/",
        "/search?q=part",
        f"/entries/{id}",
        f"/conversations/{talk.id}",
        "/projects",
        "/timeline",
        "/audit",
    ):
        page.goto(server.url + path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, path


def test_a_figure_cannot_run_and_the_exported_site_searches(serve, memory, user_home, page):
    script = "<script>document.documentElement.setAttribute('data-ran', 1)</script>"
    (drawing := user_home / "flow.svg").write_text(f'<svg xmlns="http://www.w3.org/2000/svg" width="9">{script}</svg>')
    id = memory.add("note", "Signing Mac apps", f"{BODY} Größe </script>", figures=[str(drawing)])["id"]
    memory.add("rule", "Descale monthly")
    memory.reading(lambda scope: write_site(scope, user_home / "site"))

    page.goto((user_home / "site/index.html").as_uri())
    expect(page.locator("#results li")).to_have_count(2)
    page.get_by_role("searchbox").fill("GRÖSSE help")
    expect(page.get_by_role("status")).to_have_text("1 of 2 entries")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".prose img")).to_have_js_property("naturalWidth", 9)

    page.goto((server := serve()).link)
    page.goto(f"{server.url}/entries/{id}")
    expect(page.locator(".prose img")).to_have_js_property("naturalWidth", 9)
    assert page.errors == []
    page.goto(server.url + page.locator(".prose img").get_attribute("src"))
    assert "data-ran=" not in page.content()
    assert any("sandboxed" in str(error) for error in page.errors)
    page.close()
    page.errors.clear()
