"""The runs and the metrics that params.yaml names."""

import re
from collections.abc import Iterable
from pathlib import Path

from cueword.core.errors import CuewordError
from cueword.core.runtime import RuntimeSettings
from cueword.core.settings import load, read_params, validate
from cueword.core.tables import split_file
from cueword.corpus.turns import read_column, read_pairs
from cueword.evaluation.metric import Direction, Metric
from cueword.evaluation.metrics import METRICS
from cueword.evaluation.plugins import plugin_errors
from cueword.evaluation.runs import Evaluation, read_evaluation
from cueword.evaluation.scores import ScoreStore
from cueword.workspace.lineup import read_lineup

SCORES = Path("data/scores")


def read_runs(all_seeds: bool = False) -> Evaluation:
    params, runtime = read_params(), load("runtime", RuntimeSettings)
    return read_evaluation(
        Path("data"), params["scored_split"], read_lineup().systems, params["beams"], runtime, all_seeds
    )


def open_store(evaluation: Evaluation, metrics: Iterable[Metric]) -> ScoreStore:
    """The controls draw on the corpus's own training responses, so they stay as they are while data/extra grows."""
    path = split_file(evaluation.data / "pairs", "train")
    return ScoreStore(SCORES, evaluation, metrics, read_column(path, "text").take(read_pairs(path, extra=False)[:, 1]))


def metrics_in_use() -> dict[str, Metric]:
    """By their names in the report."""
    metrics: dict[str, Metric] = {}
    for entry in validate(read_params().get("metrics"), list[str], "metrics"):
        for metric in load_metrics(entry):
            if metrics.setdefault(metric.name, metric) is not metric:
                raise CuewordError(f"metrics: {entry} gives a second metric named {metric.name}")
    if not metrics:
        raise CuewordError("metrics: must list at least one metric")
    return metrics


def load_metrics(entry: str) -> list[Metric]:
    with plugin_errors():
        family = list(METRICS.load(entry, "metrics").family())
    for metric in family:
        if missing := [name for name in ("name", "description", "better") if not hasattr(metric, name)]:
            raise CuewordError(f"metrics: {entry} must set {', '.join(missing)}")
        if not re.fullmatch(r"[^\W\d]\w*", str(metric.name)) or metric.name in ("post", "response", "dialogue"):
            raise CuewordError(f"metrics: the name of {entry} must be a word such as my_score, not {metric.name!r}")
        if not (metric.defines("score") or metric.defines("measure")):
            raise CuewordError(f"metrics: {entry} must define score")
        validate(metric.better, Direction, f"metrics: {entry}.better")  # type: ignore[arg-type]
    return family


def measure(names: list[str]) -> None:
    """It takes names and reads the rest itself, so that it can run in another process."""
    with plugin_errors():
        metrics = [metric for metric in metrics_in_use().values() if metric.name in names]
        store = open_store(read_runs(all_seeds=True), metrics)
        for metric in metrics:
            store.measure(metric)
