"""The gate: whether a change of metrics may pass."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from cueword.core.errors import CuewordError, suggestion
from cueword.evaluation.catalogue import METRICS

GATEABLE = [name for name, metric in METRICS.items() if metric.tested and metric.better != "neither"]


@dataclass(frozen=True)
class GateSettings:
    margins: dict[str, float] = field(default_factory=lambda: {"bertscore_l9": 0.005, "distinct_2": 0.02})

    def __post_init__(self) -> None:
        for name, margin in self.margins.items():
            if name not in METRICS:
                raise ValueError(f"margins.{name} is not a metric{suggestion(name, GATEABLE)}")
            if name not in GATEABLE:
                lack = "better direction" if METRICS[name].tested else "test of significance"
                raise ValueError(f"margins.{name} cannot be gated, because the metric has no {lack}")
            if not margin >= 0:
                raise ValueError(f"margins.{name} must be 0 or more, not {margin}")


def check_gate_layers(gate: GateSettings, bert_metrics: Collection[str]) -> None:
    """Refuse a gate on a BERTScore layer that is not scored. `bert_metrics` is `BertSettings.metrics`."""
    for name in gate.margins:
        if name.startswith("bertscore_") and name not in bert_metrics:
            raise CuewordError(f"gate.margins.{name}: that layer is not in bertscore.layers")


def judge(changes: Sequence[Mapping[str, Any]], gate: GateSettings, alpha: float, resamples: int) -> dict[str, Any]:
    """The gate passes only if it could judge all of its metrics, and found no regression."""
    gated = [change for change in changes if change["metric"] in gate.margins]
    tested = [change for change in gated if "p" in change]
    regressions = [c for c in tested if c["verdict"] == "worse" and abs(c["delta"]) > gate.margins[c["metric"]]]
    reasons = [
        f"{c['metric']} of {c['system']} at {c['beam']} got worse by {abs(c['delta']):.4g}, past its margin of "
        f"{gate.margins[c['metric']]:g} (adjusted p = {c['p_adjusted']:.2g})"
        for c in regressions
    ]
    reasons += dict.fromkeys(f"{c['metric']} cannot be judged: {c['reason']}" for c in gated if "p" not in c)
    absent = [name for name in gate.margins if all(change["metric"] != name for change in gated)]
    reasons += [f"{name} cannot be judged: no system and beam has it on both sides" for name in absent]
    if not gate.margins:
        reasons.append("gate.margins names no metric")
    if len(tested) / (resamples + 1) > alpha:  # the smallest adjusted p-value that there can be
        reasons.append(f"none of {len(tested)} tests could be significant: raise significance.resamples")
    return {
        "passed": not reasons,
        "margins": gate.margins,
        "regressions": [{key: c[key] for key in ("system", "beam", "metric")} for c in regressions],
        "reasons": reasons,
    }
