"""Intervals, paired tests and their correction. None of them sees the noise between training seeds."""

import gc
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from tqdm import tqdm

from cueword.core.errors import CuewordError
from cueword.core.limits import bounded
from cueword.evaluation.estimators import Draws, Estimator, Mean
from cueword.evaluation.reports import Description
from cueword.evaluation.runs import Run, nearest
from cueword.evaluation.scores import rounded

Result = dict[str, Any]


@dataclass(frozen=True)
class SignificanceSettings:
    baseline: str = "s2sa"
    alpha: float = bounded(0.05, gt=0, lt=0.5)
    resamples: int = bounded(5000, ge=1000, le=1_000_000)
    seed: int = bounded(1, ge=0)

    def draws(self, posts: int) -> Draws:
        return Draws(posts, self.resamples, self.seed)


def paired_test(before: Estimator, after: Estimator, draws: Draws, alpha: float) -> Result:
    """Empty if no post has a score on both sides."""
    sample = {}
    if isinstance(before, Mean) and isinstance(after, Mean):
        before, after = before.shared_with(after), after.shared_with(before)
        if not after.posts:
            return {}
        sample = {"posts": after.posts} if after.posts < draws.posts else {}
    (low, high), p = after.against(before, draws, alpha)
    found = {"delta": after.value - before.value, "delta_low": low, "delta_high": high, "p": p}
    return {key: rounded(number) for key, number in found.items()} | sample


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
) -> Result:
    """Every score with its interval, and its test against the baseline's at the same beam."""
    if all(run.system != settings.baseline for run in runs):
        raise CuewordError(f"significance.baseline: {settings.baseline} is not one of `systems`")
    draws = settings.draws(posts)
    scores: dict[str, dict[str, dict[str, Result]]] = defaultdict(dict)
    tests = []
    for run, estimators in tqdm(runs.items(), desc="Significance", unit="run", disable=None):
        baseline = {} if run.system == settings.baseline else runs[nearest(runs, settings.baseline, run.width)]
        results = scores[run.system][run.beam] = {}
        for metric, estimator in estimators.items():
            low, high = estimator.interval(draws, settings.alpha)
            results[metric] = {"value": rounded(estimator.value), "low": rounded(low), "high": rounded(high)}
            alike = metrics[metric].signature_of(run.system) == metrics[metric].signature_of(settings.baseline)
            if (
                alike
                and metric in baseline
                and (test := paired_test(baseline[metric], estimator, draws, settings.alpha))
            ):
                results[metric] |= test
                tests.append((metric, results[metric]))
    correct(tests)
    return {
        "format_version": 1,
        "baseline": settings.baseline,
        "posts": posts,
        "alpha": settings.alpha,
        "correction": "Holm's method, for each metric over all systems and beams",
        "scores": dict(scores),
    }
