"""Compares the reports of two revisions. The result is plain JSON values, and holds no corpus text."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from tqdm import tqdm

from cueword.core.errors import CuewordError
from cueword.evaluation.estimators import Draws, Estimator, Mean
from cueword.evaluation.gate import GateSettings, judge
from cueword.evaluation.metric import HUMAN, Metric
from cueword.evaluation.origins import Origin
from cueword.evaluation.reports import Description, set_aside, shared_parts
from cueword.evaluation.runs import Run
from cueword.evaluation.scores import DIALOGUE
from cueword.evaluation.significance import Result, SignificanceSettings, seeded_test
from cueword.evaluation.verdicts import decide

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
    scores: dict[Run, dict[Origin, pd.DataFrame]]  # for each seed
    stale: Sequence[str] = ()  # the stages that would have to run for its reports to be those of its parameters

    @property
    def signature(self) -> dict[str, Any]:
        return shared_parts(self.described)

    @property
    def posts(self) -> int:
        return max((len(self.first(run)) for run in self.scores), default=0)

    def first(self, run: Run) -> pd.DataFrame:
        """The scores of the first seed, whose responses are shown."""
        return next(iter(self.scores[run].values()))


def compare(
    before: Snapshot, after: Snapshot, settings: SignificanceSettings, gate: GateSettings, find: Finder, min_posts: int
) -> Result:
    shared = [run for run in after.metrics if run in before.metrics]
    changes = find_changes(before, after, before.described | after.described, settings, find)
    reports = before.described, after.described
    ungated = set_aside(gate.margins, *reports)
    aside = set_aside(before.described | after.described, *reports)
    aside = {name: reason for name, reason in aside.items() if name not in gate.margins} | ungated
    trusted = [name for name, each in after.described.items() if each.standing == "passed" or each.group == HUMAN]
    family = dict.fromkeys(gate.margins.keys() - ungated.keys(), "gate")
    decide(changes, family, aside, settings.alpha, after.posts, min_posts)
    old, new = before.signature, after.signature
    stale = list(dict.fromkeys(_staleness(side) for side in (before, after) if side.stale))
    return {
        "format_version": 2,
        "before": {"name": before.name, "commit": before.commit},
        "after": {"name": after.name, "commit": after.commit},
        "stale": {"before": list(before.stale), "after": list(after.stale)},
        "posts": after.posts,
        "seeds": {"before": _seeds(before), "after": _seeds(after)},
        "alpha": settings.alpha,
        "correction": CORRECTION,
        "parameters": changed_parameters(before.params, after.params),
        "signature": {
            part: {"before": old.get(part), "after": new.get(part)}
            for part in old | new
            if old.get(part) != new.get(part)
        },
        "added": [run.place for run in after.metrics if run not in shared],
        "dropped": [run.place for run in before.metrics if run not in shared],
        "metrics": changes,
        "gate": judge(changes, gate, settings.alpha, settings.resamples, stale, ungated, trusted),
    }


def find_changes(
    before: Snapshot, after: Snapshot, metrics: Collection[str], settings: SignificanceSettings, find: Finder
) -> list[Result]:
    """Of each run that both sides have. Those that are tested still await `decide`."""
    draws, shared = settings.draws(after.posts), [run for run in after.metrics if run in before.metrics]
    return [
        change
        for run in tqdm(shared, desc="Testing", unit="run", disable=None, delay=1, leave=False)
        for change in _changes(run, before, after, metrics, draws, settings.alpha, find)
    ]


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
        old, new = before.first(run), after.first(run)
        comparable = (name for name in means if not _obstacle(name, run, before, after))
        metric = next((name for name in comparable if (new[name] - old[name]).notna().all()), None)
        for row in new.index[old["response"] != new["response"]]:
            delta = round(float(new[metric][row] - old[metric][row]), 4) if metric else None
            found.append({**run.place, "row": row, "metric": metric, "delta": delta})
    posts: dict[int, Result] = {}
    for change in sorted(found, key=lambda change: -abs(change["delta"] or 0)):
        posts.setdefault(change["row"], change)  # once each, or one post would fill the list at every beam
    return list(posts.values())[:count]


def _changes(
    run: Run, before: Snapshot, after: Snapshot, metrics: Collection[str], draws: Draws, alpha: float, find: Finder
) -> Iterator[Result]:
    old, new = before.metrics[run], after.metrics[run]
    same_posts = len({tuple(table["post"]) for side in (before, after) for table in side.scores[run].values()}) == 1
    if not same_posts and before.signature.get("test_set") == after.signature.get("test_set"):
        raise CuewordError(f"the per-post scores of {run} do not match their signature; run `dvc repro` again")
    for name, described in (before.described | after.described).items():
        if name not in metrics or (name not in old and name not in new):
            continue
        change: Result = {**run.place, "metric": name, "better": described.better}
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
    metric = find(name, described.signature.get("code")) if described.test == "own" else None
    if described.test != "mean" and not metric:
        return None

    def estimators(side: Snapshot) -> dict[Origin, Estimator]:
        """Of the seeds that have the metric. People rate only the first."""
        tables = {
            origin: table if kept[0] == kept[1] else table.round(decimals)
            for origin, table in side.scores[run].items()
            if table is side.first(run) or any(column.partition(".")[0] == name for column in table)
        }
        found = {key: metric.estimator(each) if metric else Mean(each[name].to_numpy()) for key, each in tables.items()}
        return {key: each.by_dialogue(after.first(run).get(DIALOGUE)) for key, each in found.items()}

    try:
        test = seeded_test(estimators(before), estimators(after), draws, alpha)
    except KeyError, IndexError:
        raise CuewordError(f"the per-post scores of {run} lack a column of {name}; run `dvc repro` again") from None
    again = test.get("delta") and _trained_again(before.scores[run], after.scores[run])
    return test | {"established": False, "doubt": "trained again"} if again else test


def _trained_again(before: Mapping[Origin, pd.DataFrame], after: Mapping[Origin, pd.DataFrame]) -> bool:
    """Origins name what weights were made from, so they miss a training that took another course."""
    shared = [origin for origin in before if origin.weights and origin in after]
    return len(shared) == 1 and not before[shared[0]]["response"].equals(after[shared[0]]["response"])


def _seeds(side: Snapshot) -> dict[str, list[int | None]]:
    return {run.system: [each.seed for each in seeds if each.weights] for run, seeds in side.scores.items()}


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
