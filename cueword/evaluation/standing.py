"""Whether each metric puts a person's reply above the controls, on the same posts and references."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import pandas as pd

from cueword.evaluation.controls import PERSON
from cueword.evaluation.estimators import Draws, Estimator
from cueword.evaluation.metric import HUMAN, Metric
from cueword.evaluation.reports import Description
from cueword.evaluation.runs import Run
from cueword.evaluation.scores import Columns, ScoreStore, dialogue_column, estimator_of, holds_pseudonyms, rounded
from cueword.evaluation.significance import Result, SignificanceSettings, few_dialogues, paired_test

# On fewer posts than these, even a good metric may by chance put a control first, or the person not clearly first.
POSTS_TO_LEAD, POSTS_TO_LEAD_CLEARLY = 20, 100


@dataclass(frozen=True)
class Checked:
    described: dict[str, Description]  # with each metric's standing
    tables: dict[Run, pd.DataFrame]  # of the controls
    estimators: dict[Run, dict[str, Estimator]]  # where they are scored as the systems are
    values: dict[str, Any]  # their part of reports/metrics.json
    tests: Result  # and of reports/significance.json


def check_controls(
    store: ScoreStore,
    metrics: Mapping[str, Metric],
    described: Mapping[str, Description],
    settings: SignificanceSettings,
) -> Checked:
    controls, alpha, draws = store.controls, settings.alpha, cache(settings.draws)
    posts, rows, length = controls.evaluation.posts, controls.rows_apart, len(controls.evaluation.test.ids)
    tested = {name: metric for name, metric in metrics.items() if metric.tested}
    measured = [{name: store.read(metric, apart) for name, metric in tested.items()} for apart in (False, True)]

    tables, whole, apart, values, scores = {}, {}, {}, {}, {}
    for kind, run in controls.runs.items():
        own, own_apart = ({name: found[run] for name, found in each.items() if run in found} for each in measured)
        spread = [_spread(columns, rows, length) for name, columns in own_apart.items() if name not in own]
        tables[run], said = store.table(run, [*own.values(), *spread]), {"response": controls.apart.responses[run]}
        said |= dialogue_column(controls.apart.test)
        whole[kind] = {name: estimator_of(tested[name], tables[run]) for name in own}
        apart[kind] = {name: estimator_of(tested[name], pd.DataFrame(said | own_apart[name])) for name in own_apart}
        scores[run.system] = {name: _score(each, draws(posts), alpha) for name, each in whole[kind].items()}
        either = apart[kind] | whole[kind]
        values[run.system] = {run.beam: {name: rounded(either[name].value) for name in tested if name in either}}

    checks, standings = {}, {name: replace(each, standing="exempt") for name, each in described.items()}
    for name, metric in tested.items():
        if metric.claims_quality and metric.better != "neither" and metric.group != HUMAN:
            found, count = (apart, len(rows)) if metric.reads_references else (whole, posts)
            checks[name] = _check({kind: own[name] for kind, own in found.items() if name in own}, draws(count), alpha)
            checks[name]["apart"] = metric.reads_references
            standings[name] = _with_standing(described[name], checks[name], alpha)
    tests = {
        "names": {kind: run.system for kind, run in controls.runs.items()},
        "drawn_from": "training" if len(controls.training) else "references",
        "scores": scores,
        "checks": checks,
    }
    return Checked(standings, tables, {run: whole[kind] for kind, run in controls.runs.items()}, values, tests)


def _check(estimators: Mapping[str, Estimator], draws: Draws, alpha: float) -> Result:
    """Each control's score, and the person's less it."""
    if not (person := estimators.get(PERSON)):
        return {"posts": 0, "scores": {}}
    untested = estimators if few_dialogues(person, draws) else [PERSON]
    scores = {
        kind: {"value": rounded(each.value)} | ({} if kind in untested else paired_test(each, person, draws, alpha))
        for kind, each in estimators.items()
    }
    posts = min(each.get("posts", draws.posts) for each in scores.values())  # a mean may leave some out
    return {"posts": posts, "scores": scores}


def _with_standing(metric: Description, check: Result, alpha: float) -> Description:
    """To pass takes every test, so none needs correcting."""
    fails, beaten = [], []
    for kind, test in check["scores"].items():
        if "p" in test:
            leads, clear = (test["delta"] if metric.better == "higher" else -test["delta"]) > 0, test["p"] <= alpha
            if leads and clear:
                beaten.append(kind)
            elif clear or check["posts"] >= (POSTS_TO_LEAD_CLEARLY if leads else POSTS_TO_LEAD):
                fails.append(kind)
    if fails:
        return replace(metric, standing="failed", fails=tuple(fails))
    return replace(metric, standing="passed" if beaten and len(beaten) == len(check["scores"]) - 1 else "unchecked")


def _score(estimator: Estimator, draws: Draws, alpha: float) -> Result:
    low, high = estimator.interval(draws, alpha)
    return {"value": rounded(estimator.value), "low": rounded(low), "high": rounded(high)}


def _spread(columns: Columns, rows: Sequence[int], posts: int) -> Columns:
    """With blanks for the other posts."""
    by_row = {name: dict(zip(rows, values, strict=True)) for name, values in columns.items()}
    return {
        name: [values.get(row, "" if holds_pseudonyms(name) else None) for row in range(posts)]
        for name, values in by_row.items()
    }
