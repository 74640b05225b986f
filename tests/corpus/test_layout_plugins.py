"""The manual's worked layout, and what the author of a faulty one is told."""

import json
import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from cueword.cli.main import app
from cueword.core.errors import CuewordError
from cueword.corpus.ingestion import corpus_readings
from cueword.corpus.settings import CorpusSettings


@pytest.fixture
def pairs(tmp_path, monkeypatch, pytestconfig):
    manual = (pytestconfig.rootpath / "docs/layouts.md").read_text(encoding="utf-8")
    code = re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1]
    monkeypatch.chdir(tmp_path)
    Path("plugins").mkdir()
    Path("params.yaml").write_text("corpus: {layout: 'plugins.arrows:Arrows'}")
    Path("a.txt").write_text("下雨了=>带伞吧=>好\n", encoding="utf-8")

    def pairs(old="", new=""):
        assert old in code
        Path("plugins/arrows.py").write_text(code.replace(old, new), encoding="utf-8")
        return CliRunner().invoke(app, ["pairs", "a.txt"], catch_exceptions=False)

    return pairs


def test_the_manuals_layout_works(pairs):
    run = pairs()
    assert list(map(json.loads, run.stdout.splitlines())) == [
        {"context": [], "post": "下雨了", "response": "带伞吧"},
        {"context": ["下雨了"], "post": "带伞吧", "response": "好"},
    ]
    assert "layout plugins.arrows:Arrows" in run.stderr
    [(ingested, _)] = corpus_readings(CorpusSettings(files=("a.txt",), layout="plugins.arrows:Arrows"), Path())
    assert [dialogue.turns for dialogue in ingested] == [["下雨了", "带伞吧", "好"]]


@pytest.mark.parametrize(
    ("new", "cause"),
    [
        ('line.split("=>")', "must yield Dialogue"),
        ("Dialogue([line, None])", "each turn as a str"),
        ("Dialogue([line, line], [0])", "no turn before it"),
        ('Dialogue([line, line], split="dev")', "train, valid or test"),
        ("Dialogue([line[99]])", r"line \d+: IndexError.* while reading a.txt"),
    ],
)
def test_a_fault_is_told_by_the_plugins_file(pairs, new, cause):
    with pytest.raises(CuewordError, match=f"arrows.py.*{cause}"):
        pairs('Dialogue(line.split("=>"))', new)
