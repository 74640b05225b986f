"""Compares the reports of two revisions. The result is plain JSON values, and holds no corpus text."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from tqdm import tqdm

from cueword.core.errors import CuewordError
from cueword.evaluation.estimators import Draws, Mean
from cueword.evaluation.gate import GateSettings, judge
from cueword.evaluation.metric import Metric
from cueword.evaluation.reports import Description, shared_parts
from cueword.evaluation.runs import Run
from cueword.evaluation.significance import Result, SignificanceSettings, correct, paired_test

Finder = Callable[[str, str | None], Metric | None]  # by a metric's name, and the hash of its code if it is a plug-in

CORRECTION = "Holm's method, over all of the gate's tests together, and for each other metric over its own"
_PARTS = {
    "test_set": "test set",
    "bert": "BERT model",
    "bleu": "setting of bleu.lowercase",
    "vectors": "vector table",
    "code": "plug-in's code",
}


@dataclass(frozen=True)
class Snapshot:
    """What git holds of one revision."""

    name: str
    commit: str | None  # None for the workspace
    params: dict[str, Any]
    described: dict[str, Description]
    metrics: dict[Run, dict[str, float]]
    scores: dict[Run, pd.DataFrame]
    stale: Sequence[str] = ()  # the stages that would have to run for its reports to be those of its parameters

    @property
    def signature(self) -> dict[str, Any]:
        return shared_parts(self.described)


def compare(
    before: Snapshot, after: Snapshot, settings: SignificanceSettings, gate: GateSettings, find: Finder
) -> Result:
    shared = [run for run in after.metrics if run in before.metrics]
    draws = settings.draws(max(map(len, after.scores.values()), default=0))
    changes = [
        change
        for run in tqdm(shared, desc="Testing", unit="run", disable=None, delay=1, leave=False)
        for change in _changes(run, before, after, draws, settings.alpha, find)
    ]
    tested = [change for change in changes if "p" in change]
    correct(("gate" if change["metric"] in gate.margins else change["metric"], change) for change in tested)
    for change in tested:
        change["verdict"] = _verdict(change, settings.alpha)
    old, new = before.signature, after.signature
    stale = list(dict.fromkeys(_staleness(side) for side in (before, after) if side.stale))
    return {
        "format_version": 2,
        "before": {"name": before.name, "commit": before.commit},
        "after": {"name": after.name, "commit": after.commit},
        "stale": {"before": list(before.stale), "after": list(after.stale)},
        "posts": draws.posts,
        "alpha": settings.alpha,
        "correction": CORRECTION,
        "parameters": changed_parameters(before.params, after.params),
        "signature": {
            part: {"before": old.get(part), "after": new.get(part)}
            for part in old | new
            if old.get(part) != new.get(part)
        },
        "added": [run._asdict() for run in after.metrics if run not in shared],
        "dropped": [run._asdict() for run in before.metrics if run not in shared],
        "metrics": changes,
        "gate": judge(changes, gate, settings.alpha, settings.resamples, stale),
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
    """Rows of the per-post scores with another response: first those whose score moved most."""
    if before.signature.get("test_set") != after.signature.get("test_set"):
        return []
    means = [name for name, each in after.described.items() if (each.test, each.better) == ("mean", "higher")]
    found = []
    for run in (run for run in after.scores if run in before.scores):
        old, new = before.scores[run], after.scores[run]
        comparable = (name for name in means if not _obstacle(name, run, before, after))
        metric = next((name for name in comparable if (new[name] - old[name]).notna().all()), None)
        for row in new.index[old["response"] != new["response"]]:
            delta = round(float(new[metric][row] - old[metric][row]), 4) if metric else None
            found.append({**run._asdict(), "row": row, "metric": metric, "delta": delta})
    posts: dict[int, Result] = {}
    for change in sorted(found, key=lambda change: -abs(change["delta"] or 0)):
        posts.setdefault(change["row"], change)  # once each, or one post would fill the list at every beam
    return list(posts.values())[:count]


def _changes(run: Run, before: Snapshot, after: Snapshot, draws: Draws, alpha: float, find: Finder) -> Iterator[Result]:
    old, new = before.metrics[run], after.metrics[run]
    same_posts = before.scores[run]["post"].tolist() == after.scores[run]["post"].tolist()
    if not same_posts and before.signature.get("test_set") == after.signature.get("test_set"):
        raise CuewordError(f"the per-post scores of {run} do not match their signature; run `dvc repro` again")
    for name, described in (before.described | after.described).items():
        if name not in old and name not in new:
            continue
        change: Result = {**run._asdict(), "metric": name, "better": described.better}
        change |= {"before": old.get(name), "after": new.get(name)}
        if reason := _obstacle(name, run, before, after):
            yield change | {"verdict": "not comparable", "reason": reason}
        elif (test := _test(name, run, before, after, draws, alpha, find)) is not None:
            yield change | (test or {"verdict": "not comparable", "reason": "no post has a score on both sides"})
        else:
            change |= {"reason": "this workspace lacks the code that scored it"} if described.test else {}
            delta = new[name] - old[name]
            yield change | {"delta": delta, "verdict": "not tested" if delta else "unchanged"}


def _test(
    name: str, run: Run, before: Snapshot, after: Snapshot, draws: Draws, alpha: float, find: Finder
) -> Result | None:
    """None if the metric has no test, or its test is in code that is not here."""
    described = after.described[name]
    # Else rounding alone would be a difference, where one side kept more digits.
    kept = [side.described[name].decimals for side in (before, after)]
    decimals = min((each for each in kept if each is not None), default=None)
    old, new = (
        side.scores[run] if kept[0] == kept[1] else side.scores[run].round(decimals) for side in (before, after)
    )
    try:
        if described.test == "mean":
            return paired_test(Mean(old[name].to_numpy()), Mean(new[name].to_numpy()), draws, alpha)
        if described.test and (metric := find(name, described.signature.get("code"))):
            return paired_test(metric.estimator(old), metric.estimator(new), draws, alpha)
    except (KeyError, IndexError):
        raise CuewordError(f"the per-post scores of {run} lack a column of {name}; run `dvc repro` again") from None
    return None


def _obstacle(metric: str, run: Run, before: Snapshot, after: Snapshot) -> str | None:
    """Why two scores cannot be compared. Only the first cause is named, since the rest often follow from it."""
    if lacking := [
        side.name for side in (before, after) if metric not in side.metrics[run] or metric not in side.described
    ]:
        return f"{lacking[0]} lacks it"
    old, new = (side.described[metric].signature_of(run.system) for side in (before, after))
    part = next((part for part in ("test_set", "definition", *old, *new) if old.get(part) != new.get(part)), None)
    if part == "definition":
        return f"its definition changed from “{old.get(part, '')}” to “{new.get(part, '')}”"
    return part and f"the {_PARTS.get(part, part)} differs"


def _verdict(change: Result, alpha: float) -> str:
    if change["p_adjusted"] > alpha:
        return "not significant" if change["delta"] else "unchanged"
    moved = "higher" if change["delta"] > 0 else "lower"
    if change["better"] == "neither":
        return moved
    return "better" if moved == change["better"] else "worse"


def _staleness(side: Snapshot) -> str:
    stages = ", ".join(side.stale[:5]) + (f" and {len(side.stale) - 5} more" if len(side.stale) > 5 else "")
    remedy = "Compare with a commit that was made after `dvc repro`" if side.commit else "Run `dvc repro`"
    return f"the reports of {side.name} are stale: what decides {stages} has changed since they were made. {remedy}"


def _flatten(values: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, Mapping) and value:
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
