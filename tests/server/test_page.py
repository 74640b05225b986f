"""The page in Chromium, against a real server."""

import re

import pytest
from playwright.sync_api import expect, sync_playwright

import cueword
from tests.server.browser import find_chromium
from tests.systems.plugins import add_system

POST, OTHER = "我在山买茶", "我在海买酒"
CARD, PANEL = '.card[data-system="cwdsv_base"]', '.panel[data-system="cwdsv_base"]'
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        path = find_chromium(playwright)
        assert path, "there is no Chromium. Install it, or run `make browser`"
        flags = ["--disable-gpu", "--disable-quic"]
        with playwright.chromium.launch(executable_path=path, args=flags) as browser:
            yield browser


@pytest.fixture
def page(browser, url):
    """Any script error, broken policy or request to elsewhere fails the test."""
    faults = []

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    with browser.new_context(base_url=url, reduced_motion="reduce") as context:
        context.route(re.compile(f"^(?!{re.escape(url)}/)"), refuse)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.goto("/")
        expect(page.locator(".card")).to_have_count(6)
        yield page
    assert faults == []


def send(page, post):
    page.get_by_label("Post").fill(post)
    page.keyboard.press("Enter")


def settle(page):
    expect(page.locator('.card[aria-busy="false"]')).to_have_count(6)


def test_it_shows_every_system_side_by_side_and_cwdsv_at_work(page, loaded):
    send(page, POST)
    settle(page)
    assert page.locator(".response").all_text_contents() == [str(each.respond([POST])[0]) for each in loaded.values()]
    first, second = (card.bounding_box() for card in page.locator(".card").all()[:2])
    assert first["y"] == second["y"] and first["x"] < second["x"]

    page.locator(f"{PANEL} input").fill("诗")  # forced, for a chain of several cues
    page.keyboard.press("Enter")
    expect(page.locator(CARD)).to_contain_text("told to say 诗")
    (expected,) = loaded["cwdsv_base"].respond([POST], cue="诗")
    panel = page.locator(PANEL)
    assert panel.locator(".cue").all_text_contents() == panel.locator("mark").all_text_contents() == expected.cues
    drawn = [
        (token, row.locator(".cue").text_content(), int(row.locator(".size").text_content()))
        for row in panel.locator("tr:has(.cue)").all()
        for token in row.locator(".token").all_text_contents()
    ]
    assert drawn == [(step.text.strip(), step.cue, step.vocabulary_size) for step in expected.steps]
    widths = [bar.bounding_box()["width"] for bar in panel.locator(".bar").all()]
    assert widths == sorted(widths, reverse=True) and widths[0] > widths[-2] > widths[-1]


def test_a_likely_cue_regenerates_the_shown_post_by_click_or_keyboard_on_a_phone(page, loaded):
    system, response = loaded["cwdsv_base"], page.locator(f"{CARD} .response")
    page.set_viewport_size({"width": 320, "height": 640})
    send(page, POST)
    settle(page)
    page.get_by_label("Post").fill(OTHER)  # typed, but not sent
    words = [word for word, _ in system.likely_cues([POST], 10)[0]]
    buttons = page.locator(f"{PANEL} .cues button")
    assert [button.get_attribute("value") for button in buttons.all()[1:]] == words

    with page.expect_request("**/respond") as sent:
        buttons.nth(3).click()
    assert sent.value.post_data_json["posts"] == [POST]
    expect(buttons.nth(3)).to_have_attribute("aria-pressed", "true")
    assert words[2] in response.text_content() == system.respond([POST], cue=words[2])[0].response
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(buttons.nth(4)).to_have_attribute("aria-pressed", "true")
    expect(buttons.nth(4)).to_be_focused()
    assert words[3] in response.text_content()
    buttons.first.click()
    expect(buttons.first).to_have_attribute("aria-pressed", "true")
    assert response.text_content() == system.respond([POST])[0].response
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_text_stays_text_and_refusals_are_shown(page):
    markup = "<img/src=x>"

    def as_if_the_corpus_held_markup(route):
        body = route.fetch().text()
        route.fulfill(body=re.sub(r'"(text|cue|word)":"', rf'"\1":"{markup}', body), content_type="application/json")

    page.route("**/respond", as_if_the_corpus_held_markup)
    send(page, markup)
    settle(page)
    page.unroute("**/respond")
    page.locator(f"{PANEL} input").fill(markup)
    page.keyboard.press("Enter")
    for part in (f"{PANEL} .fault", f"{CARD} .response", f"{PANEL} .cue", f"{PANEL} .token", f"{PANEL} .cues"):
        expect(page.locator(part).first).to_contain_text("<")
    assert page.locator("main img").count() == 0

    send(page, "长" * 2001)
    expect(page.locator(f"{CARD} .fault")).to_contain_text("at most 2000 characters")
    expect(page.locator("#at-work")).to_be_hidden()
    page.route("**/respond", lambda route: route.abort())
    send(page, POST)
    expect(page.locator(f"{CARD} .fault")).to_contain_text("does not answer")


def test_the_enter_that_ends_a_composition_does_not_send(page):
    devtools = page.context.new_cdp_session(page)
    page.get_by_label("Post").focus()
    devtools.send("Input.imeSetComposition", {"text": "cha", "selectionStart": 3, "selectionEnd": 3})
    page.keyboard.press("Enter")
    devtools.send("Input.insertText", {"text": "茶"})
    enter_as_in_safari = {"type": "keyDown", "key": "Enter", "text": "\r", "windowsVirtualKeyCode": 229}
    devtools.send("Input.dispatchKeyEvent", enter_as_in_safari)
    assert page.locator("[aria-busy]").count() == 0
    page.keyboard.press("Enter")
    settle(page)


def test_a_late_answer_does_not_replace_a_newer_one(page, loaded):
    send(page, POST)
    settle(page)
    shown, held = page.locator(CARD).text_content(), []
    page.route(
        "**/respond", lambda route: held.append(route) if "cue" in route.request.post_data_json else route.fallback()
    )
    page.locator(f"{PANEL} input").fill("鱼")
    with page.expect_request("**/respond"):
        page.keyboard.press("Enter")
    with page.expect_event("requestfailed"):  # withdrawn, which also frees its place in the queue
        send(page, POST)
    settle(page)
    held[0].fulfill(response=held[0].fetch())
    assert page.locator(CARD).text_content() == shown and page.locator(f"{PANEL} .fault").text_content() == ""


def test_the_api_page_works_offline_and_states_the_limits(page):
    page.get_by_role("link", name="API").click()
    page.get_by_text("/respond", exact=True).click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"cwdsv_base"')
    expect(page.locator("#swagger-ui")).to_contain_text("1,048,576 bytes")


def test_a_system_without_tokens_or_scores_shows_its_text(project, systems, page):
    systems["recite"] = cueword.load(add_system("recite", type="plugins.mine:Recite"))
    page.reload()
    send(page, "<b>早</b>")
    expect(page.locator('.card[data-system="recite"] .response')).to_have_text("<b>早</b>")
    expect(page.locator('.card[data-system="recite"] .facts')).to_be_empty()
