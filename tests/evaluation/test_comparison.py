from dataclasses import replace

import pytest

from cueword.core.files import read_json
from cueword.evaluation.comparison import Snapshot, changed_parameters, compare, most_changed
from cueword.evaluation.gate import GateSettings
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
        return Snapshot(name, None, {}, read_json(root / "reports/signature.json"), {RUN: metrics}, {RUN: scores})

    made = [snapshot("good", 0.9), snapshot("near", 0.85), snapshot("bad", 0.3), snapshot("other", 0.9, posts=50)]
    return {each.name: each for each in made}


def gate(before, after, **margins):
    return compare(before, after, SETTINGS, GateSettings(margins))["gate"]


def test_a_loss_fails_the_gate_only_if_significant_and_past_its_margin(runs):
    failed = gate(runs["good"], runs["bad"], bertscore_l9=0.1, top10_share=0.9)
    assert not failed["passed"]
    assert failed["regressions"] == [{"system": "s2sa", "beam": "beam5", "metric": "bertscore_l9"}]
    assert gate(runs["good"], runs["bad"], bertscore_l9=0.3)["passed"]
    assert runs["near"].metrics[RUN]["bertscore_l9"] < runs["good"].metrics[RUN]["bertscore_l9"]
    assert gate(runs["good"], runs["near"], bertscore_l9=0)["passed"]


def test_a_rise_is_a_loss_where_lower_is_better(runs):
    assert not gate(runs["good"], runs["bad"], perplexity=0.1)["passed"]
    assert gate(runs["bad"], runs["good"], perplexity=0.1)["passed"]


def test_the_gates_metrics_are_one_family(runs):
    diff = compare(runs["good"], runs["bad"], SETTINGS, GateSettings({"bertscore_l9": 0, "bleu": 0}))
    factors = {change["metric"]: change["p_adjusted"] / change["p"] for change in diff["metrics"] if "p" in change}
    assert [factors[name] for name in ("bertscore_l9", "bleu", "embedding_average")] == pytest.approx([2, 2, 1], 1e-4)


@pytest.mark.parametrize(
    ("part", "metrics"),
    [
        ("bert", {"bertscore_l9"}),
        ("vectors", EMBEDDING),
        ("vocabulary", IDS),
        ("tokenisation", EMBEDDING | IDS | {"distinct_1", "distinct_2", "mean_length"}),
    ],
)
def test_a_part_of_the_signature_stops_only_the_metrics_that_rest_on_it(runs, part, metrics):
    after = replace(runs["good"], signature=runs["good"].signature | {part: "another"})
    diff = compare(runs["good"], after, SETTINGS, GateSettings({"bleu": 0}))
    assert {change["metric"] for change in diff["metrics"] if "delta" not in change} == metrics
    assert list(diff["signature"]) == [part] and diff["gate"]["passed"]
    assert not gate(runs["good"], after, bleu=0, **dict.fromkeys(metrics - {"mean_idf", "mean_length"}, 0))["passed"]


def test_nothing_is_comparable_on_another_test_set(runs):
    diff = compare(runs["good"], runs["other"], SETTINGS, GateSettings())
    assert {change["reason"] for change in diff["metrics"]} == {"the test set differs"}
    assert not diff["gate"]["passed"] and most_changed(runs["good"], runs["other"], 5) == []


def test_a_gate_with_nothing_to_judge_fails(runs):
    good, renamed = runs["good"], Run("renamed", "beam5")
    assert not gate(
        good, replace(good, metrics={renamed: good.metrics[RUN]}, scores={renamed: good.scores[RUN]}), bleu=0
    )["passed"]
    assert not gate(good, good, bleu=0, bertscore_l12=0)["passed"]
    assert not gate(good, good)["passed"]
    fewer = replace(good, name="fewer", metrics={RUN: {"bleu": good.metrics[RUN]["bleu"]}})
    assert gate(good, fewer, bleu=0, perplexity=0)["reasons"] == ["perplexity cannot be judged: fewer lacks it"]


def test_a_gate_that_could_never_reject_fails(runs):
    diff = compare(runs["good"], runs["bad"], replace(SETTINGS, alpha=0.001), GateSettings())
    assert "raise significance.resamples" in diff["gate"]["reasons"][0]


def test_the_most_changed_responses_come_first(runs):
    before, after = runs["good"].scores[RUN], runs["bad"].scores[RUN]
    other_bert = replace(runs["bad"], signature=runs["bad"].signature | {"bert": "another"})
    changes = most_changed(runs["good"], other_bert, 3)
    largest = (after["embedding_average"] - before["embedding_average"]).abs().nlargest(3)
    assert [(change["row"], change["metric"]) for change in changes] == [(row, largest.name) for row in largest.index]


def test_null_is_not_the_same_as_absent():
    assert changed_parameters({"a": {"b": None, "c": [1]}, "d": 1}, {"a": {"c": [1, 2]}, "d": 1}) == [
        {"key": "a.c", "before": [1], "after": [1, 2]},
        {"key": "a.b", "before": None},
    ]
