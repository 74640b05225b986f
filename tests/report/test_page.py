"""The page and the summary, read back with an HTML parser and a Markdown renderer."""

import re

import pytest
from lxml import html
from markdown_it import MarkdownIt

from cueword.core.files import read_json, write_json
from cueword.core.tables import read_table
from stages import report
from tests.evaluation.synthetic import write_dialogues

HOSTILE_TEXT = '<script>alert("伞")</script> & {{ 7*7 }}'
HOSTILE_NAME = r"线索词 <img src=x> $\frac$ `a|b` *c* [d](e)"


def page(folder):
    return html.fromstring((folder / "reports/index.html").read_text(encoding="utf-8"))


def summary(folder):
    markdown = (folder / "reports/summary.md").read_text(encoding="utf-8")
    return html.fromstring(MarkdownIt("commonmark").enable("table").render(markdown))


def texts(node, path):
    return [" ".join(" ".join(each.itertext()).split()) for each in node.xpath(path)]


def score(folder, system, heading):
    """The cell at the narrowest beam, with its interval and its mark."""
    for table in page(folder).find_class("scores"):
        for column, found in enumerate(texts(table, "thead//th")):
            if found.startswith(heading):
                return texts(table, f"tbody[1]/tr[th//bdi='{system}']/td[{column}]")[0]
    raise AssertionError(f"no column is headed {heading}")


def test_the_verdict_names_exactly_the_planted_differences(usual):
    verdict = page(usual).find_class("verdict")[0]
    assert texts(verdict, "h2") == ["cwdsv_base is better than the baseline on BERTScore L9."]
    assert dict(zip(texts(verdict, ".//dt"), texts(verdict, ".//dd"), strict=True)) == {
        "cwdsv_base": "Better on BERTScore L9 (+1.50 at beam 5, +1.50 at beam 10).",
        "s2sa_pmi": "Worse on BLEU (−5.00 at beam 5, −5.00 at beam 10).",
    }
    assert "too small" not in verdict.text_content()


@pytest.mark.parametrize(
    ("system", "heading", "expected"),
    [
        ("s2sa", "BERTScore L9", "59.00 58.50–59.50"),
        ("cwdsv_base", "BERTScore L9", "60.50 ✓ 60.00–61.00"),
        ("s2sa_pmi", "BLEU", "15.00 ✗ 13.00–17.00"),
        ("dvs2s", "BLEU", "23.00 21.00–25.00"),  # the correction takes its mark away
        ("cwdsv_base", "Top-ten share", "12.0 ✓ 10.0–14.0"),  # lower is better
        ("cwdsv_base", "Mean idf", "4.50 ≠ 4.40–4.60"),
        ("dvs2s", "Perplexity", "–"),
        ("s2sa", "FLOPs", "123M"),
        ("s2sa", "Activations", "1M"),
    ],
)
def test_scores_are_scaled_and_marked(usual, system, heading, expected):
    assert score(usual, system, heading) == expected


def test_a_bar_lies_on_the_side_of_zero_that_its_interval_does(usual):
    table = page(usual).find_class("differences")[0]

    def bar(system, column):
        line = table.xpath(f"tbody[1]/tr[th//bdi='{system}']/td[{column}]//line[2]")[0]
        return [float(line.get(end).rstrip("%")) for end in ("x1", "x2")]

    assert bar("cwdsv_base", 1) == [73, 96]  # +1 to +2, the farthest in its column
    assert max(bar("s2sa_pmi", 3)) < 50 < min(bar("dvs2s", 3))


def test_the_case_study_has_the_first_posts_with_cue_words_marked(usual):
    cases = page(usual).xpath("//article")
    assert [case.findtext("h3") for case in cases] == [f"外面下雨了{number}" for number in range(8)]
    assert texts(cases[1], ".//dd/p") == ["带伞吧，外面下雨了", "真的吗？外面下雨了"]
    responses = dict(zip(texts(cases[1], ".//dt")[1:], cases[1].xpath(".//dd")[1:], strict=True))
    assert {response.text_content() for response in responses.values()} == {"我没带伞了"}
    assert texts(responses["cwdsv_base"], ".//mark") == ["没", "带", "伞", "了"]
    assert texts(responses["s2sa_pmi"], ".//mark") == ["伞"]
    assert texts(responses["s2sa"], ".//mark") == []
    assert [len(case.xpath(".//small[.='unfinished']")) for case in cases[:2]] == [6, 0]


def test_the_case_study_shows_earlier_turns_and_folds_all_but_the_last_three(made_up_run, tmp_path, monkeypatch):
    made_up_run(tmp_path, posts=3)
    monkeypatch.chdir(tmp_path)
    contexts = [[], ["在吗", HOSTILE_TEXT], list("一二三四五")]
    write_dialogues(path := tmp_path / "data/pairs/test.parquet", read_table(path).to_pylist(), contexts.__getitem__)
    report.main()
    cases = page(tmp_path).xpath("//article")
    assert [texts(case, ".//div[@class='context']//p") for case in cases] == contexts
    assert [texts(case, ".//details/p") for case in cases] == [[], [], ["一", "二"]]


