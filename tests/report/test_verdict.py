"""What the page and the summary say of real scores: from responses to words, with nothing made up between."""

import re
from dataclasses import replace

import pytest
from lxml import html
from markdown_it import MarkdownIt

from cueword.evaluation.metric import HUMAN
from cueword.evaluation.metrics.diversity import Distinct2
from cueword.evaluation.runs import Run
from cueword.report.about import About
from cueword.report.contents import Report
from cueword.report.page import to_page, to_summary
from cueword.report.results import Scores
from cueword.report.settings import ReportSettings
from tests.evaluation.dialogues import Overlap, Sense, dialogues, outcome_of
from tests.report.test_page import column, texts


@pytest.fixture
def read(tmp_path):
    """`good` answers 30 of 40 posts, and `parrot` repeats them. The baseline answers 10."""

    def read(headline, several=40, min_posts=40, weights=None, answered=(30,)):
        test = dialogues(40, several)
        right = [references[0] for references in test.references]
        counts = dict(zip(("base", "good", "close"), (10, *answered), strict=False))
        systems = {name: right[:count] + ["oh no"] * (40 - count) for name, count in counts.items()}
        systems["parrot"] = test.posts
        measures = {name: {"origin": {"seed": 1, "weights": [each]}} for name, each in (weights or {}).items()}
        outcome = outcome_of(tmp_path, test, systems, [Sense(), Overlap(), Distinct2()], measures=measures)
        about = About(ReportSettings(headline, min_posts))
        report = Report(Scores(list(map(Run, systems)), outcome.described, outcome.values, outcome.tests, about))
        summary = MarkdownIt("commonmark").enable("table").render(to_summary(report))
        return report.verdict, html.fromstring(to_page(report, None)), html.fromstring(summary)

    return read


def test_a_metric_that_failed_decides_nothing_even_as_the_first_of_the_headline(read):
    verdict, page, summary = read(("overlap", "sense"))
    assert texts(page, "//div[@class='verdict']/*[position() < 3]") == [
        "good is the best system on Sense.",
        "The highest Sense of a system is 0.750 (good): 0.250 below a person's reply (1.000) "
        "and 0.750 above the best non-answer, echo (0.000).",
    ]
    assert not verdict.unsettled and texts(page, "//div[h3='Established']//li") == [
        "good is better than the baseline (base).",
        "parrot is worse than the baseline (base).",
        "good is better than every other system.",
        "good is better than every non-answer.",
        "good scores worse than a person's reply.",
    ]
    assert verdict.findings == {"good": ["Better on Sense (+0.500)."], "parrot": ["Worse on Sense (−0.250)."]}
    overlap = column(page, "scores", "Overlap fails the controls")
    assert overlap["parrot"] == overlap["echo"] == "8.000 8.000–8.000" and overlap["human"] == "–"
    assert "metric fails" in column(page, "differences", "Overlap")["parrot"]
    assert "Overlap decides nothing: it does not put a person's reply above echo or scrambled" in summary.text_content()
    assert texts(summary, "//tr[td/code='parrot']/td[2]") == ["8.000 (8.000–8.000)"]
    assert texts(summary, "//tr[td/code='human']/td") == ["human (control)", "–", "1.000 (1.000–1.000)"]


def test_a_lead_of_one_post_is_not_established_and_a_pair_has_one_verdict(read):
    verdict, page, _ = read(("sense",), answered=(30, 29))
    assert verdict.answer == "`good` leads on Sense, but is not shown to be better than `close`."
    assert verdict.unsettled == ["Whether `good` is better than `close`."]
    behind = column(page, "ranking", "Against good")
    assert behind["close"].startswith("−0.025") and "not significant" in behind["close"]
    ahead = column(page, "ranking", "Against base")["good"]
    assert (ahead[:7], behind["base"][:7]) == ("+0.500✓", "−0.500✗") and ahead[-7:] == behind["base"][-7:]


