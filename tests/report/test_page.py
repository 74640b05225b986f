"""The page and the summary, read back with an HTML parser and a Markdown renderer."""

import json
import re

import pytest
from lxml import html
from markdown_it import MarkdownIt

from cueword.core.files import read_json, write_json
from cueword.report.palette import looks
from stages import report

HOSTILE_TEXT = '<script>alert("伞")</script> & {{ 7*7 }}'
HOSTILE_NAME = r"线索词 <img src=x> $\frac$ `a|b` *c* [d](e)"


def page(folder):
    return html.fromstring((folder / "reports/index.html").read_text(encoding="utf-8"))


def summary(folder):
    markdown = (folder / "reports/summary.md").read_text(encoding="utf-8")
    return html.fromstring(MarkdownIt("commonmark").enable("table").render(markdown))


def texts(node, path):
    return [" ".join(each.text_content().split()) for each in node.xpath(path)]


def column(root, key, heading):
    """Of a table, by the rows' names. Where there are several beams, of the narrowest."""
    table = root.get_element_by_id(f"table-{key}")
    place = next(at for at, found in enumerate(texts(table, ".//thead//th")) if found.startswith(heading))
    rows = reversed(table.xpath(".//tbody/tr[td]"))
    return {texts(row, "th//bdi")[0]: texts(row, "td")[place - 1] for row in rows}


def test_the_opening_names_the_leader_and_exactly_the_planted_differences(usual):
    root = page(usual)
    assert texts(root, "//p[@class='facts']") == [
        "6 systems · the starter corpus · 7,400 training pairs · 400 test posts (set 5e1f0c)"
    ]
    assert texts(root, "//div[@class='verdict']/h2")[0].startswith("cwdsv_base leads on BERTScore L9, but")
    assert texts(root, "//div[h3='Established']//li") == ["cwdsv_base is better than the baseline (s2sa) at beam 10."]
    assert texts(summary(usual), "//li[contains(., ': ')]") == [
        "s2sa_pmi: Worse on BLEU (−5.00 at beam 5, −5.00 at beam 10).",
        "cwdsv_base: Better on BERTScore L9 (+1.50 at beam 5, +1.50 at beam 10).",
    ]


def test_the_ranking_is_in_order_and_explains_each_system_and_its_metric(usual):
    table = page(usual).get_element_by_id("table-ranking")
    names, metrics = texts(table, ".//tbody//bdi"), read_json(usual / "reports/metrics.json")
    assert names == sorted(metrics, key=lambda name: -metrics[name]["beam10"]["bertscore_l9"])
    assert texts(table, ".//small[@class='description']") == [f"What {name} is." for name in names]
    assert texts(table, "figcaption/p")[0].startswith("BERTScore L9: F1 of matching each token")


@pytest.mark.parametrize(
    ("table", "system", "heading", "expected"),
    [
        ("scores", "s2sa", "BERTScore L9", "59.00 58.50–59.50"),
        ("scores", "cwdsv_base", "BERTScore L9", "60.50✓ 60.00–61.00"),
        ("scores", "s2sa_pmi", "BLEU", "15.00✗ 13.00–17.00"),
        ("scores", "dvs2s", "BLEU", "23.00 21.00–25.00"),  # the correction takes its mark away
        ("differences", "dvs2s", "BLEU", "+3.00 +1.00 to +5.00 not significant once corrected, p=0.600"),
        ("differences", "s2sa_pmi", "BLEU", "−5.00✗ −7.00 to −3.00 worse, p=0.010"),
        ("scores_overlap", "cwdsv_base", "Top-ten share", "12.0✓ 10.0–14.0"),  # lower is better
        ("scores_content", "cwdsv_base", "Mean idf", "4.50≠ 4.40–4.60"),
        ("scores_content", "dvs2s", "Perplexity", "–"),
        ("scores_content", "s2sa", "FLOPs", "123M"),
        ("scores_content", "s2sa", "Activations", "1M"),
    ],
)
def test_scores_are_scaled_and_marked(usual, table, system, heading, expected):
    assert column(page(usual), table, heading)[system] == expected


def test_a_small_p_gives_no_verdict_where_the_interval_includes_zero(made_up_run, tmp_path, monkeypatch):
    made_up_run(tmp_path, systems={"s2sa": (None, None), "other": (None, None)}, beams=[3])
    tests = read_json(path := tmp_path / "reports/significance.json")
    wide = {"delta": 0.4, "delta_low": -0.071, "delta_high": 0.876, "p_adjusted": 0.002}
    tests["scores"]["other"]["beam3"]["distinct_2"] |= wide
    write_json(path, tests)
    monkeypatch.chdir(tmp_path)
    report.main()
    cell = column(page(tmp_path), "differences", "Distinct-2")["other"]
    assert cell == "+40.0 −7.1 to +87.6 interval includes zero, p=0.002"
    assert not page(tmp_path).find_class("better") and "Better" not in summary(tmp_path).text_content()


def test_a_bar_lies_on_the_side_of_zero_that_its_interval_does(usual):
    table = page(usual).get_element_by_id("table-differences")

    def from_zero(system, column):
        zero, bar = table.xpath(f".//tbody[1]/tr[th//bdi='{system}']/td[{column}]//line")
        return [float(bar.get(end).rstrip("%")) - float(zero.get("x1").rstrip("%")) for end in ("x1", "x2")]

    low, high = from_zero("cwdsv_base", 1)  # +1 to +2
    assert 0 < high == pytest.approx(2 * low, abs=0.2)
    assert max(from_zero("s2sa_pmi", 3)) < 0 < min(from_zero("dvs2s", 3))


