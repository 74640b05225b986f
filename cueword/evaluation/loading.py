"""From an entry of `metrics` to the metrics that it stands for."""

import re
from collections.abc import Callable, Iterable, Sequence

from cueword.core.errors import CuewordError
from cueword.core.registry import plugin_errors
from cueword.core.settings import validate
from cueword.evaluation.metric import Direction, Metric
from cueword.evaluation.metrics import METRICS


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


def by_name(entries: Iterable[str], family: Callable[[str], Sequence[Metric]] = load_metrics) -> dict[str, Metric]:
    """By their names in the report."""
    metrics: dict[str, Metric] = {}
    for entry in entries:
        for metric in family(entry):
            if metrics.setdefault(metric.name, metric) is not metric:
                raise CuewordError(f"metrics: {entry} gives a second metric named {metric.name}")
    if not metrics:
        raise CuewordError("metrics: must list at least one metric")
    return metrics
