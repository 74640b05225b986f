"""The check of the metrics: where each puts a person's reply and the controls."""

from dataclasses import dataclass

from cueword.evaluation.reports import Description
from cueword.report.results import Scores
from cueword.report.scoreboard import Cell


@dataclass(frozen=True)
class Check:
    metric: Description
    posts: int
    cells: dict[str, Cell | None]  # by kind of control. A difference is the person's lead
    unchecked: str  # why, if it is


def checks(scores: Scores) -> list[Check]:
    """A metric that could not score the person still shows where it puts the rest."""
    rows, names = [], scores.controls.get("names", {})
    for metric, check in scores.controls.get("checks", {}).items():
        described = scores.described[metric]
        found = check["scores"] or {kind: scores.controls["scores"][name].get(metric) for kind, name in names.items()}
        cells = {kind: Cell(metric, described, found[kind]) if found.get(kind) else None for kind in names}
        reason = why_unchecked(scores, metric) if described.standing == "unchecked" else ""
        rows.append(Check(described, check["posts"] or scores.significance["posts"], cells, reason))
    return rows


def why_unchecked(scores: Scores, metric: str) -> str:
    if not scores.person:
        return "there is no person's reply to score"
    check = scores.controls["checks"][metric]
    if not (posts := check["posts"]):
        return "no post has a second reference" if check["apart"] else "it gave the person no score"
    if check["apart"] and posts < scores.significance["posts"]:
        return "too few posts have a second reference"
    return "there are too few posts or dialogues to tell"
