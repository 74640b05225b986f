"""The page in Chromium, against a real server."""

import re

import pytest
from playwright.sync_api import expect, sync_playwright

import cueword
from tests.chat_server import chat_server, messages
from tests.server.browser import find_chromium
from tests.systems.plugins import SOURCE, add_system

POST, OTHER = "我在山买茶", "我在海买酒"
CARD, DIALOG = '.turn:last-child .card[data-system="cwdsv_base"]', "#steering"
SCRIPTED = """

class Scripted(System):
    # The post spells the response: tokens between slashes, and a star on each that says its cue.

    steerable, vocabulary_size = True, 100

    def generate(self, request):
        for post in request.posts:
            pieces = post.replace("+", "@@").split("/")
            tokens = [piece.strip("*") for piece in pieces]
            cue = next(token for token, piece in zip(tokens, pieces) if "*" in piece)
            steps = [Step(token.strip("@"), cue, "*" in piece, 9) for token, piece in zip(tokens, pieces)]
            text = "".join(step.text for step in steps)
            yield Response(post, text, tokens, score=-1.25, finished=not text.endswith("and"), steps=steps)

    def likely_cues(self, posts, count=10, *, contexts=None):
        return [[(post, 0.5)] for post in posts]
"""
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
        expect(page.locator("#systems input")).to_have_count(6)
        yield page
    assert faults == []


@pytest.fixture
def add(project, systems, page):
    """Gives the server one more system, of a plug-in's class."""

    def add(name, kind):
        systems[name] = cueword.load(add_system(name, SOURCE + SCRIPTED, type=f"plugins.mine:{kind}"))
        page.reload()
        expect(page.locator("#systems input")).to_have_count(len(systems))

    return add


def send(page, post):
    page.get_by_label("Post", exact=True).fill(post)
    page.keyboard.press("Enter")


def settled(page, turns=1):
    """The last turn's responses, by system, once all have come."""
    expect(page.locator(".turn")).to_have_count(turns)
    expect(page.locator(".turn:last-child .card").first).to_be_visible()
    expect(page.locator("#progress")).to_be_hidden()
    read = """cards => cards.map(card => [card.dataset.system,
        [...card.querySelectorAll('.response')].map(each => each.textContent.replace('… unfinished', ''))])"""
    return dict(page.locator(".turn:last-child .card").evaluate_all(read))


def answers(system, post, **choices):
    (best,) = system.respond([post], **choices)
    return [each.response for each in (best, *best.alternatives)]


def say(page, cue):
    page.locator(f"{DIALOG} input").fill(cue)
    page.keyboard.press("Enter")


def test_a_newcomer_reads_what_things_are_and_tries_an_example_on_all_systems_side_by_side(page, loaded):
    expect(page.locator("#about-cues")).to_be_visible()
    expect(page.locator("#systems")).to_contain_text("Sequence to sequence with attention")
    examples = page.locator("#examples button")
    assert not any(text.isascii() for text in examples.all_text_contents())
    examples.first.click()
    assert settled(page) == {name: answers(system, "你好") for name, system in loaded.items()}
    expect(page.locator(".turn .post")).to_have_text("你好")
    first, second = (card.bounding_box() for card in page.locator(".card").all()[:2])
    assert first["y"] == second["y"] and first["x"] < second["x"]
    assert not re.search(r"\d\.\d", page.locator("#turns").inner_text())  # no scores


def test_each_system_holds_its_own_conversation_which_a_link_brings_back(page, add):
    add("best", "Recite")
    send(page, "a&b=#")
    send(page, "二")
    assert next(iter(settled(page, 2).items())) == ("best", ["a&b=#|a&b=#|二"])
    expect(page.locator(".turn:last-child .remarks")).to_have_text(re.compile("^All but best: Only the latest post"))
    page.get_by_role("checkbox", name="dvs2s").click()
    page.get_by_text("Choices for").click()
    page.get_by_role("checkbox", name="Sampling").check()
    page.get_by_role("button", name="Answer again").click()
    assert (last := settled(page, 3))["best"] == ["a&b=#|a&b=#|二"] and "dvs2s" not in last
    page.locator(f"{CARD} .steer").click()
    say(page, "鱼")
    expect(page.locator(CARD)).to_contain_text("told to say 鱼")

    page.keyboard.press("Escape")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy link").click()
    expect(page.locator("#notice")).to_contain_text("Copied")
    shown, link = page.locator("#turns").inner_text(), page.evaluate("navigator.clipboard.readText()")
    page.get_by_role("button", name="New conversation").click()
    expect(page.locator(".turn")).to_have_count(0)
    page.go_back()
    settled(page, 3)
    assert page.locator("#turns").inner_text() == shown
    page.goto("about:blank")
    page.goto(link)
    settled(page, 3)
    assert page.locator("#turns").inner_text() == shown


