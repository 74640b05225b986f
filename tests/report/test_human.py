from contextlib import chdir

import pytest
from lxml import html
from markdown_it import MarkdownIt

from cueword.core.files import read_json, write_json
from stages import report

SCORES = {
    "s2sa": {"value": 0.5, "low": 0.4, "high": 0.6},
    "dvs2s": {
        "value": 0.7,
        "low": 0.6,
        "high": 0.8,
        "delta": 0.2,
        "delta_low": 0.1,
        "delta_high": 0.3,
        "p_adjusted": 0,
    },
}
RATERS = {"s2sa": {"a": 100, "b": 100}, "dvs2s": {"a": 95}, "s2sa_pmi": {"a": 40}, "cwdsv_base": {}}


def section(folder):
    return html.fromstring((folder / "reports/index.html").read_text(encoding="utf-8")).get_element_by_id("human")


def cells(table):
    return [[cell.text_content().split() for cell in row] for row in table.iter("tr")]


@pytest.fixture(scope="module")
def rated(made_up_run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rated")
    made_up_run(folder, systems=dict.fromkeys(RATERS, (None, None)))
    metrics, tests = (read_json(folder / f"reports/{name}.json") for name in ("metrics", "significance"))
    for system, score in SCORES.items():
        metrics[system]["beam10"]["ssa"], tests["scores"][system]["beam10"]["ssa"] = score["value"], score
    metrics["s2sa"]["beam10"]["kappa_sensibleness"] = -0.25
    systems = {name: {"rated": raters.get("a", 0), "raters": raters} for name, raters in RATERS.items()}
    tests["ratings"] = {"beam": 10, "posts": 100, "min_coverage": 0.9, "systems": systems}
    write_json(folder / "reports/metrics.json", metrics)
    write_json(folder / "reports/significance.json", tests)
    write_json(folder / "data/rated/faults.json", [{"place": "<i>a.xlsx", "reason": "unrated", "cells": ["D7", "E9"]}])
    with chdir(folder):
        report.main()
    return folder


def test_without_ratings_it_says_so_and_shows_no_number(usual):
    assert "No response has been rated" in section(usual).text_content() and not cells(section(usual))
    assert "No response has been rated" in (usual / "reports/summary.md").read_text(encoding="utf-8")


def test_the_page_has_scores_what_they_rest_on_and_what_was_not_counted(rated):
    assert [" | ".join(map(" ".join, row)) for row in cells(section(rated).find(".//table"))] == [
        "System | SSA | κ, sensibleness | Responses rated | Raters per response",
        "s2sa | 0.50 0.40–0.60 | −0.25 | 100 of 100 | 2.0",
        "dvs2s | 0.70✓ 0.60–0.80 | – | 95 of 100 | 1.0",
        "s2sa_pmi | – | – | 40 of 100 | 1.0",
        "cwdsv_base | – | – | 0 of 100 | –",
    ]
    for words in ("under 90% of its responses rated", "not rated by the same mix", "<i>a.xlsx: unrated", "D7, E9"):
        assert words in section(rated).text_content()


def test_the_summary_has_the_same_scores(rated):
    markdown = (rated / "reports/summary.md").read_text(encoding="utf-8")
    table = html.fromstring(MarkdownIt().enable("table").render(markdown)).findall(".//table")[-1]
    assert cells(table)[2] == [["dvs2s"], ["0.70", "(0.60–0.80)", "✓"], ["–"], ["95", "of", "100"], ["1.0"]]
