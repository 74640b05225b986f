"""The gate: whether a change of metrics may pass. It passes only what it has shown to be no worse than its margins."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

Change = Mapping[str, Any]

COLLAPSE = 3  # margins. A loss whose whole interval lies beyond is not put down to the seed


@dataclass(frozen=True)
class GateSettings:
    margins: dict[str, float] = field(default_factory=lambda: {"appropriateness": 0.03, "distinct_2": 0.02})

    def __post_init__(self) -> None:
        for name, margin in self.margins.items():
            if not margin >= 0:
                raise ValueError(f"margins.{name} must be 0 or more, not {margin}")


def judge(
    changes: Sequence[Change],
    gate: GateSettings,
    alpha: float,
    resamples: int,
    faults: Sequence[str],
    aside: Mapping[str, str],
    trusted: Collection[str],
) -> dict[str, Any]:
    """`faults` are reasons to fail that the changes do not show. `aside` says why a metric may not decide, and
    `trusted` are those that are known to measure quality.

    With one seed it judges the weights at hand, and not the method: it passes those that the posts show to be within
    the margin, and fails only a collapse.
    """
    margins = {name: margin for name, margin in gate.margins.items() if name not in aside}
    gated = [change for change in changes if change["metric"] in margins]
    tested = [change for change in gated if not _obstacle(change)]
    regressions = [c for c in tested if c["p_adjusted"] <= alpha and _regressed(c, margins[c["metric"]])]
    undecided = [c for c in tested if c not in regressions and _in_doubt(c, margins[c["metric"]])]

    failures = [*faults] + [
        f"{_subject(c)} {'collapsed' if 'doubt' in c else 'got worse'} by {abs(c['delta']):.4g}, past its margin of "
        f"{margins[c['metric']]:g} (adjusted p = {c['p_adjusted']:.2g})"
        for c in regressions
    ]
    failures += dict.fromkeys(f"{c['metric']} cannot be judged: {_obstacle(c)}" for c in gated if _obstacle(c))
    absent = [name for name in margins if all(change["metric"] != name for change in gated)]
    failures += [f"{name} cannot be judged: no system and beam has it on both sides" for name in absent]
    if not gate.margins:
        failures.append("gate.margins names no metric")

    doubts = [
        f"{_subject(c)} may have lost as much as {_losses(c)[-1]:.4g}, past its margin of {margins[c['metric']]:g}"
        if c.get("doubt") != "few dialogues"
        else f"{_subject(c)} changed, on too few dialogues to tell by how much"
        for c in undecided
    ]
    if doubts and not failures:
        seeds = "train more seeds (training.seeds), " if any("doubt" in c or "seeds" in c for c in undecided) else ""
        doubts.append(f"To decide, {seeds}hold out more posts (split.test_posts), or widen gate.margins")
    if doubts and len(tested) / (resamples + 1) > alpha:  # the smallest adjusted p-value that there can be
        doubts.append(f"none of {len(tested)} tests could be significant: raise significance.resamples")
    changed = any(c["verdict"] != "unchanged" for c in changes if c["metric"] in gate.margins)
    if aside and changed and not margins.keys() & {*trusted}:  # nonsense can be as varied as sense
        doubts.append(
            "No metric that is left in gate.margins is known to measure quality. Add one that passes the controls"
        )
    outcome = "failed" if failures else "undecided" if doubts else "passed"
    return {
        "outcome": outcome,
        "passed": outcome == "passed",
        "margins": gate.margins,
        "regressions": list(map(_place, regressions)),
        "undecided": list(map(_place, undecided)),
        "reasons": failures + doubts,
        "notes": [f"{name} is left out, because {reason}" for name, reason in aside.items()],
    }


def _obstacle(change: Change) -> str | None:
    if "p" not in change:
        return str(change.get("reason", "it has no test of significance"))
    return "it has no better direction" if change["better"] == "neither" else None


def _losses(change: Change) -> list[float]:
    """The least that may have been lost, the estimate, and the most."""
    sign = -1 if change["better"] == "higher" else 1
    least, most = sorted(sign * change[end] for end in ("delta_low", "delta_high"))
    return [least, sign * change["delta"], most]


def _in_doubt(change: Change, margin: float) -> bool:
    return change.get("doubt") == "few dialogues" or _losses(change)[-1] > margin


def _regressed(change: Change, margin: float) -> bool:
    least, loss, _ = _losses(change)
    if "doubt" not in change:
        return loss > margin
    return change["doubt"] != "same setting" and least > COLLAPSE * margin


def _subject(change: Change) -> str:
    return f"{change['metric']} of {change['system']} at {change['beam']}"


def _place(change: Change) -> dict[str, str]:
    return {key: change[key] for key in ("system", "beam", "metric")}