def test_an_endpoint_gets_the_posts_of_a_link_only_when_the_reader_says_so(project, systems, page):
    with chat_server(lambda text: f"Re {text}") as server:
        systems["paid"] = cueword.load(add_system("paid", type="endpoint", url=server.url, model="m", cache=False))
        page.reload()
        send(page, "mine")
        assert settled(page)["paid"] == ["Re mine"]
        page.goto("/#post=theirs")
        expect(page.locator(".remarks")).to_contain_text("paid: Not asked")
        page.get_by_role("checkbox", name="dvs2s").click()
        assert settled(page)["s2sa"] and messages(server)[-1] == "mine"
        page.get_by_role("button", name="Send them to the endpoint").click()
        assert settled(page)["paid"] == ["Re theirs"]
        page.reload()
        assert settled(page)["paid"] == ["Re theirs"]


def test_choices_are_offered_and_sent_only_where_a_system_has_them(page, add, loaded):
    add("recite", "Recite")
    page.get_by_text("Choices for").click()
    page.get_by_label("N-best").fill("51")
    send(page, POST)
    expect(page.get_by_label("N-best")).to_be_focused()
    page.get_by_label("N-best").fill("4")  # more than the bundles' beam
    page.get_by_label("Banned words").fill("茶，的 好")
    send(page, POST)
    choices = {"beam": 4, "n_best": 4, "banned_words": ["茶", "的", "好"]}
    expected = {name: answers(system, POST, **choices) for name, system in loaded.items()}
    assert settled(page) == expected | {"recite": [POST]}
    expect(page.locator(".remarks")).to_have_text("recite: Answered without these choices: n-best, banned words.")

    page.get_by_role("button", name="Reset").click()
    page.get_by_role("checkbox", name="Sampling").check()
    page.get_by_label("Temperature").fill("2")
    page.get_by_label("Seed").fill("7")
    send(page, OTHER)
    assert settled(page, 2)["s2sa"] == answers(loaded["s2sa"], OTHER, temperature=2, seed=7)
    expect(page.locator(".caption").last).to_have_text("sampling · temperature 2 · seed 7")
    page.get_by_role("button", name="Tick none").click()
    page.get_by_role("checkbox", name="recite").click()
    expect(page.locator("#choosing")).to_be_hidden()


