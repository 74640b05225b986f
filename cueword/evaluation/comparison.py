"""Compares the reports of two revisions. The result is plain JSON values, and holds no corpus text."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
from tqdm import tqdm

from cueword.core.errors import CuewordError
from cueword.evaluation.catalogue import METRICS
from cueword.evaluation.estimators import Draws
from cueword.evaluation.gate import GateSettings, judge
from cueword.evaluation.runs import Run
from cueword.evaluation.scores import estimators, similarities
from cueword.evaluation.signature import PARTS
from cueword.evaluation.significance import Result, SignificanceSettings, correct, paired_test

CORRECTION = "Holm's method, over all of the gate's tests together, and for each other metric over its own"


@dataclass(frozen=True)
class Snapshot:
    """What git holds of one revision."""

    name: str
    commit: str | None  # None for the workspace
    params: dict[str, Any]
    signature: dict[str, Any]
    metrics: dict[Run, dict[str, float]]
    scores: dict[Run, pd.DataFrame]


def compare(before: Snapshot, after: Snapshot, settings: SignificanceSettings, gate: GateSettings) -> Result:
    shared = [run for run in after.metrics if run in before.metrics]
    draws = settings.draws(max(map(len, after.scores.values()), default=0))
    changes = [
        change
        for run in tqdm(shared, desc="Testing", unit="run", disable=None, delay=1, leave=False)
        for change in _changes(run, before, after, draws, settings.alpha)
    ]
    tested = [change for change in changes if "p" in change]
    correct(("gate" if change["metric"] in gate.margins else change["metric"], change) for change in tested)
    for change in tested:
        change["verdict"] = _verdict(change, settings.alpha)
    return {
        "format_version": 1,
        "before": {"name": before.name, "commit": before.commit},
        "after": {"name": after.name, "commit": after.commit},
        "posts": draws.posts,
        "alpha": settings.alpha,
        "correction": CORRECTION,
        "parameters": changed_parameters(before.params, after.params),
        "signature": {
            part: {"before": before.signature.get(part), "after": after.signature.get(part)}
            for part in PARTS
            if before.signature.get(part) != after.signature.get(part)
        },
        "added": [run._asdict() for run in after.metrics if run not in shared],
        "dropped": [run._asdict() for run in before.metrics if run not in shared],
        "metrics": changes,
        "gate": judge(changes, gate, settings.alpha, settings.resamples),
    }


def changed_parameters(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[Result]:
    """A key that one side lacks has no value for that side, since null is a value."""
    sides = {"before": dict(_flatten(before)), "after": dict(_flatten(after))}
    return [
        {"key": key, **{side: values[key] for side, values in sides.items() if key in values}}
        for key in sides["after"] | sides["before"]
        if sides["before"].get(key, ...) != sides["after"].get(key, ...)
    ]


def most_changed(before: Snapshot, after: Snapshot, count: int) -> list[Result]:
    """Rows of the per-post scores with another response: first those whose similarity to the references moved most."""
    if before.signature["test_set"] != after.signature["test_set"]:
        return []
    found = []
    for run in (run for run in after.scores if run in before.scores):
        old, new = before.scores[run], after.scores[run]
        metric = next((m for m in similarities(new) if m in old and not _obstacle(m, before, after)), None)
        for row in new.index[old["response"] != new["response"]]:
            delta = round(float(new[metric][row] - old[metric][row]), 4) if metric else None
            found.append({**run._asdict(), "row": row, "metric": metric, "delta": delta})
    posts: dict[int, Result] = {}
    for change in sorted(found, key=lambda change: -abs(change["delta"] or 0)):
        posts.setdefault(change["row"], change)  # once each, or one post would fill the list at every beam
    return list(posts.values())[:count]


def _changes(run: Run, before: Snapshot, after: Snapshot, draws: Draws, alpha: float) -> Iterator[Result]:
    old, new = before.metrics[run], after.metrics[run]
    same_posts = before.scores[run]["post"].tolist() == after.scores[run]["post"].tolist()
    if not same_posts and before.signature["test_set"] == after.signature["test_set"]:
        raise CuewordError(f"the per-post scores of {run} do not match their signature; run `dvc repro` again")
    sides = estimators(before.scores[run]), estimators(after.scores[run])
    for metric in (metric for metric in METRICS if metric in old or metric in new):
        change: Result = {**run._asdict(), "metric": metric, "before": old.get(metric), "after": new.get(metric)}
        lacking = [side.name for side, values in ((before, old), (after, new)) if metric not in values]
        if reason := f"{lacking[0]} lacks it" if lacking else _obstacle(metric, before, after):
            yield change | {"verdict": "not comparable", "reason": reason}
        elif METRICS[metric].tested:
            test = paired_test(sides[0][metric], sides[1][metric], draws, alpha)
            yield change | (test or {"verdict": "not comparable", "reason": "no post is rated on both sides"})
        else:
            delta = new[metric] - old[metric]
            yield change | {"delta": delta, "verdict": "not tested" if delta else "unchanged"}


def _obstacle(metric: str, before: Snapshot, after: Snapshot) -> str | None:
    """Why two scores cannot be compared. Another test set is named alone, since the rest follows from it."""
    parts = (part for part in METRICS[metric].depends_on if before.signature.get(part) != after.signature.get(part))
    return next((f"the {PARTS[part]} differs" for part in parts), None)


def _verdict(change: Result, alpha: float) -> str:
    if change["p_adjusted"] > alpha:
        return "not significant" if change["before"] != change["after"] else "unchanged"
    moved, better = "higher" if change["delta"] > 0 else "lower", METRICS[change["metric"]].better
    if better == "neither":
        return moved
    return "better" if moved == better else "worse"


def _flatten(values: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, Mapping) and value:
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
