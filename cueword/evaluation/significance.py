"""Intervals, paired tests and their correction."""

import gc
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tqdm import tqdm

from cueword.core.errors import CuewordError
from cueword.core.limits import bounded
from cueword.evaluation.estimators import Draws, Estimator, Interval, Mean
from cueword.evaluation.origins import Origin, match
from cueword.evaluation.reports import Description
from cueword.evaluation.runs import Run, nearest
from cueword.evaluation.scores import rounded
from cueword.evaluation.seeds import Side, difference, estimate

Result = dict[str, Any]
Seeds = Mapping[Origin, Estimator]  # one metric of one system at one beam

_FEWEST_DIALOGUES = 10  # the bootstrap of fewer is far too sure, and of one it is certain


@dataclass(frozen=True)
class SignificanceSettings:
    baseline: str = "s2sa"
    alpha: float = bounded(0.05, gt=0, lt=0.5)
    resamples: int = bounded(5000, ge=1000, le=1_000_000)
    seed: int = bounded(1, ge=0)

    def draws(self, posts: int) -> Draws:
        return Draws(posts, self.resamples, self.seed)


def paired_test(before: Estimator, after: Estimator, draws: Draws, alpha: float) -> Result:
    """Over posts alone. Empty if no post has a score on both sides."""
    return _test([before], [after], True, draws, alpha)


def few_dialogues(estimator: Estimator, draws: Draws) -> bool:
    return len(estimator.left_out()) < min(_FEWEST_DIALOGUES, draws.posts)


def seeded_test(before: Seeds, after: Seeds, draws: Draws, alpha: float) -> Result:
    """Over seeds and posts. Where the seeds allow no verdict, it says why."""
    old, new, paired, doubt = match(before, after)
    test = _test([before[each] for each in old], [after[each] for each in new], paired, draws, alpha)
    if few_dialogues(after[new[0]], draws):
        doubt = doubt if doubt == "same setting" else "few dialogues"
    test |= {"seeds": [len(old), len(new)]} if test and max(len(before), len(after)) > 1 else {}
    return test | {"established": False, "doubt": doubt} if doubt and test.get("delta") else test


def _test(before: Sequence[Estimator], after: Sequence[Estimator], paired: bool, draws: Draws, alpha: float) -> Result:
    sample = {}
    if means := [each for each in (*before, *after) if isinstance(each, Mean)]:
        means = [each.shared_with(*means) for each in means]
        if not (posts := means[0].posts):
            return {}
        before, after = means[: len(before)], means[len(before) :]
        sample = {"posts": posts} if posts < draws.posts else {}
    if len(before) == len(after) == 1:
        delta, ((low, high), p) = after[0].value - before[0].value, after[0].against(before[0], draws, alpha)
    else:
        change = difference(before, after, paired)
        delta, (low, high), p = change.value, change.interval(alpha), change.p
    found = {"delta": delta, "delta_low": low, "delta_high": high, "p": p}
    return {key: rounded(number) for key, number in found.items()} | sample


def _score(seeds: Seeds, bounds: Interval, draws: Draws, alpha: float) -> Result:
    first, *later = seeds.values()
    if not later:
        low, high = first.interval(draws, alpha)
        return {"value": rounded(first.value), "low": rounded(low), "high": rounded(high)}
    mean = estimate(Side.of([first, *later]))
    low, high = (rounded(min(max(end, bounds[0]), bounds[1])) for end in mean.interval(alpha))
    by_seed = {str(origin.seed): rounded(each.value) for origin, each in seeds.items()}
    return {"value": rounded(mean.value), "low": low, "high": high, "by_seed": by_seed}


def correct(tests: Iterable[tuple[str, Result]]) -> None:
    """Give each result its `p_adjusted` by Holm's method, within the family that is named beside it."""
    from statsmodels.stats.multitest import multipletests  # slow to import

    families: dict[str, list[Result]] = defaultdict(list)
    for family, result in tests:
        families[family].append(result)
    gc.freeze()  # each call collects garbage, which takes long over all that is imported
    for results in families.values():
        for result, p in zip(results, multipletests([each["p"] for each in results], method="holm")[1], strict=True):
            result["p_adjusted"] = rounded(p)
    gc.unfreeze()


def significance(
    runs: Mapping[Run, Mapping[str, Estimator]],
    metrics: Mapping[str, Description],
    posts: int,
    settings: SignificanceSettings,
    origins: Mapping[Run, Origin],
    bounds: Mapping[str, Interval],
) -> Result:
    """Every score, as the mean over seeds, with its interval and its test against the baseline's at the same beam."""
    if all(run.system != settings.baseline for run in runs):
        raise CuewordError(f"significance.baseline: {settings.baseline} is not one of `systems`")
    draws = settings.draws(posts)
    grouped: dict[Run, dict[str, dict[Origin, Estimator]]] = {}
    seeds: dict[str, set[Origin]] = defaultdict(set)
    for run, estimators in runs.items():
        seeds[run.system].add(origins[run])
        own = grouped.setdefault(run._replace(seed=None), {})
        for metric, estimator in estimators.items():
            own.setdefault(metric, {})[origins[run]] = estimator
    scores: dict[str, dict[str, dict[str, Result]]] = defaultdict(dict)
    tests = []
    for run, own in tqdm(grouped.items(), desc="Significance", unit="run", disable=None):
        baseline = {} if run.system == settings.baseline else grouped[nearest(grouped, settings.baseline, run.width)]
        results = scores[run.system][run.beam] = {}
        for metric, found in own.items():
            results[metric] = _score(found, bounds[metric], draws, settings.alpha)
            alike = metrics[metric].signature_of(run.system) == metrics[metric].signature_of(settings.baseline)
            if alike and metric in baseline and (test := seeded_test(baseline[metric], found, draws, settings.alpha)):
                results[metric] |= test
                tests.append((metric, results[metric]))
    correct(tests)
    return {
        "format_version": 1,
        "baseline": settings.baseline,
        "posts": posts,
        "seeds": {system: sum(bool(origin.weights) for origin in found) for system, found in seeds.items()},
        "alpha": settings.alpha,
        "correction": "Holm's method, for each metric over all systems and beams",
        "scores": dict(scores),
    }
