from dataclasses import replace

import pytest

from cueword.core.files import read_json
from cueword.evaluation.comparison import Snapshot, changed_parameters, compare, most_changed
from cueword.evaluation.gate import GateSettings
from cueword.evaluation.metrics import METRICS
from cueword.evaluation.origins import Origin
from cueword.evaluation.reports import read_descriptions
from cueword.evaluation.runs import Run
from cueword.evaluation.scores import from_text
from cueword.evaluation.significance import SignificanceSettings
from tests.evaluation.synthetic import run_metrics, write_inputs

RUN = Run("s2sa", "beam5")
SETTINGS = SignificanceSettings(resamples=1000)
EMBEDDING = {"embedding_average", "embedding_extrema", "embedding_greedy"}
IDS = {"mean_idf", "perplexity"}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    def snapshot(name, quality, **options):
        root = tmp_path_factory.mktemp(name)
        write_inputs(root, {"s2sa": quality}, **options)
        run_metrics(root)
        metrics = read_json(root / "reports/metrics.json")["s2sa"]["beam5"]
        scores = from_text((root / "reports/scores/s2sa-beam5.tsv").read_text("utf-8"))
        described = read_descriptions(read_json(root / "reports/signature.json"), name)
        return Snapshot(name, None, {}, described, {RUN: metrics}, {RUN: {Origin(): scores}})

    made = [snapshot("good", 0.9), snapshot("near", 0.85), snapshot("bad", 0.3), snapshot("other", 0.9, posts=50)]
    return {each.name: each for each in made}


def diff(before, after, settings=SETTINGS, **margins):
    return compare(before, after, settings, GateSettings(margins), lambda name, _: METRICS.load(name, "")(), 1)


def gate(before, after, **margins):
    return diff(before, after, **margins)["gate"]


def with_another(part, side):
    described = {
        name: replace(each, signature=each.signature | {part: "another"}) if part in each.signature else each
        for name, each in side.described.items()
    }
    return replace(side, described=described)


def test_a_significant_loss_past_its_margin_fails(runs):
    failed = gate(runs["good"], runs["bad"], embedding_average=0.1, top10_share=0.9)
    assert (failed["outcome"], failed["passed"]) == ("failed", False)
    assert failed["regressions"] == [{"system": "s2sa", "beam": "beam5", "metric": "embedding_average"}]


@pytest.mark.parametrize(("after", "verdict"), [("near", "not significant"), ("bad", "worse")])
def test_the_gate_passes_only_a_margin_that_the_whole_interval_is_within(runs, after, verdict):
    [change] = [each for each in diff(runs["good"], runs[after])["metrics"] if each["metric"] == "embedding_average"]
    assert change["verdict"] == verdict and change["delta_low"] < change["delta"] < 0
    inside = gate(runs["good"], runs[after], embedding_average=-(change["delta"] + change["delta_low"]) / 2)
    assert (inside["outcome"], inside["passed"], inside["regressions"]) == ("undecided", False, [])
    assert inside["undecided"] == [{"system": "s2sa", "beam": "beam5", "metric": "embedding_average"}]
    assert "hold out more posts" in inside["reasons"][-1]
    assert gate(runs["good"], runs[after], embedding_average=-change["delta_low"] + 1e-3)["outcome"] == "passed"


def test_identical_results_pass_with_no_margin(runs):
    same = gate(runs["good"], runs["good"], embedding_average=0, distinct_2=0, perplexity=0, top10_share=0)
    assert (same["outcome"], same["passed"], same["reasons"]) == ("passed", True, [])


def test_a_rise_is_a_loss_where_lower_is_better(runs):
    assert gate(runs["good"], runs["bad"], perplexity=0.1)["outcome"] == "failed"
    assert gate(runs["good"], runs["near"], perplexity=0.1)["outcome"] == "undecided"
    assert gate(runs["bad"], runs["good"], perplexity=0.1)["passed"]


def test_the_gates_metrics_are_one_family(runs):
    changes = diff(runs["good"], runs["bad"], embedding_greedy=0, bleu=0)["metrics"]
    factors = {change["metric"]: change["p_adjusted"] / change["p"] for change in changes if "p" in change}
    found = [factors[name] for name in ("embedding_greedy", "bleu", "embedding_average")]
    assert found == pytest.approx([2, 2, 1], 1e-4)


@pytest.mark.parametrize(
    ("part", "metrics"),
    [
        ("vectors", EMBEDDING),
        ("vocabulary", IDS),
        ("tokenisation", EMBEDDING | IDS | {"distinct_1", "distinct_2", "mean_length"}),
    ],
)
def test_a_part_of_the_signature_stops_only_the_metrics_that_rest_on_it(runs, part, metrics):
    after = with_another(part, runs["good"])
    found = diff(runs["good"], after, bleu=0)
    assert {change["metric"] for change in found["metrics"] if "delta" not in change} == metrics
    assert list(found["signature"]) == [part] and found["gate"]["passed"]
    assert gate(runs["good"], after, bleu=0, **{max(metrics): 0})["outcome"] == "failed"


def test_nothing_is_comparable_on_another_test_set(runs):
    found = diff(runs["good"], runs["other"], bleu=1)
    assert {change["reason"] for change in found["metrics"]} == {"the test set differs"}
    assert found["gate"]["outcome"] == "failed" and most_changed(runs["good"], runs["other"], 5) == []


def test_a_gate_with_nothing_to_judge_fails(runs):
    good, renamed = runs["good"], Run("renamed", "beam5")
    moved = replace(good, metrics={renamed: good.metrics[RUN]}, scores={renamed: good.scores[RUN]})
    assert gate(good, moved, bleu=0)["outcome"] == "failed"
    for margins in ({}, {"bleu": 0, "bertscore_l12": 0}, {"mean_length": 1}, {"flops": 1}):
        assert gate(good, good, **margins)["outcome"] == "failed"
    fewer = replace(good, name="fewer", metrics={RUN: {"bleu": good.metrics[RUN]["bleu"]}})
    assert gate(good, fewer, bleu=0, perplexity=0)["reasons"] == ["perplexity cannot be judged: fewer lacks it"]


def test_a_gate_that_could_never_reject_says_so(runs):
    found = diff(runs["good"], runs["bad"], replace(SETTINGS, alpha=0.001), bleu=0, distinct_2=0)["gate"]
    assert not found["passed"] and "raise significance.resamples" in found["reasons"][-1]


def test_the_most_changed_responses_come_first(runs):
    before, after = runs["good"].first(RUN), runs["bad"].first(RUN)
    changes = most_changed(runs["good"], runs["bad"], 3)
    largest = (after["embedding_average"] - before["embedding_average"]).abs().nlargest(3)
    assert [(change["row"], change["metric"]) for change in changes] == [(row, largest.name) for row in largest.index]


def test_null_is_not_the_same_as_absent():
    assert changed_parameters({"a": {"b": None, "c": [1]}, "d": 1}, {"a": {"c": [1, 2]}, "d": 1}) == [
        {"key": "a.c", "before": [1], "after": [1, 2]},
        {"key": "a.b", "before": None},
    ]
