"""The page in Chromium, with no network."""

from contextlib import chdir

import pytest
from playwright.sync_api import sync_playwright

from cueword.core.tables import read_table
from stages import report
from tests.evaluation.synthetic import write_dialogues
from tests.report.conftest import planted_score
from tests.report.test_page import HOSTILE_TEXT
from tests.server.browser import find_chromium

POSTS = 5000
CONTEXTS = {1: ["在吗", "Ｒain again"], 2: list("一二三四五")}


@pytest.fixture(scope="module")
def opened(made_up_run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("browsed")
    systems = {"s2sa": ("s2sa", "s2sa"), "cwdsv_base": ("cwdsv_base", "cwdsv_base"), "s2sa_pmi": (None, None)}
    made_up_run(folder, systems=systems, posts=POSTS, text=HOSTILE_TEXT)
    path = folder / "data/pairs/test.parquet"
    write_dialogues(path, read_table(path).to_pylist(), lambda row: CONTEXTS.get(row, []))
    with chdir(folder):
        report.main()
    with sync_playwright() as playwright:
        if not (chromium := find_chromium(playwright)):
            pytest.fail("Chromium is missing: run `python tests/server/browser.py`")
        page, faults = playwright.chromium.launch(executable_path=chromium).new_page(offline=True), []
        page.on("pageerror", lambda fault: faults.append(fault))
        page.on("console", lambda fault: faults.append(fault))
        page.on("dialog", lambda fault: faults.append(fault))
        page.goto((folder / "reports/index.html").as_uri())
        yield page
        assert not faults


@pytest.fixture
def page(opened):
    opened.set_viewport_size({"width": 1280, "height": 800})
    opened.emulate_media(media="screen", color_scheme="light")
    opened.eval_on_selector("form", "form => { form.reset(); form.dispatchEvent(new Event('input')) }")
    return opened


def choose(page, **choices):
    for name, value in choices.items():
        page.select_option(f"[name={name}]", value)


def numbers(page):
    """Of the posts in sight, from 0."""
    return [int(text.removeprefix(HOSTILE_TEXT)) for text in page.locator("article h3").all_text_contents()]


def test_posts_come_a_page_at_a_time_with_context_references_and_cues_as_text(page):
    assert numbers(page) == [*range(8)] and page.inner_text("#found") == "Posts 1 to 8 of 5,000"
    first, second, third = (page.locator("article").nth(row) for row in range(3))
    assert first.locator("mark").all_text_contents() == [HOSTILE_TEXT] and first.get_by_text("unfinished").count() == 2
    assert second.locator(".context p").all_text_contents() == CONTEXTS[1]
    assert second.locator(".references p").all_text_contents() == [f"带伞吧，{HOSTILE_TEXT}", f"真的吗？{HOSTILE_TEXT}"]
    assert second.locator("td span").all_text_contents() == ["我没带伞了"] * 3
    assert second.locator("mark").all_text_contents() == ["没", "带", "伞", "了"]
    assert third.locator(".context p:visible").all_text_contents() == ["三", "四", "五"]
    page.get_by_role("button", name="Next").last.click()
    assert numbers(page) == [*range(8, 16)]


def test_search_finds_every_word_in_any_width_or_case(page):
    for words, expected in (
        ("rain 在吗", [1]),
        ("}}4999", [4999]),
        ("没带伞 }}432 8", [4328]),
        ("(", [*range(8)]),
        ("雪", []),
    ):
        page.fill("[name=search]", words)
        assert numbers(page) == expected
    assert page.inner_text("#found") == "No post matches."


def test_sorting_by_a_score_and_by_a_difference(page):
    def score(row, place, beam):
        return round(10_000 * planted_score(row, place, beam))

    choose(page, system="s2sa")
    assert numbers(page) == sorted(range(POSTS), key=lambda row: score(row, 1, 10))[:8]
    choose(page, other="cwdsv_base", beam="5", order="best", show="chosen")
    expected = sorted(range(POSTS), key=lambda row: score(row, 2, 5) - score(row, 1, 5))[:8]
    assert numbers(page) == expected
    shown = page.locator("article").first.locator(".score").all_text_contents()
    assert shown == [f"{score(expected[0], place, 5) / 100:.2f}" for place in (1, 2)]
    choose(page, other="", metric="echo_rate", order="worst")  # where lower is better
    assert numbers(page)[0] == 7 and "repeat their post" in page.inner_text("#explanation")


def test_a_link_downloads_its_table(page):
    with page.expect_download() as download:
        page.locator("#table-scores").get_by_text("LaTeX").click()
    assert download.value.suggested_filename == "scores.tex" and r"\toprule" in download.value.path().read_text("utf-8")


def test_only_a_winner_is_bold(page):
    def weights(kind):
        return set(page.eval_on_selector_all(f"td.{kind} b", "all => all.map(b => getComputedStyle(b).fontWeight)"))

    assert (weights("better"), weights("worse"), weights("different")) == ({"700"}, {"400"}, {"400"})


def test_on_a_phone_a_table_says_when_it_hides_columns_and_the_ranking_hides_none(page):
    assert not page.locator(".more:visible").count()
    page.set_viewport_size({"width": 360, "height": 700})
    page.locator("#table-scores .more").wait_for()
    assert not page.locator("#table-ranking .more").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_figures_follow_the_dark_theme_and_print_is_light_and_whole(page):
    def brightness():
        style = "[getComputedStyle(document.documentElement).backgroundColor, getComputedStyle(text).fill]"
        return [int(each[4:].split(",")[0]) for each in page.eval_on_selector(".chart text", f"text => {style}")]

    page.emulate_media(color_scheme="dark")
    paper, ink = brightness()
    assert paper < 50 and ink > 200
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 688, "height": 1000})  # A4, less its margins
    paper, ink = brightness()
    assert paper == 255 and ink < 50 and not page.locator("form").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 688