def test_the_baseline_may_be_the_leader(read):
    verdict, page, _ = read(("sense",), answered=(1,))
    assert verdict.answer == "`base` is the best system on Sense."
    assert verdict.established[0] == "`good` and `parrot` are worse than the baseline (`base`)."
    assert texts(page, "//*[@id='table-ranking']//thead//th")[2:] == ["Against base the baseline"]


def test_the_page_shows_where_each_metric_puts_each_control(read):
    table = read(("sense",))[1].xpath("//*[@id='table-controls']//table")[0]
    assert texts(table, "thead//th")[2:] == ["human", "echo", "commonest", "random", "scrambled", "Posts"]
    sense, overlap = (texts(row, "*") for row in table.xpath("tbody/tr"))
    assert sense == ["Sense", "passed", "1.000", *["0.000 +1.000 to +1.000"] * 4, "40"]
    assert overlap[1] == "failed" and ["✗" in cell for cell in overlap[2:7]] == [False, True, False, False, True]


def test_the_ranking_draws_each_score_between_the_controls_and_the_person(read):
    table = read(("sense",))[1].get_element_by_id("table-ranking")
    dots = {texts(row, "th//bdi")[0]: row.xpath(".//circle/@cx")[0] for row in table.xpath(".//tbody/tr")}
    assert [dots[name] for name in ("echo", "base", "good", "human")] == ["4.0%", "27.0%", "73.0%", "96.0%"]
    assert set(table.xpath(".//svg/line[1]/@x1")) == {"96.0%"}


def test_variety_alone_ranks_nothing_when_the_metrics_of_quality_have_failed(read):
    verdict, *_ = read(("overlap", "distinct_2"))
    assert verdict.answer.startswith("The systems cannot be ranked") and not (verdict.distance or verdict.established)


def test_with_one_reference_an_unchecked_metric_yields_to_a_checked_one(read):
    verdict, page, _ = read(("overlap", "sense"), several=0)
    assert "Overlap" not in verdict.answer + str(verdict.findings)
    assert "✓" not in str(column(page, "scores", "Overlap unchecked"))
    cells = texts(page, "//*[@id='table-controls']//tr[th='Overlap']/td")
    assert cells[:3] == ["unchecked no post has a second reference", "–", "5.000"]


def test_a_leader_that_is_no_better_than_a_non_answer_is_not_called_the_best(read):
    verdict, *_ = read(("overlap",), several=0)
    assert verdict.answer == "No system scores better than the non-answer `echo` on Overlap."
    assert verdict.findings["parrot"][1] == "But on Overlap it does not beat every non-answer (echo)."
    assert verdict.cautions[0].startswith("Overlap is unchecked") and "with care" in verdict.cautions[0]


def test_with_one_seed_only_a_system_of_the_baselines_weights_gets_a_verdict(read):
    verdict, page, summary = read(("sense",), weights={"base": "a", "good": "b", "parrot": "a"})
    assert verdict.answer == "`good` leads on Sense, but one training seed cannot establish that."
    assert verdict.established == ["`parrot` is worse than the baseline (`base`)."]
    assert verdict.findings["good"] == ["Not established: Sense (+0.500)."]
    assert all("training.seeds" in each.text_content() for each in (page, summary))
    assert not page.find_class("better") and "✓" not in "".join(texts(summary, "//td"))
    [dashed] = texts(page, "//*[@id='table-differences']//td[.//line/@stroke-dasharray]")
    assert dashed.startswith("+0.500") and dashed.endswith("not established")


def test_too_few_posts_give_no_win(read):
    verdict, page, summary = read(("sense",), min_posts=41)
    assert not (verdict.findings or verdict.established) and "good" not in verdict.answer
    assert "(`good`, perhaps by luck): 0.250 below a person's reply" in verdict.distance
    assert not re.search("[✓≠]", page.text_content() + summary.text_content())
    assert not page.xpath("//figure[@id!='table-controls']//td[@class='worse']")