def test_recall_is_that_of_the_kept_epoch_and_not_of_the_last(usual):
    assert texts(page(usual), "//section[@id='training']//tbody/tr") == ["dvs2s60.0%64.0%4"]


def test_cleaning_validation_and_signature_are_shown(usual):
    root = page(usual)
    assert texts(root, "//section[@id='data']//tbody/tr")[3:5] == ["duplicate750", "too long250"]
    assert texts(root, "//section[@id='validation']//summary") == [
        "decode 12 passed on 12 tables",
        "ingest 1 passed on 1 table",
    ]
    assert texts(root, "//details//li") == ["no UNK", "no post is in two splits"]
    assert "tiny-bert@1a2b" in texts(root, "//section[@id='signature']//dd")


def test_a_system_has_one_colour_of_its_own_which_its_lines_share(usual):
    root = page(usual)
    pairs = {
        (name.text_content(), *name.xpath(".//polygon/@fill")) for name in root.xpath("//span[@class='name'][svg]")
    }
    assert len(pairs) == len(colours := dict(pairs)) == len(set(colours.values())) == 6
    accuracy = html.tostring(root.get_element_by_id("figure-accuracy_top1").find("div"), encoding="unicode")
    assert {name for name, colour in colours.items() if colour in accuracy} == {"s2sa", "cwdsv_base", "cwdsv_enhanced"}


def test_sixteen_systems_have_sixteen_markers():
    assert len({look.shape for look in looks(map(str, range(16)), "0").values()}) == 16


def test_the_page_needs_no_other_file(usual):
    root = page(usual)
    assert not root.xpath("//link | //@src")
    targets = set(re.findall(r'(?:href="|url\()(?!data:)([^")]*)', html.tostring(root, encoding="unicode")))
    assert targets and targets <= {f"#{name}" for name in root.xpath("//@id")}


def test_text_and_labels_stay_text(made_up_run, tmp_path, monkeypatch):
    made_up_run(tmp_path, systems={"s2sa": ("s2sa", "s2sa"), "mine": (None, None)}, text=HOSTILE_TEXT)
    signature = read_json(path := tmp_path / "reports/signature.json")
    signature["metrics"]["bertscore_l9"] |= {"label": HOSTILE_NAME, "description": HOSTILE_TEXT, "group": HOSTILE_TEXT}
    write_json(path, signature)
    monkeypatch.chdir(tmp_path)
    report.main()
    root, markdown = page(tmp_path), summary(tmp_path)
    assert len(root.xpath("//script")) == 2 and not root.xpath("//img")
    assert json.loads(root.get_element_by_id("post-data").text)["posts"][0] == f"{HOSTILE_TEXT}0"
    assert texts(root, "//figure[@id='table-ranking']/figcaption/p")[0] == f"{HOSTILE_NAME}: {HOSTILE_TEXT}"
    assert HOSTILE_NAME in texts(root, "//figure[@id='figure-quality_and_cost']//text")
    assert not markdown.xpath("//img | //a | //em")
    assert texts(markdown, "//th")[2] == HOSTILE_NAME


def test_a_system_that_counts_no_cost_stands_apart_in_the_figure_and_blank_responses_are_noted(reported):
    folder = reported(systems={"s2sa": ("s2sa", "s2sa"), "mine": (None, None)}, beams=[3], text="")
    root = page(folder)
    assert {"mine", "counted", "FLOPs per post (mean of 10 posts)"} < {
        *texts(root, "//*[@id='figure-quality_and_cost']//text")
    }
    assert "Cost is the mean of 10 posts." in root.get_element_by_id("table-scores_content").text_content()
    assert "mine" not in texts(root, "//*[@id='figure-flops']//text")
    assert "Note: 1 of mine's 400 responses is blank." in texts(root, "//div[@class='verdict']/p")


def test_the_summary_has_the_verdict_and_the_headline_scores(usual):
    markdown = summary(usual)
    assert texts(markdown, "//strong") == texts(page(usual), "//div[@class='verdict']/h2")
    assert texts(markdown, "//th")[2:] == ["BERTScore L9", "Embedding Average", "BLEU", "Distinct-2, %"]
    assert texts(markdown, "//tr[td='10'][td/code='cwdsv_base']/td[3]") == ["60.50 (60.00–61.00) ✓"]


def test_a_small_test_set_is_said_to_be_too_small(reported):
    folder = reported(systems=dict.fromkeys(("s2sa", "cwdsv_base"), (None, None)), beams=[3], posts=5)
    verdict = page(folder).find_class("verdict")[0]
    assert texts(verdict, "h2") == ["With 5 posts, the test set is too small to rank systems."]
    assert not verdict.xpath(".//li") and "perhaps by luck" in verdict.text_content()  # though its lead is significant
    assert not re.search("[✓✗≠]", page(folder).text_content() + summary(folder).text_content())
    assert texts(summary(folder), "//strong") == texts(verdict, "h2")


def test_one_system_without_accuracy_or_examples(reported):
    folder = reported(systems={"only": ("s2sa_pmi", "s2sa_pmi")}, beams=[1], report={"examples": 0})
    root = page(folder)
    assert "nothing to compare" in texts(root, "//h2")[0]
    assert not root.xpath("//section[@id='accuracy']//svg | //*[@id='table-differences' or @id='posts']")
    assert "s2sa_pmi" in texts(root, "//section[@id='training']//text")
    assert not re.search(r"[一-鿿]|\\u[4-9]", (folder / "reports/index.html").read_text(encoding="utf-8"))
