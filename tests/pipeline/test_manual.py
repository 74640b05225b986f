"""The manual's commands, as a reader would type them, and its links."""

import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from ruamel.yaml import YAML

from cueword.core.files import read_json, write_text
from tests.evaluation.synthetic import write_tiny_bert
from tests.tiny_project import ROOT, corpus_text, editing_params, run

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
WHO = {f"GIT_{role}_{key}": "test" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")}


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def blocks(page):
    return [(token.info, token.content) for token in tokens(page) if token.type == "fence"]


def commands(page):
    return {
        line.partition("  #")[0].strip() for kind, code in blocks(page) if kind == "sh" for line in code.split("\n")
    }


def anchors(page):
    found = tokens(page)
    headings = (found[at + 1].content for at, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_tutorial_leads_from_a_corpus_to_a_table(tmp_path):
    write_text(tmp_path / "pairs.tsv", corpus_text())
    bert = str(write_tiny_bert(tmp_path / "bert", corpus_text().replace("\t", "").replace("\n", "")))
    folder, printed = tmp_path, []
    for kind, code in blocks(ROOT / "docs/tutorial.md"):
        if kind == "sh":
            *lines, last = run("bash", "-ec", code + "echo; pwd", cwd=folder, **WHO).stdout.splitlines()
            folder = Path(last)
            printed.append("\n".join(lines))
            continue
        with editing_params(folder) as params:
            for key, values in YAML(typ="safe").load(code).items():
                params[key] = values if key == "systems" else params[key] | values
            # Only to be quick, and to let so few posts give a verdict.
            params["models"] = {name: params["models"][name] for name in ("s2sa", "cwdsv_base")}
            params["appropriateness"] = {"model": bert, "sentence_model": "none", "pairs": 40}
            params["bertscore"] = {"model": bert, "layers": [2]}
            params["report"] |= {"headline": ["appropriateness", "distinct_2"], "min_posts": 1}
            params["segment"]["method"], params["beams"], params["training"]["max_epochs"] = "characters", [2], 2

    first, second = (text for text in printed if "Running stage" in text)
    assert "Running stage 'train@s2sa'" in first
    assert "Running stage 'train@" not in second
    assert read_json(folder / "reports/metrics.json")["cwdsv_base"]["beam2"]["mean_length"] >= 4
    assert any("cwdsv\\_base" in table.read_text(encoding="utf-8") for table in folder.glob("paper/**/*.tex"))
    assert list(folder.glob("paper/**/*.pdf"))


def test_the_chinese_quick_start_has_the_english_manuals_commands():
    assert commands(ROOT / "docs/quickstart.zh.md") <= commands(ROOT / "README.md") | commands(
        ROOT / "docs/tutorial.md"
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    inline = (child for token in tokens(page) for child in token.children or ())
    links = filter(None, (child.attrs.get("href") or child.attrs.get("src") for child in inline))
    broken = []
    for path, _, anchor in (link.partition("#") for link in links if "://" not in link):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert not broken