def test_recall_is_that_of_the_kept_epoch_and_not_of_the_last(usual):
    assert texts(page(usual), "//section[@id='training']//tbody/tr") == ["dvs2s 60.0% 64.0% 4"]


def test_cleaning_validation_and_signature_are_shown(usual):
    root = page(usual)
    assert texts(root, "//section[@id='data']//tbody/tr")[:2] == ["duplicate 750 7.5%", "too long 250 2.5%"]
    assert texts(root, "//summary") == ["decode 12 passed on 12 tables", "ingest 1 passed on 1 table"]
    assert texts(root, "//details//li") == ["no UNK", "no post is in two splits"]
    assert "tiny-bert@1a2b" in texts(root, "//section[@id='signature']//dd")


def test_a_system_has_one_colour_of_its_own_which_its_lines_share(usual):
    root = page(usual)
    pairs = {(name.findtext("bdi"), name.find(".//polygon").get("fill")) for name in root.find_class("name")}
    colours = dict(pairs)
    assert len(pairs) == len(colours)
    assert colours.pop("s2sa_reverse") == colours["s2sa_mmi"]
    assert len(set(colours.values())) == 6
    accuracy = html.tostring(root.xpath("//section[@id='accuracy']//div[@class='chart']")[0], encoding="unicode")
    drawn = {system for system, colour in colours.items() if colour in accuracy}
    assert drawn == {"s2sa", "cwdsv_base", "cwdsv_enhanced"}


def test_the_page_needs_no_other_file_and_no_script(usual):
    root = page(usual)
    assert not root.xpath("//script | //link | //@src")
    source = html.tostring(root, encoding="unicode")
    targets = set(re.findall(r'(?:href="|url\()([^")]*)', source))
    assert targets
    assert targets <= {f"#{name}" for name in root.xpath("//@id")}


def test_text_and_labels_stay_text(made_up_run, tmp_path, monkeypatch):
    made_up_run(tmp_path, systems={name: (name, name) for name in ("s2sa", "cwdsv_base")}, text=HOSTILE_TEXT)
    signature = read_json(path := tmp_path / "reports/signature.json")
    signature["metrics"]["bertscore_l9"] |= {"label": HOSTILE_NAME, "description": HOSTILE_TEXT, "group": HOSTILE_TEXT}
    write_json(path, signature)
    monkeypatch.chdir(tmp_path)
    report.main()
    root, markdown = page(tmp_path), summary(tmp_path)
    assert not root.xpath("//script | //img")
    assert texts(root, "//article[1]/h3") == [f"{HOSTILE_TEXT}0"]
    assert texts(root, "//article[1]//mark") == [HOSTILE_TEXT]
    assert texts(root, "//section[@id='scores']//figcaption")[0] == f"{HOSTILE_NAME}: {HOSTILE_TEXT}"
    assert not markdown.xpath("//img | //a | //em")
    assert texts(markdown, "//th")[2] == HOSTILE_NAME


def test_systems_that_give_only_text_with_and_without_a_trained_one(reported):
    mixed = page(reported(systems={"s2sa": ("s2sa", "s2sa"), "mine": (None, None)}, beams=[3]))
    assert texts(mixed, "//section[@id='cost' or @id='training']//bdi") == ["s2sa"] * 3
    alone = page(reported(systems={"mine": (None, None), "yours": (None, None)}, beams=[3]))
    assert not alone.find_class("chart") and "No model was trained" in alone.text_content()
    assert texts(alone, "//article[2]//dd")[1:] == ["我没带伞了"] * 2


def test_the_summary_has_the_verdict_and_the_headline_scores(usual):
    markdown = summary(usual)
    assert texts(markdown, "//strong") == texts(page(usual), "//div[@class='verdict']/h2")
    assert texts(markdown, "//th")[2:] == ["BERTScore L9", "Embedding Average", "BLEU", "Distinct-2"]
    assert texts(markdown, "//tr[td='10'][td/code='cwdsv_base']/td[3]") == ["60.50 (60.00–61.00) ✓"]


def test_a_small_test_set_is_said_to_be_too_small(reported):
    folder = reported(systems={name: (name, name) for name in ("s2sa", "cwdsv_base")}, beams=[3], posts=5)
    verdict = page(folder).find_class("verdict")[0]
    assert texts(verdict, "h2") == ["With 5 posts, the test set is too small to rank systems."]
    assert "cwdsv_base" not in verdict.text_content()  # though its planted lead is significant
    assert not re.search("[✓✗≠]", page(folder).text_content() + summary(folder).text_content())
    assert texts(summary(folder), "//strong") == texts(verdict, "h2")
    assert len(page(folder).xpath("//article")) == 5


def test_one_system_without_accuracy_or_examples(reported):
    folder = reported(systems={"only": ("s2sa_pmi", "s2sa_pmi")}, beams=[1], report={"examples": 0})
    root = page(folder)
    assert "nothing to compare" in texts(root, "//h2")[0]
    assert not root.xpath("//section[@id='accuracy']//svg | //table[@class='differences']")
    assert texts(root, "//section[@id='training']//bdi") == ["s2sa_pmi"]
    assert "下雨" not in root.text_content()
