"""What the page and the summary say of real scores: from responses to words, with nothing made up between."""

import re

import pytest
from lxml import html
from markdown_it import MarkdownIt

from cueword.evaluation.metrics.diversity import Distinct2
from cueword.evaluation.runs import Run
from cueword.report.page import Report
from cueword.report.results import Scores
from cueword.report.settings import ReportSettings
from tests.evaluation.dialogues import Overlap, Sense, dialogues, evaluation_of, outcome_of
from tests.report.test_page import texts


@pytest.fixture
def read(tmp_path):
    """`good` answers 30 of 40 posts, and `parrot` repeats them. The baseline answers 10."""

    def read(headline, several=40, min_posts=40, weights=None, sense=Sense):
        test = dialogues(40, several)
        right = [references[0] for references in test.references]
        systems = {"base": right[:10] + ["oh no"] * 30, "good": right[:30] + ["oh no"] * 10, "parrot": test.posts}
        measures = {name: {"origin": {"seed": 1, "weights": [each]}} for name, each in (weights or {}).items()}
        outcome = outcome_of(tmp_path, test, systems, [sense(), Overlap(), Distinct2()], measures=measures)
        scores = Scores(list(map(Run, systems)), outcome.described, outcome.values, outcome.tests)
        report = Report.of(evaluation_of(tmp_path, test, systems), scores, ReportSettings(headline, min_posts))
        summary = MarkdownIt("commonmark").enable("table").render(report.summary())
        return report.verdict, html.fromstring(report.page([], [])), html.fromstring(summary)

    return read


def column(page, label):
    """Of the tables of scores, by the row's name."""
    for table in page.find_class("scores"):
        for place, heading in enumerate(texts(table, "thead//th")):
            if heading.startswith(label):
                rows = table.xpath("tbody/tr[td]")
                return {"": heading} | {texts(row, "th")[0]: texts(row, "td")[place - 1] for row in rows}
    raise AssertionError(f"no column is headed {label}")


def test_a_metric_that_failed_decides_nothing_even_as_the_first_of_the_headline(read):
    verdict, page, summary = read(("overlap", "sense"))
    assert verdict.conclusions == [
        "good is better than the baseline on Sense, and parrot is worse.",
        "The highest Sense of a system is 0.750 (good): 0.250 below a person's reply (1.000) "
        "and 0.750 above the best non-answer, echo (0.000).",
    ]
    assert verdict.findings == {"good": ["Better on Sense (+0.500)."], "parrot": ["Worse on Sense (−0.250)."]}
    overlap = column(page, "Overlap")
    assert overlap[""] == "Overlap fails the controls" and overlap["parrot"] == overlap["echo"] == "8.000 8.000–8.000"
    assert "human" in column(page, "Sense") and overlap.get("human", "–") == "–"
    assert "Overlap decides nothing: it does not put a person's reply above echo or scrambled" in summary.text_content()
    assert texts(summary, "//tr[td/code='parrot']/td[2]") == ["8.000 (8.000–8.000)"]
    assert texts(summary, "//tr[td/code='human']/td") == ["human (control)", "–", "1.000 (1.000–1.000)"]


def test_the_page_shows_where_each_metric_puts_each_control(read):
    table = read(("sense",))[1].find_class("checks")[0]
    assert texts(table, "thead//th")[2:] == ["human", "echo", "commonest", "random", "scrambled", "Posts"]
    sense, overlap = (texts(row, "*") for row in table.xpath("tbody/tr"))
    assert sense == ["Sense", "passed", "1.000", "0.000", "0.000", "0.000", "0.000", "40"]
    assert overlap[1] == "failed" and ["✗" in cell for cell in overlap[2:7]] == [False, True, False, False, True]


def test_a_table_of_one_metric_draws_each_score_between_the_controls_and_the_person(read):
    class Alone(Sense):
        group = "Alone"

    table = read(("sense",), sense=Alone)[1].find_class("scaled")[0]
    dots = {texts(row, "th")[0]: row.xpath(".//circle/@cx")[0] for row in table.xpath("tbody/tr[td]")}
    assert [dots[name] for name in ("echo", "base", "good", "human")] == ["2.0%", "26.0%", "74.0%", "98.0%"]
    assert set(table.xpath(".//svg/line[1]/@x1")) == {"98.0%"}


def test_variety_alone_ranks_nothing_when_the_metrics_of_quality_have_failed(read):
    verdict, *_ = read(("overlap", "distinct_2"))
    assert len(verdict.conclusions) == 1 and verdict.conclusions[0].startswith("The systems cannot be ranked")


def test_with_one_reference_an_unchecked_metric_yields_to_a_checked_one(read):
    verdict, page, _ = read(("overlap", "sense"), several=0)
    assert "Overlap" not in str(verdict.conclusions) + str(verdict.findings)
    assert column(page, "Overlap")[""] == "Overlap unchecked" and "✓" not in str(column(page, "Overlap"))
    cells = texts(page, "//table[@class='checks']//tr[th='Overlap']/td")
    assert cells[:3] == ["unchecked no post has a second reference", "–", "5.000"]


def test_an_unchecked_metric_that_stands_alone_decides_with_a_warning(read):
    verdict, *_ = read(("overlap",), several=0)
    assert verdict.conclusions[0] == "2 systems are better than the baseline on Overlap."
    assert "level with the best non-answer, echo" in verdict.conclusions[1]
    assert verdict.findings["parrot"][1] == "But on Overlap it does not beat every non-answer (echo)."
    assert verdict.cautions[0].startswith("Overlap is unchecked") and "with care" in verdict.cautions[0]


def test_with_one_seed_only_a_system_of_the_baselines_weights_gets_a_verdict(read):
    verdict, page, summary = read(("sense",), weights={"base": "a", "good": "b", "parrot": "a"})
    assert verdict.conclusions[0] == "No system is shown to be better than the baseline on Sense, and parrot is worse."
    assert verdict.findings["good"] == ["Not established: Sense (+0.500)."]
    assert all("training.seeds" in each.text_content() for each in (page, summary))
    assert not page.xpath("//td[@class='better']") and "✓" not in "".join(texts(summary, "//td"))
    [tip] = page.xpath("//table[@class='differences']//tr[th//bdi='good']/td[.//line/@stroke-dasharray]/@title")
    assert tip.endswith("not established") and "p =" not in tip


def test_too_few_posts_give_no_win_and_name_no_leader(read):
    verdict, page, summary = read(("sense",), min_posts=41)
    assert not verdict.findings and "good" not in " ".join(verdict.conclusions)
    assert "0.250 below a person's reply" in verdict.conclusions[1]
    assert not re.search("[✓≠]", page.text_content() + summary.text_content())
    assert not page.xpath("//table[@class!='checks']//td[@class='worse']")