def test_steering_by_click_or_keyboard_shows_cwdsv_at_work_on_a_phone(page, loaded):
    system, dialog = loaded["cwdsv_base"], page.locator(DIALOG)
    page.set_viewport_size({"width": 320, "height": 640})
    send(page, POST)
    settled(page)
    expect(page.locator("#ask")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    page.get_by_role("button", name="Options").click()
    page.get_by_role("checkbox", name="dvs2s").click()
    page.locator("#side .close").click()
    assert "dvs2s" not in settled(page)

    page.locator(f"{CARD} .steer").click()
    words, buttons = [word for word, _ in system.likely_cues([POST], 10)[0]], dialog.locator(".chips button")
    assert [button.get_attribute("value") for button in buttons.all()[1:]] == words
    buttons.nth(3).click()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(buttons.nth(4)).to_have_attribute("aria-pressed", "true")
    expect(buttons.nth(4)).to_be_focused()
    assert settled(page)["cwdsv_base"] == answers(system, POST, cue=words[3])

    say(page, "诗")  # for a chain of several cues
    expect(dialog.locator(".response mark")).to_have_text("诗")
    (expected,) = system.respond([POST], cue="诗")
    drawn = [
        (token, row.locator(".cue").text_content(), int(row.locator(".size").text_content()))
        for row in dialog.locator("tr:has(.cue)").all()
        for token in row.locator(".token").all_text_contents()
    ]
    assert drawn == [(step.text.strip(), step.cue, step.vocabulary_size) for step in expected.steps]
    widths = [bar.bounding_box()["width"] for bar in dialog.locator(".bar").all()]
    assert widths == sorted(widths, reverse=True) and widths[0] > widths[-2] > widths[-1]
    assert dialog.evaluate("dialog => dialog.scrollWidth <= dialog.clientWidth")

    say(page, "鑫")
    expect(dialog.locator(".fault")).to_contain_text("cannot say")
    assert settled(page)["cwdsv_base"] == answers(system, POST)


def test_one_whole_cue_is_marked_where_it_is_said_and_text_stays_text(page, systems, add):
    systems.clear()
    add("scripted", "Scripted")
    turns = {
        "post=so/ so*/ so*": "so <mark>so</mark> so",
        "post=🦄/ un%2B/kind%2B*/ly/ and": '🦄 <mark>unkindly</mark> and<span class="tag">… unfinished</span>',
        "post=know*/ no*/ no&cue.scripted=no": "know <mark>no</mark> no",
        "post=<img src=x>*&cue.scripted=<img&banned_words=<img>": "<mark>&lt;img</mark> src=x&gt;",
    }
    page.goto(f"/#{'&'.join(turns)}")
    settled(page, 4)
    assert [each.inner_html() for each in page.locator(".card .response").all()] == list(turns.values())
    page.locator(".steer").nth(1).click()
    expect(page.locator(DIALOG)).to_contain_text("kind…")
    assert "@@" not in page.locator("body").inner_text()
    page.keyboard.press("Escape")
    page.locator(".steer").last.click()
    expect(page.locator(f"{DIALOG} .chips")).to_contain_text("<img")
    assert page.locator("img").count() == 1  # the logo


def test_an_empty_or_over_long_post_is_not_sent_and_a_cut_or_emptied_one_is_said_to_be(page):
    for post, reason in [(" \u200b", "Write a post first"), ("🦄" * 2001, "2,001 characters. Shorten it to 2,000")]:
        send(page, post)
        expect(page.get_by_text(reason)).to_have_count(1)
        expect(page.get_by_label("Post", exact=True)).to_have_value(post)
    assert page.locator(".turn").count() == 0
    for turn, (post, remark) in enumerate([("🦄买" * 1000, "only its end"), ("https://t.cn/abc", "left nothing")], 1):
        send(page, post)
        settled(page, turn)
        expect(page.get_by_text(remark)).to_have_count(1)
    page.goto(f"/#beam=2&post=&post={'x' * 2001}&post=早&unknown=1&beam=0")
    page.reload()
    expect(page.locator(".remarks li")).to_have_text(re.compile("^beam: "))
    expect(page.locator("#notice")).to_contain_text("left out")


def test_a_slow_request_shows_progress_then_times_out_and_can_be_tried_again(page, systems, loaded):
    page.clock.install()
    with systems["dvs2s"].held():  # the last, so that the others are answered first
        page.goto(f"/#without=dvs2s&post={POST}")
        settled(page)
        page.get_by_role("checkbox", name="dvs2s").click()
        page.clock.fast_forward(30_000)
        expect(page.locator("#progress")).to_have_text(re.compile(r"Waiting for dvs2s, [3-9]\d s"))
        with page.expect_event("requestfailed"):  # which frees its place in the queue
            page.clock.fast_forward(100_000)
        expect(page.locator(".remarks")).to_have_text("dvs2s: Timed out: no response in 120 seconds.")
    page.get_by_role("button", name="Try again").click()
    assert settled(page)["dvs2s"] == answers(loaded["dvs2s"], POST)


def test_a_question_that_is_no_longer_shown_is_withdrawn(page, systems):
    with systems["s2sa"].held():
        send(page, POST)
        assert systems["s2sa"].entered.wait(60)
        with page.expect_event("requestfailed"):
            page.get_by_role("button", name="New conversation").click()
    send(page, OTHER)
    settled(page)
    assert page.locator(".turn .post").all_text_contents() == [OTHER] and page.locator(".remarks li").count() == 0


def test_a_server_that_stops_is_reported_once_and_its_new_systems_are_found(page, systems):
    page.route(re.compile("/(respond|systems)$"), lambda route: route.abort())
    send(page, POST)
    expect(page.locator(".remarks li")).to_have_text(re.compile("^The server does not answer"))
    systems["other"] = systems.pop("s2sa")
    page.unroute(re.compile("/(respond|systems)$"))
    send(page, OTHER)
    expect(page.locator("#notice")).to_contain_text("other systems now")
    assert list(settled(page, 2)) == list(systems) and page.locator(".turn:last-child .fault").count() == 0


def test_answers_of_a_model_that_was_replaced_under_its_name_are_not_kept(page, systems, loaded):
    send(page, POST)
    before = settled(page)["s2sa"]
    systems["s2sa"] = systems["cwdsv_base"]
    page.route("**/systems", lambda route: route.fulfill(json=[e | {"loaded_at": 1} for e in route.fetch().json()]))
    with page.expect_request("**/respond"):
        page.evaluate("dispatchEvent(new Event('focus'))")
    assert before != settled(page)["s2sa"] == answers(loaded["cwdsv_base"], POST)


def test_the_enter_that_ends_a_composition_does_not_send(page):
    devtools = page.context.new_cdp_session(page)
    page.get_by_label("Post", exact=True).focus()
    devtools.send("Input.imeSetComposition", {"text": "cha", "selectionStart": 3, "selectionEnd": 3})
    page.keyboard.press("Enter")
    devtools.send("Input.insertText", {"text": "茶"})
    enter_as_in_safari = {"type": "keyDown", "key": "Enter", "text": "\r", "windowsVirtualKeyCode": 229}
    devtools.send("Input.dispatchKeyEvent", enter_as_in_safari)
    assert page.locator(".turn").count() == 0
    page.keyboard.press("Enter")
    settled(page)


def test_the_api_page_works_offline_and_states_the_limits(page):
    page.get_by_role("link", name="API").click()
    page.get_by_text("/respond", exact=True).click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"cwdsv_base"')
    expect(page.locator("#swagger-ui")).to_contain_text("1,048,576 bytes")