class Brevity(Sense):
    """Puts the person above the controls, and a shorter right reply above the person."""

    name, label, better = "brevity", "Cost of reading", "lower"

    def score(self, example):
        return len(example.response.split()) if super().score(example) else 9


def scores_of(folder, systems, metrics, headline):
    """Each system is a function of a post's references."""
    test = dialogues(40)
    said = {name: list(map(system, test.references)) for name, system in systems.items()}
    outcome = outcome_of(folder, test, said, metrics)
    about = About(ReportSettings(headline, 40))
    return Scores(list(map(Run, systems)), outcome.described, outcome.values, outcome.tests, about)


def test_a_leader_that_outscores_the_person_is_not_said_to_reply_better(tmp_path):
    systems = {"long": lambda right: right[0], "short": lambda right: right[2]}
    verdict = Report(scores_of(tmp_path, systems, [Brevity()], ("brevity",))).verdict
    assert verdict.answer == "`short` is the best system on Cost of reading."
    assert verdict.distance.startswith("The lowest Cost of reading of a system is 4.000 (`short`): 0.")
    assert verdict.distance.endswith("not that the replies are better: read them.")


def test_a_lone_system_is_told_when_a_non_answer_matches_it(tmp_path):
    bad, good = (
        Report(scores_of(tmp_path, {"mine": system}, [Sense()], ("sense",))).verdict
        for system in (lambda right: "no", lambda right: right[0])
    )
    assert bad.answer.startswith("No system scores better than the non-answer")
    assert good.answer == "There is one system, and only the controls to compare it with."
    assert good.distance.startswith("The Sense of `mine` is 1.000: level with a person's reply")


def test_ratings_lead_a_headline_that_begins_with_them_and_rank_only_the_systems_that_have_them(tmp_path):
    systems = {"base": lambda right: "no", "good": lambda right: right[0], "other": lambda right: right[2]}
    scores = scores_of(tmp_path, systems, [Sense(), Brevity()], ("sense", "brevity"))
    scores.described["sense"] = replace(scores.described["sense"], group=HUMAN, standing="exempt")  # as ratings are

    def without_ratings(system):
        for run in (scores.metrics[system], scores.significance["scores"][system]):
            del run[Run(system).beam]["sense"]
        return Report(scores).verdict

    verdict = without_ratings("other")
    assert verdict.answer == "`good` is the best of the systems that have a score on Sense."
    assert verdict.distance.endswith("`other` has no such score.")
    assert without_ratings("base").answer == "The systems cannot be ranked: only `good` has a score on Sense."


@pytest.mark.parametrize(("low", "doubted"), [(-0.1, True), (0.1, False)])
def test_the_answer_says_when_ratings_do_not_bear_its_metric_out(tmp_path, low, doubted):
    scores = scores_of(tmp_path, {"base": lambda right: "no", "good": lambda right: right[0]}, [Sense()], ("sense",))
    agreement = {"questions": {"wit": {"metrics": {"sense": {"spearman": {"value": 0.2, "low": low, "high": 0.4}}}}}}
    distance = Report(replace(scores, agreement=agreement)).verdict.distance
    assert ("Sense is not shown to agree with people's ratings" in distance) == doubted


def test_a_system_that_has_no_beam_is_not_said_to_be_at_one(tmp_path):
    scores = scores_of(tmp_path, {"base": lambda right: "no", "good": lambda right: right[0]}, [Sense()], ("sense",))
    runs = [Run("base", "beam5"), Run("base", "beam10"), Run("good")]
    for stored in (scores.metrics, scores.significance["scores"]):
        stored["base"] = dict.fromkeys(["beam5", "beam10"], *stored["base"].values())
    report = Report(replace(scores, runs=runs))
    assert "beam" not in report.verdict.distance
    assert report.tables["ranking"].caption.startswith("At beam 10, except for good.")
