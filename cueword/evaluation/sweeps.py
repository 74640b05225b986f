"""A sweep's verdict: each setting against the first, over seeds and posts together."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

import pandas as pd

from cueword.core.errors import CuewordError
from cueword.evaluation.comparison import Finder, Snapshot, find_changes
from cueword.evaluation.origins import Origin
from cueword.evaluation.reports import set_aside
from cueword.evaluation.runs import Run, nearest
from cueword.evaluation.significance import Result, SignificanceSettings
from cueword.evaluation.verdicts import decide


def rank(
    points: Mapping[str, Sequence[Snapshot]],
    metrics: Sequence[str],
    settings: SignificanceSettings,
    find: Finder,
    min_posts: int,
) -> Result:
    """`points` has each setting's experiments. With a single setting, its systems are tested against the baseline."""
    first, *others = sides = [_merged(name, experiments) for name, experiments in points.items()]
    reference, rivals = (first, others) if others else (_baseline(first, settings.baseline), [first])
    changes = [
        {"setting": rival.name, **change}
        for rival in rivals
        for change in find_changes(reference, rival, metrics, settings, find)
    ]
    aside = set_aside(metrics, *(side.described for side in sides))
    decide(changes, {}, aside, settings.alpha, min(side.posts for side in sides), min_posts)
    return {"format_version": 1, "against": reference.name, "alpha": settings.alpha, "metrics": changes}


def _merged(name: str, experiments: Sequence[Snapshot]) -> Snapshot:
    """As if one run had trained all their seeds. A model that the seed did not reach counts once."""
    first = experiments[0]
    if any((each.signature, each.metrics.keys()) != (first.signature, first.metrics.keys()) for each in experiments):
        raise CuewordError("flows.seed_key changes how systems are scored, so the seeds cannot be tested together")
    metrics, scores = {}, dict[Run, dict[Origin, pd.DataFrame]]()
    for run, values in first.metrics.items():
        seeds = [each.metrics[run] for each in experiments]
        metrics[run] = {metric: fmean(seed[metric] for seed in seeds if metric in seed) for metric in values}
        models = {
            origin.weights[:1]: (origin, table) for each in experiments for origin, table in each.scores[run].items()
        }
        scores[run] = dict(models.values())
    return replace(first, name=name, metrics=metrics, scores=scores)


def _baseline(side: Snapshot, baseline: str) -> Snapshot:
    """The baseline's scores, in the place of every other system's."""
    if all(run.system != baseline for run in side.metrics):
        raise CuewordError(f"significance.baseline: {baseline} is not one of `systems`")
    runs = {run: nearest(side.metrics, baseline, run.width) for run in side.metrics if run.system != baseline}
    return replace(
        side,
        name=baseline,
        described={name: replace(each, signature=each.signature_of(baseline)) for name, each in side.described.items()},
        metrics={run: side.metrics[own] for run, own in runs.items()},
        scores={run: side.scores[own] for run, own in runs.items()},
    )
