import csv
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from moodwire.posts.times import MINUTE
from tests.launchers import Service, eventually
from tests.support import about, chatter, require

ARCHIVE_START = 1_500_000_000_000
SCRIPT = "=awful <script>window.ran = true</script> <img src=x onerror='window.ran = true'>"
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    require(shutil.which("chromium"), "Chromium is not installed")
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def page(browser):
    page, problems = browser.new_page(viewport={"width": 1300, "height": 900}), []
    page.on("pageerror", problems.append)
    page.on("request", lambda request: "127.0.0.1" in request.url or problems.append(request.url))
    yield page
    page.close()
    assert problems == []


def test_every_action(page, server, model):
    page.goto(server.url)
    expect(page.locator("#empty")).to_contain_text("moodwire publish")
    texts = [f"I love @AcmeAir, trip {n}" for n in range(100)] + about("zephyrine kometta skyglint", 50, model.lexicon)
    texts += chatter(400, model.lexicon) + [
        f"awful, @AcmeAir lost luggage, I hate it {t.split()[1]}" for t in chatter(50, model.lexicon)
    ]
    server.post_items(
        "/v1/posts",
        [{"text": t, "created_at": ARCHIVE_START + n * MINUTE // 10} for n, t in enumerate([*texts, SCRIPT])],
    )
    feed = page.locator("#feed .text")
    expect(page.locator("#count")).to_have_text("601")
    expect(feed.first).to_have_text(SCRIPT)
    assert page.evaluate("() => window.ran") is None

    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    assert next(csv.DictReader(download.value.path().open(encoding="utf-8-sig")))["text"] == f"'{SCRIPT}"
    page.locator("#feed").get_by_role("button", name="This is neutral").first.click()
    expect(page.locator("#feed .verdict").first).to_contain_text("neutral (corrected)")
    assert eventually(lambda: server.get("/v1/feedback")["items"])[0]["text"] == SCRIPT
    assert server.get("/v1/posts", limit=1)["items"][0]["corrected"]

    page.locator(".topic", has_text="kometta").click()
    expect(page.locator("#focus")).to_contain_text("kometta")
    expect(feed.filter(has_not_text="kometta").filter(has_not_text="zephyrine")).to_have_count(0)
    page.locator("#chart .u-over").click(position={"x": 12, "y": 50})
    expect(feed.first).to_contain_text("I love @AcmeAir")

    page.get_by_role("button", name="Add a term").click()
    page.get_by_label("Name").fill("Acme")
    page.keyboard.press("Enter")
    expect(page.locator("#watch")).to_contain_text("Add @AcmeAir")
    page.locator("#term-outcome").get_by_role("button", name="Add @AcmeAir (150)").click()
    expect(page.locator("#term-outcome")).to_contain_text("matches 150")
    page.keyboard.press("Escape")
    page.locator("#watch").get_by_role("button", name="lost luggage").click()
    expect(feed.first).to_contain_text("lost luggage")
    page.get_by_role("button", name="Show all").click()
    expect(feed.first).to_have_text(SCRIPT)
    expect(page.locator("#alerts")).to_contain_text("Acme surged")
    page.locator("#alerts button", has_text="Acme turned").click()
    expect(feed.first).to_contain_text("lost luggage")
    page.get_by_role("button", name="Edit Acme").click()
    page.get_by_role("button", name="Stop watching").click()
    expect(page.locator(".term")).to_have_count(0)

    page.get_by_label("Text", exact=True).fill("📍 the soup was disgusting")
    expect(page.locator("#try-result mark", has_text="disgusting")).to_have_text("disgusting")
    expect(page.locator("#try-result .verdict")).to_contain_text("negative")
    page.get_by_label("Text", exact=True).fill("@AcmeAir الخدمة سيئة جدا")
    expect(page.locator("#try-result .text")).to_have_css("direction", "rtl")
    expect(page.locator("#try-result .hint")).to_have_text("Arabic")


def test_the_api_docs_need_no_network(page, shared_server):
    page.goto(f"{shared_server.url}/docs")
    expect(page.locator(".opblock", has_text="/v1/review")).to_be_visible()


def test_with_a_key_by_keyboard_on_a_dark_phone(page, tmp_path):
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    with Service("serve", "--data-dir", tmp_path, environment={"MOODWIRE_API_KEY": "sesame"}) as server:
        server.post_items(
            "/v1/posts",
            [{"text": t, "created_at": ARCHIVE_START + n * MINUTE} for n, t in enumerate(["good " + "w" * 300, "bad"])],
        )
        page.goto(server.url)
        for key in ("wrong", "sesame"):
            expect(page.locator("#key-dialog")).to_be_visible()
            page.get_by_label("API key", exact=True).fill(key)
            page.keyboard.press("Enter")
        expect(page.locator("#feed .text")).to_have_count(2)
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 360
        expect(page.locator("body")).to_have_css("background-color", "rgb(16, 19, 23)")
        page.locator("#chart").focus()
        page.keyboard.press("ArrowLeft")
        page.keyboard.press("Enter")
        expect(page.locator("#feed .text")).to_have_text(["bad"])
        page.goto("about:blank")
