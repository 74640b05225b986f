"""What `cueword diff` says of a run, as an artifact and as the gate's verdict."""

from collections.abc import Sequence
from contextlib import chdir
from typing import Any

from cueword.core.errors import CuewordError
from cueword.flows import artifacts
from cueword.flows.project import Project
from cueword.flows.steps import step

_TITLES = {"accepted": "the last accepted run", "baseline": "the baseline"}
_REMEDY = "Take back the change, or overrule the gate with `refresh --accept`."
_TO_SETTLE = (
    "More test posts, or more seeds, would settle it: take back the change, raise split.test_posts or add to "
    "training.seeds, commit, run `refresh --accept` "
    "to make that the baseline, and try the change again. To take it without knowing, run `refresh --accept` now."
)


class Rejected(CuewordError):
    pass


class Undecided(Rejected):
    """The test posts are too few to rule out a loss."""


@step("gate")
def apply_gate(checkout: Project, candidate: str, references: Sequence[str], note: str) -> None:
    """`references` are names of commits in the checkout. Raises unless the gate passes against every one."""
    blocks, reasons, outcomes = [], [], set()
    for name in references:
        diff, markdown = _compare(checkout, name, candidate)
        outcome, against = diff["gate"]["outcome"], f"against {_TITLES[name]} ({diff['before']['commit'][:7]})"
        outcomes.add(outcome)
        blocks += [f"## {outcome.capitalize()} {against}", markdown]
        reasons += [f"{against}: {reason}" for reason in diff["gate"]["reasons"] if outcome != "passed"]
    worst = next(each for each in ("failed", "undecided", "passed") if each in outcomes)
    artifacts.publish("gate", f"The gate's verdict on this run: {worst}.", *blocks)
    details = "\n".join([*reasons, note, "Nothing was replaced."])
    if worst == "failed":
        raise Rejected(f"the gate rejected this run\n{details} {_REMEDY}")
    if worst == "undecided":
        raise Undecided(f"the gate left this run undecided\n{details} {_TO_SETTLE}")


@step("compare with the last commit")
def compare_with_last_commit(project: Project) -> None:
    try:
        _, markdown = _compare(project, "HEAD", "workspace")
    except CuewordError as error:  # as on a first run, which is no fault of the build
        markdown = artifacts.plain(f"No comparison: {error}")
    artifacts.publish("diff", "This run against the last commit, telling change from noise.", markdown)


def _compare(project: Project, before: str, after: str) -> tuple[dict[str, Any], str]:
    # Imported late, since a refresh with nothing new never needs them.
    from cueword.report.diff import to_markdown
    from cueword.workspace.diff import diff

    with chdir(project.root):
        result = diff(before, after, responses=0)
    return result, to_markdown(result)
