"""What may be called better or worse, in a report, a diff, the gate and a sweep."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cueword.core.errors import CuewordError
from cueword.evaluation.comparison import Snapshot, compare
from cueword.evaluation.estimators import Mean
from cueword.evaluation.gate import GateSettings
from cueword.evaluation.origins import Origin
from cueword.evaluation.reports import Description, read_origins
from cueword.evaluation.runs import Run
from cueword.evaluation.significance import SignificanceSettings, significance
from cueword.evaluation.sweeps import rank
from cueword.report.diff import sweep_markdown, to_markdown

POSTS, RUN = 400, Run("s2sa", "beam5")
SETTINGS = SignificanceSettings(resamples=1000)
DESCRIBED = {"score": Description("higher", "mean", {"test_set": "a"}, standing="passed")}


def trained(setting, seed=1, search="beam", reranker=None):
    weights = (f"{setting}{seed}", *([f"reverse{reranker}"] if reranker else []))
    return Origin(seed, weights, setting + "+reverse" * bool(reranker), search)


def side(levels, name="side"):
    """Each origin's mean score. The posts alone tell a difference of 0.01."""
    tables = {}
    for origin, level in levels.items():
        noise = np.random.default_rng(round(level * 1e4)).normal(0, 0.03, POSTS)
        scores = level + noise - noise.mean()
        tables[origin] = pd.DataFrame({"post": range(POSTS), "response": scores.astype(str), "score": scores})
    return Snapshot(name, None, {}, DESCRIBED, {RUN: {"score": np.mean([*levels.values()])}}, {RUN: tables})


def seeds(setting, *levels, first=1, **origin):
    return side({trained(setting, seed, **origin): level for seed, level in enumerate(levels, first)})


def diff(before, after, min_posts=300):
    return compare(before, after, SETTINGS, GateSettings({"score": 0.02}), None, min_posts) | {"responses": []}


def outcome(before, after, **options):
    found = diff(before, after, **options)
    return found["metrics"][0]["verdict"], found["gate"]["outcome"]


@pytest.mark.parametrize(("level", "gate"), [(0.7, "passed"), (0.49, "passed"), (0.46, "undecided"), (0.42, "failed")])
def test_one_seed_establishes_nothing_but_the_gate_passes_no_loss_and_fails_a_collapse(level, gate):
    assert outcome(seeds("a", 0.5), seeds("b", level)) == ("not established", gate)


def test_it_gives_the_difference_and_how_to_settle_it_but_no_p():
    text = to_markdown(diff(seeds("a", 0.5), seeds("b", 0.7)))
    assert "| +0.2000 |" in text and "|  | not established |" in text and "set training.seeds to" in text


@pytest.mark.parametrize("count", [1, 3])
def test_changing_only_the_seeds_is_never_better_or_worse(count):
    low, high = seeds("a", *[0.2, 0.201, 0.202][:count]), seeds("a", *[0.7, 0.701, 0.702][:count], first=4)
    assert outcome(low, high) == ("not established", "passed")
    assert outcome(high, low) == ("not established", "undecided")


def test_nor_is_changing_the_rerankers_seed_or_training_again_elsewhere():
    assert outcome(seeds("a", 0.5, reranker=1), seeds("a", 0.7, reranker=2))[0] == "not established"
    assert "another machine" in diff(seeds("a", 0.5), seeds("a", 0.7))["metrics"][0]["reason"]


@pytest.mark.parametrize("search", [{"search": "wider"}, {"search": "mmi", "reranker": 1}])
def test_two_searches_of_the_same_weights_get_a_verdict(search):
    assert outcome(seeds("a", 0.5), seeds("a", 0.46, **search)) == ("worse", "failed")
    # The seeds differ by far more than the searches do.
    assert outcome(seeds("a", 0.2, 0.5, 0.8), seeds("a", 0.23, 0.53, 0.83, **search)) == ("better", "passed")


def test_fixed_files_get_a_verdict_but_not_against_one_seed():
    file = side({Origin(): 0.7})
    assert outcome(side({Origin(): 0.5}), file)[0] == outcome(seeds("a", 0.49, 0.5, 0.51), file)[0] == "better"
    assert outcome(seeds("a", 0.5), file)[0] == "not established"


def test_several_seeds_settle_what_lies_beyond_their_spread():
    before = seeds("a", 0.49, 0.5, 0.51)
    assert outcome(before, seeds("b", 0.44, 0.45, 0.46)) == ("worse", "failed")
    assert outcome(before, seeds("b", 0.35, 0.45, 0.55)) == ("not significant", "undecided")
    assert outcome(before, seeds("b", 0.7)) == ("not established", "passed")


def test_adding_seeds_is_no_change():
    assert outcome(seeds("a", 0.5), seeds("a", 0.5, 0.1, 0.2)) == ("unchanged", "passed")


def test_too_few_posts_claim_no_win_and_still_stop_a_loss():
    files = side({Origin(): 0.5}), side({Origin(): 0.46})
    assert outcome(*files, min_posts=401) == ("not established", "failed")
    assert outcome(*files[::-1], min_posts=401) == ("not established", "passed")


