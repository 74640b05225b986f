import pytest

from cueword.core.files import checksums, read_json
from cueword.corpus.held_out import read_held_out
from cueword.evaluation.appropriateness.scorer import Scorer
from cueword.evaluation.appropriateness.settings import ScorerSettings
from cueword.evaluation.metrics.appropriateness import Appropriateness
from cueword.evaluation.runs import Evaluation, Run
from tests.tiny_project import editing_params, make_project, run_stage


def build(root):
    for name in ("stamps", "ingest", "scorer"):
        run_stage(root, f"python -m stages.{name}")
    return checksums(root / "data/scorer")


@pytest.fixture
def root(tmp_path):
    return make_project(tmp_path / "project")


def test_extra_data_leaves_the_scorer_as_it_is(root):
    before, pairs = build(root), checksums(root / "data/pairs")
    (root / "data/extra/more.tsv").write_text("".join(f"我有{n}本书\t借我{n}本吧\n" for n in range(300)), "utf-8")
    assert build(root) == before and checksums(root / "data/pairs") != pairs
    assert read_json(root / "data/scorer/scorer.json")["pairs"] == 40


def test_the_metric_gives_each_run_the_stored_scorers_scores(root, monkeypatch):
    build(root)
    monkeypatch.chdir(root)
    test = read_held_out(root / "data/pairs", "test")
    said = {Run("echo"): test.posts, Run("person"): [references[0] for references in test.references]}
    evaluation = Evaluation(root / "data", "test", test, {run: {"response": each} for run, each in said.items()})
    scorer, metric = Scorer.load("data/scorer", ScorerSettings(str(root.parent / "bert"), "none")), Appropriateness()
    assert metric.signature(evaluation) == {"scorer": scorer.identity}
    for run, scores in metric.measure(evaluation).items():
        assert scores == pytest.approx(scorer.score(test.contexts, test.posts, said[run]), abs=1e-6)


def test_no_model_is_needed_unless_the_metric_is_used(root):
    with editing_params(root) as params:
        params["metrics"], params["appropriateness"]["model"] = ["bleu"], str(root / "data")
    assert list(build(root)) == ["unused.json"]
