"""The gate: whether a change of metrics may pass. It passes only what it has shown to be no worse than its margins."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

Change = Mapping[str, Any]


@dataclass(frozen=True)
class GateSettings:
    margins: dict[str, float] = field(default_factory=lambda: {"bertscore_l9": 0.005, "distinct_2": 0.02})

    def __post_init__(self) -> None:
        for name, margin in self.margins.items():
            if not margin >= 0:
                raise ValueError(f"margins.{name} must be 0 or more, not {margin}")


def judge(
    changes: Sequence[Change], gate: GateSettings, alpha: float, resamples: int, faults: Sequence[str] = ()
) -> dict[str, Any]:
    """`faults` are reasons to fail that the changes do not show."""
    margins = gate.margins
    gated = [change for change in changes if change["metric"] in margins]
    tested = [change for change in gated if not _obstacle(change)]
    regressions = [c for c in tested if c["verdict"] == "worse" and abs(c["delta"]) > margins[c["metric"]]]
    undecided = [c for c in tested if c not in regressions and _possible_loss(c) > margins[c["metric"]]]

    failures = [*faults] + [
        f"{_subject(c)} got worse by {abs(c['delta']):.4g}, past its margin of {margins[c['metric']]:g} "
        f"(adjusted p = {c['p_adjusted']:.2g})"
        for c in regressions
    ]
    failures += dict.fromkeys(f"{c['metric']} cannot be judged: {_obstacle(c)}" for c in gated if _obstacle(c))
    absent = [name for name in margins if all(change["metric"] != name for change in gated)]
    failures += [f"{name} cannot be judged: no system and beam has it on both sides" for name in absent]
    if not margins:
        failures.append("gate.margins names no metric")

    doubts = [
        f"{_subject(c)} may be worse by as much as {_possible_loss(c):.4g}, past its margin of {margins[c['metric']]:g}"
        for c in undecided
    ]
    if doubts and not failures:
        doubts.append("To decide, hold out more posts (split.test_posts), or widen gate.margins")
    if doubts and len(tested) / (resamples + 1) > alpha:  # the smallest adjusted p-value that there can be
        doubts.append(f"none of {len(tested)} tests could be significant: raise significance.resamples")
    outcome = "failed" if failures else "undecided" if doubts else "passed"
    return {
        "outcome": outcome,
        "passed": outcome == "passed",
        "margins": margins,
        "regressions": list(map(_place, regressions)),
        "undecided": list(map(_place, undecided)),
        "reasons": failures + doubts,
    }


def _obstacle(change: Change) -> str | None:
    if "p" not in change:
        return str(change.get("reason", "it has no test of significance"))
    return "it has no better direction" if change["better"] == "neither" else None


def _possible_loss(change: Change) -> float:
    return float(-change["delta_low"] if change["better"] == "higher" else change["delta_high"])


def _subject(change: Change) -> str:
    return f"{change['metric']} of {change['system']} at {change['beam']}"


def _place(change: Change) -> dict[str, str]:
    return {key: change[key] for key in ("system", "beam", "metric")}
