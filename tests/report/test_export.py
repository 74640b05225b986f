"""`cueword export`, on a workspace's report, on that of `cueword score`, and on one that version 0.1 committed."""

import base64
import csv
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from lxml import etree, html
from markdown_it import MarkdownIt
from typer.testing import CliRunner

import cueword
from cueword.cli.main import app
from cueword.core.errors import CuewordError
from cueword.core.files import read_json, write_json, write_text
from tests.report.test_page import page, texts

RELEASED = Path(__file__).parents[1] / "released/0.1/tiny"
ODD_LABEL = r"=1+1 & 50% $x_1^2$ #{~} \input [a] <b>|"


def export(*arguments):
    return CliRunner().invoke(app, ["export", *map(str, arguments)], catch_exceptions=False)


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def words_of(svg):
    return ["".join(each.itertext()) for each in etree.parse(svg).iter("{*}text")]


def git(folder, *arguments):
    command = ["git", "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false", *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


@pytest.fixture(scope="module")
def exported(usual, tmp_path_factory):
    """From what git holds, and no more."""
    root = tmp_path_factory.mktemp("clone")
    shutil.copytree(usual / "reports", root / "reports", ignore=shutil.ignore_patterns("index.html"))
    export(root, "--out", root / "paper")
    return root / "paper"


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    """The output of `cueword score`, with a label and names that mean something to a spreadsheet and to LaTeX."""
    root = tmp_path_factory.mktemp("scored")
    write_text(root / "微博.tsv", "".join(f"How is {n}?\tIt is {n} today\n" for n in range(12)))
    systems = {"a_1": [f"It is {n}" for n in range(12)], "b+c@d": ["No"] * 12}
    cueword.score(root / "微博.tsv", systems, metrics=["chrf"], out=root / "out")
    signature = read_json(path := root / "out/signature.json")
    signature["metrics"]["chrf"]["label"] = ODD_LABEL
    write_json(path, signature)
    export(root / "out", "--out", root / "paper")
    return root


def test_the_pages_links_give_the_same_files_and_every_table_and_figure_has_them(usual, exported):
    root = page(usual)
    linked = {
        a.get("download"): base64.b64decode(a.get("href").partition(",")[2]) for a in root.xpath("//a[@download]")
    }
    assert linked.keys() == {path.name for path in exported.glob("[!.]*")}
    assert all((exported / name).read_bytes() == linked[name] for name in linked if name[-3:] not in ("pdf", "svg"))
    for figure in root.xpath("//figure"):
        wanted = {"CSV", "Markdown", "LaTeX"} if figure.xpath(".//table") else {"PDF", "SVG"}
        assert wanted <= set(texts(figure, ".//a"))
    assert not root.xpath("//table[not(ancestor::figure)]")


def test_the_csv_has_the_stored_numbers(usual, exported):
    stored = read_json(usual / "reports/significance.json")["scores"]
    scores, differences = rows(exported / "scores.csv"), rows(exported / "differences.csv")
    assert (len(scores), len(differences)) == (12, 10)
    for found, parts in (
        (scores, {"bleu": "value", "bleu_low": "low", "bleu_high": "high"}),
        (differences, {"bleu_delta": "delta", "bleu_delta_low": "delta_low", "bleu_p": "p_adjusted"}),
    ):
        for row in found:
            expected = stored[row["system"]][f"beam{row['beam']}"]["bleu"]
            assert [float(row[name]) for name in parts] == [expected[part] for part in parts.values()]


def test_markdown_and_latex_have_intervals_marks_and_the_signature(exported):
    markdown = html.fromstring(MarkdownIt().enable("table").render((exported / "scores.md").read_text("utf-8")))
    assert texts(markdown, "//tr[td='5'][td/code='cwdsv_base']/td[3]") == ["60.50 (60.00–61.00) ✓"]
    assert "test_set:5e1f0c; bert:tiny-bert@1a2b" in markdown.text_content()
    latex = (exported / "scores.tex").read_text(encoding="ascii")
    assert r"cwdsv\_base & \textbf{60.50}\rlap{$^{*}$}\enspace {\scriptsize (60.00--61.00)}" in latex
    assert r"test\_set:5e1f0c" in latex and r"\toprule" in latex and r"\textbf{15.00}" not in latex  # a loser


def test_a_figure_stands_alone_and_its_cost_axis_is_logarithmic(exported):
    assert {"FLOPs by beam (mean of 10 posts)", "Beam", "FLOPs per post", "dvs2s"} < {*words_of(exported / "flops.svg")}
    heights = {
        each.text: float(each.get("y")) for each in etree.parse(exported / "flops.svg").iter("{*}text") if each.get("y")
    }
    assert heights["10M"] - heights["20M"] == pytest.approx(heights["100M"] - heights["200M"], abs=0.01)
    pdf = (exported / "flops.pdf").read_bytes()
    assert pdf.startswith(b"%PDF") and b"/FontFile2" in pdf and b"/Type3" not in pdf


def test_the_output_of_score_is_exported_and_its_text_is_no_formula(scored):
    metrics = read_json(scored / "out/metrics.json")
    assert {row["system"]: float(row["chrf"]) for row in rows(scored / "paper/scores.csv")}.items() <= {
        name: each.get("chrf") for name, each in metrics.items()
    }.items()
    assert [row["metric"] for row in rows(scored / "paper/controls.csv")] == [f" {ODD_LABEL}"]
    assert "too few posts, p" in (scored / "paper/differences.tex").read_text("ascii")  # or a small p reads as a win
    assert {ODD_LABEL, "b+c@d", "95% interval"} < {*words_of(scored / "paper/ranking.svg")}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="it needs a LaTeX with booktabs")
