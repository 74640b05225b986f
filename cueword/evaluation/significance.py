"""Intervals, paired tests and their correction. None of them sees the noise between training seeds."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from tqdm import tqdm

from cueword.core.errors import CuewordError
from cueword.core.limits import bounded
from cueword.evaluation.estimators import Draws, Estimator
from cueword.evaluation.runs import Run
from cueword.evaluation.sampled import Sampled

Result = dict[str, Any]


@dataclass(frozen=True)
class SignificanceSettings:
    baseline: str = "s2sa"
    alpha: float = bounded(0.05, gt=0, lt=0.5)
    resamples: int = bounded(5000, ge=1000, le=1_000_000)
    seed: int = bounded(1, ge=0)

    def draws(self, posts: int) -> Draws:
        return Draws(posts, self.resamples, self.seed)


def rounded(number: float) -> float:
    """Six digits, so that the last bits of a sum, which differ between machines, change no file."""
    return float(f"{round(number, 10):.6g}") + 0.0  # adding 0.0 turns -0.0 into 0.0


def paired_test(before: Estimator, after: Estimator, draws: Draws, alpha: float) -> Result:
    """Empty if no post has a score on both sides."""
    sample = {}
    if isinstance(before, Sampled) and isinstance(after, Sampled):
        before, after = before.shared_with(after), after.shared_with(before)
        if not after.posts:
            return {}
        sample = {"posts": after.posts}
    (low, high), p = after.against(before, draws, alpha)
    found = {"delta": after.value - before.value, "delta_low": low, "delta_high": high, "p": p}
    return {key: rounded(number) for key, number in found.items()} | sample


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values so that the chance of any false finding among them is at most alpha."""
    order = np.argsort(p_values, kind="stable")
    stepped = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(float(p), 1.0) for p in stepped[np.argsort(order)]]


def correct(tests: Iterable[tuple[str, Result]]) -> None:
    """Give each result its `p_adjusted`, within the family that is named beside it."""
    families: dict[str, list[Result]] = defaultdict(list)
    for family, result in tests:
        families[family].append(result)
    for results in families.values():
        for result, adjusted in zip(results, holm([result["p"] for result in results]), strict=True):
            result["p_adjusted"] = rounded(adjusted)


def significance(runs: Mapping[Run, Mapping[str, Estimator]], posts: int, settings: SignificanceSettings) -> Result:
    """Every score with its interval, and its test against the baseline's at the same beam."""
    if all(run.system != settings.baseline for run in runs):
        raise CuewordError(f"significance.baseline: {settings.baseline} is not one of `systems`")
    draws = settings.draws(posts)
    scores: dict[str, dict[str, dict[str, Result]]] = defaultdict(dict)
    tests = []
    for run, estimators in tqdm(runs.items(), desc="Significance", unit="run", disable=None):
        baseline = {} if run.system == settings.baseline else runs[Run(settings.baseline, run.beam)]
        results = scores[run.system][run.beam] = {}
        for metric, estimator in estimators.items():
            low, high = estimator.interval(draws, settings.alpha)
            results[metric] = {"value": rounded(estimator.value), "low": rounded(low), "high": rounded(high)}
            if metric in baseline and (test := paired_test(baseline[metric], estimator, draws, settings.alpha)):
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