@pytest.mark.parametrize(("count", "expected"), [(1, ("not established", "undecided")), (40, ("better", "passed"))])
def test_posts_from_a_few_dialogues_settle_nothing(count, expected):
    files = side({Origin(): 0.5}), side({Origin(): 0.7})
    for each in files:
        each.first(RUN)["dialogue"] = np.arange(POSTS) % count
    assert outcome(*files) == expected


def test_a_metric_that_failed_its_controls_decides_nothing():
    failed = {"score": replace(DESCRIBED["score"], standing="failed", fails=("echo",))}
    good, bad = side({Origin(): 0.7}), replace(side({Origin(): 0.2}), described=failed)
    assert outcome(good, bad) == outcome(bad, good) == ("not established", "undecided")
    assert outcome(bad, bad) == ("unchanged", "passed")
    assert "score is left out, because it does not put a person's reply" in to_markdown(diff(good, bad))


@pytest.mark.parametrize(("standing", "gate"), [("exempt", "undecided"), ("passed", "passed")])
def test_the_gate_passes_without_a_failed_metric_only_on_another_of_quality(standing, gate):
    described = {"score": replace(DESCRIBED["score"], standing="failed")}
    described["other"] = replace(DESCRIBED["score"], standing=standing)
    sides = [replace(side({Origin(): level}), described=described) for level in (0.7, 0.2)]
    for each in sides:
        each.first(RUN)["other"] = each.metrics[RUN]["other"] = 0.5
    assert compare(*sides, SETTINGS, GateSettings({"score": 0, "other": 0}), None, 1)["gate"]["outcome"] == gate


def test_reports_that_name_no_weights_count_as_separately_trained():
    before, after = (side({read_origins({}, "s2sa", name)[0]: level}) for name, level in [("v1", 0.5), ("v2", 0.7)])
    assert outcome(before, after)[0] == "not established"


def test_a_report_averages_seeds_and_says_what_is_not_established():
    systems = {"s2sa": seeds("a", 0.49, 0.5, 0.51), "three": seeds("b", 0.6, 0.61, 0.65), "one": seeds("c", 0.9)}
    systems["file"] = side({Origin(): 0.9})
    runs, origins = {}, {}
    for system, each in systems.items():
        for origin, table in each.scores[RUN].items():
            run = Run(system, "beam5", None if origin.seed == 1 else origin.seed)
            runs[run], origins[run] = {"score": Mean(table["score"].to_numpy())}, origin
    found = significance(runs, DESCRIBED, POSTS, SETTINGS, origins, {"score": (0, 0.66)})
    assert found["seeds"] == {"s2sa": 3, "three": 3, "one": 1, "file": 0}
    three, one, file = (found["scores"][name]["beam5"]["score"] for name in ("three", "one", "file"))
    assert (three["value"], three["delta"], three["by_seed"]) == (0.62, 0.12, {"1": 0.6, "2": 0.61, "3": 0.65})
    assert (three["low"], three["high"]) == pytest.approx((0.62 - 4.303 * (0.0007 / 3) ** 0.5, 0.66), abs=1e-3)
    assert (one["established"], one["doubt"]) == (False, "one seed") and "established" not in three | file


def experiments(setting, *levels):
    return [seeds(setting, level, first=seed) for seed, level in enumerate(levels, 1)]


def verdicts(points):
    found = json.loads(json.dumps(rank(points, ["score"], SETTINGS, None, 300)))
    return {change["setting"]: change["verdict"] for change in found["metrics"]}, sweep_markdown(found)


def test_a_sweep_tests_each_setting_against_the_first():
    levels = {"w=1": (0.49, 0.5, 0.51), "w=2": (0.6, 0.61, 0.62), "w=3": (0.5, 0.6, 0.7), "w=4": (0.9,)}
    found, text = verdicts({name: experiments(name, *each) for name, each in levels.items()})
    assert found == {"w=2": "better", "w=3": "not significant", "w=4": "not established"}
    assert "w=2: better than w=1 on score of s2sa beam5." in text and "| 0.5000 | 0.6100 | +0.1100 |" in text


def test_a_sweep_whose_seed_missed_the_model_has_one_seed():
    found, text = verdicts({"w=1": [seeds("a", 0.5)] * 3, "w=2": [seeds("b", 0.7)] * 3})
    assert found == {"w=2": "not established"} and "Nothing is shown to be better or worse than w=1" in text


def test_a_sweep_of_seeds_alone_tests_the_systems_against_the_baseline():
    other, both = Run("other", "beam5"), []
    for ours, theirs in zip(experiments("a", 0.49, 0.5, 0.51), experiments("b", 0.3, 0.31, 0.32), strict=True):
        added = {part: getattr(ours, part) | {other: getattr(theirs, part)[RUN]} for part in ("metrics", "scores")}
        both.append(replace(ours, **added))
    assert "as it is: worse than s2sa on score of other beam5." in verdicts({"as it is": both})[1]
    moved = replace(both[0], described={"score": replace(DESCRIBED["score"], signature={"test_set": "b"})})
    with pytest.raises(CuewordError, match="cannot be tested together"):
        verdicts({"as it is": [*both, moved]})
