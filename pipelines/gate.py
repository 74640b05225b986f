"""Applies the gate of `cueword diff` to a checkout's reports, and shows the verdict."""

import json
from collections.abc import Sequence
from typing import Any

from pipelines import artifacts
from pipelines.checkout import Checkout
from pipelines.errors import FlowError
from pipelines.steps import step

_TITLES = {"accepted": "the last accepted run", "baseline": "the baseline"}


class Rejected(FlowError):
    pass


@step("gate")
def apply_gate(checkout: Checkout, references: Sequence[str]) -> None:
    """`references` are names of commits in the checkout. Raises unless the gate passes against every one."""
    blocks, reasons = [], []
    for name in references:
        diff = json.loads(checkout.cueword("diff", name, "workspace", "--json", "--responses", "0"))
        gate, against = diff["gate"], f"{_TITLES[name]} ({diff['before']['commit'][:7]})"
        blocks.append(f"### {'Passed' if gate['passed'] else 'Failed'} against {against}")
        blocks += [*map(artifacts.plain, gate["reasons"]), _table(diff)]
        if not gate["passed"]:
            reasons += [f"against {against}: {reason}" for reason in gate["reasons"]]
    artifacts.publish("gate", f"The gate {'rejected' if reasons else 'passed'} this run.", *blocks)
    if reasons:
        raise Rejected("\n".join(reasons))


def _table(diff: dict[str, Any]) -> str:
    margins = diff["gate"]["margins"]
    rows = (
        [
            f"{each['system']} {each['beam']}",
            each["metric"],
            *(artifacts.number(each.get(key)) for key in ("before", "after", "delta", "p_adjusted")),
            artifacts.number(margins[each["metric"]]),
            each["verdict"],
        ]
        for each in diff["metrics"]
        if each["metric"] in margins
    )
    return artifacts.table(["Of", "Metric", "Before", "After", "Change", "Adjusted p", "Margin", "Verdict"], rows)