def test_latex_compiles_every_table(exported, scored, tmp_path):
    files = [*exported.glob("*.tex"), *scored.glob("paper/*.tex")]
    body = "".join(f"{path.read_text('utf-8')}\\clearpage\n" for path in files)
    write_text(
        tmp_path / "a.tex",
        rf"\documentclass{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}{body}\end{{document}}",
    )
    done = subprocess.run(["pdflatex", "-halt-on-error", "a.tex"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and not re.search("Overfull|Float too large", done.stdout), done.stdout[-2000:]


def test_a_report_of_the_released_version_is_exported_with_its_commit(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASED, tmp_path / "old"))
    for command in (["init"], ["add", "reports"], ["commit", "-m", "Report"]):
        git(Path(), *command)
    assert "cueword 0.1" in export().stderr
    stored = read_json(Path("reports/metrics.json"))
    found = {row["system"]: float(row["bertscore_l2"]) for row in rows(Path("exports/scores.csv"))}
    assert found == {name: beams["beam3"]["bertscore_l2"] for name, beams in stored.items()}
    text = Path("exports/scores.md").read_text(encoding="utf-8")
    assert "| 3 | `s2sa` | 86.82 (85.31–89.09) |" in text and f"commit {git(Path(), 'rev-parse', 'HEAD')[:7]};" in text
    assert {"human.tex", "recall.csv", "quality_and_cost.pdf"} < {path.name for path in Path("exports").iterdir()}


def test_a_table_that_was_edited_for_a_paper_is_not_overwritten(scored, tmp_path):
    for _ in range(2):
        export(scored / "out", "--out", tmp_path)
    write_text(tmp_path / "scores.tex", "my caption")
    with pytest.raises(CuewordError, match=r"scores\.tex has been edited"):
        export(scored / "out", "--out", tmp_path)
    assert (tmp_path / "scores.tex").read_text("utf-8") == "my caption"


def test_bad_input_is_refused_and_a_file_of_the_users_is_kept(scored, tmp_path):
    with pytest.raises(CuewordError, match=r"there is no .*metrics\.json"):
        export(tmp_path)
    write_text(tmp_path / "scores.tex", "mine")
    with pytest.raises(CuewordError, match=r"scores\.tex is not from `cueword export`"):
        export(scored / "out", "--out", tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["scores.tex"]
    write_text(shutil.copytree(scored / "out", tmp_path / "cut") / "significance.json", '{"baseline": ')
    with pytest.raises(CuewordError, match="is damaged"):
        export(tmp_path / "cut")
