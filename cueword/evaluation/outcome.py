"""From each post's statistics to every run's scores, intervals and tests. `dvc repro` and `cueword score` share it."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import pandas as pd

from cueword.core.errors import note
from cueword.evaluation.leads import find_leads
from cueword.evaluation.metric import HUMAN, Metric
from cueword.evaluation.origins import Origin
from cueword.evaluation.ratings.coverage import rate
from cueword.evaluation.reports import Description, describe
from cueword.evaluation.runs import Evaluation, Run
from cueword.evaluation.scores import ScoreStore, estimator_of, rounded
from cueword.evaluation.significance import SignificanceSettings, significance
from cueword.evaluation.standing import check_controls

RUN, TEXT = "response.run", "response.text"  # columns of `response_scores`; no metric's name has a dot


@dataclass(frozen=True)
class Outcome:
    described: dict[str, Description]
    tables: dict[Run, pd.DataFrame]  # each post's statistics, under pseudonyms
    values: dict[str, Any]  # by system, beam and metric, as in reports/metrics.json
    tests: dict[str, Any]  # as in reports/significance.json
    origins: dict[Run, Origin]
    controls: list[str]  # the names in `tables` and `values` that are no systems


def evaluate(
    evaluation: Evaluation, metrics: Mapping[str, Metric], store: ScoreStore, settings: SignificanceSettings
) -> Outcome:
    """What `store` lacks is measured first."""
    for metric in metrics.values():
        if not store.has(metric):
            store.measure(metric)
    described = {name: describe(metric, evaluation) for name, metric in metrics.items()}
    measured = {name: found for name, metric in metrics.items() if (found := store.read(metric))}
    tables, estimators, by_seed = {}, {}, dict[Run, dict[str, list[float]]]()
    for run in evaluation.outputs:
        own = {name: by_run[run] for name, by_run in measured.items() if run in by_run}
        tables[run] = store.table(run, (found for name, found in own.items() if metrics[name].tested))
        estimators[run] = {name: estimator_of(metrics[name], tables[run]) for name in own if metrics[name].tested}
        own |= {name: estimator.value for name, estimator in estimators[run].items()}
        seeds = by_seed.setdefault(run._replace(seed=None), {})
        for name, value in own.items():
            seeds.setdefault(name, []).append(value)
    values: dict[str, Any] = {}
    for run, seeds in by_seed.items():
        values.setdefault(run.system, {})[run.beam] = {name: rounded(fmean(each)) for name, each in seeds.items()}
    coverage = evaluation.once(rate).coverage if any(metric.group == HUMAN for metric in metrics.values()) else None
    origins = {run: evaluation.origin(run) for run in evaluation.outputs}
    bounds = {name: metric.bounds for name, metric in metrics.items()}
    checked = check_controls(store, metrics, described, settings)
    tests = significance(estimators, checked.described, evaluation.posts, settings, origins, bounds)
    tests |= {"split": evaluation.split, "ratings": coverage, "controls": checked.tests}
    ranking = {name: each for name, each in described.items() if metrics[name].claims_quality and each.test}
    ranking = {name: each for name, each in ranking.items() if each.better != "neither"}
    tests["leads"] = find_leads(estimators | checked.estimators, origins, ranking, tests, settings)
    for kind, run in store.controls.runs.items():
        if run.system != kind:
            note(f"a system is named {kind}, so the control of that name is called {run.system}")
    tables, values = tables | checked.tables, values | checked.values
    return Outcome(checked.described, tables, values, tests, origins, list(checked.values))


def response_scores(store: ScoreStore, metrics: Mapping[str, Metric]) -> pd.DataFrame:
    """Each response of the controls and of the systems' first seeds, in the order of the posts, with its scores."""
    found = {name: store.each(metric) for name, metric in metrics.items()}
    tables = [
        pd.DataFrame({RUN: str(run), TEXT: said} | {name: runs[run] for name, runs in found.items() if run in runs})
        for run, said in store.controls.all.responses.items()
        if run.seed is None
    ]
    return pd.concat(tables, ignore_index=True)
