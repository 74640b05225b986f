"""The paper's Table 2: what raters said of each system, and how far that can be trusted."""

from dataclasses import dataclass, replace
from typing import Any

from cueword.evaluation.metric import HUMAN
from cueword.evaluation.runs import nearest
from cueword.report.results import Scores
from cueword.report.scoreboard import Cell, Table, tabulate

UNEVEN = 0.1  # a rater's share of the ratings may differ by this much between systems without remark


@dataclass(frozen=True)
class Human:
    table: Table
    coverage: dict[str, Any]

    @property
    def beam(self) -> int | None:
        return self.coverage["beam"] or None

    @property
    def rows(self) -> dict[str, list[Cell | None]]:
        return {system: cells for systems in self.table.rows.values() for system, cells in systems.items()}

    @property
    def raters(self) -> list[str]:
        return sorted({rater for system in self.coverage["systems"].values() for rater in system["raters"]})

    def per_response(self, system: str) -> str:
        found = self.coverage["systems"][system]
        return f"{sum(found['raters'].values()) / found['rated']:.1f}" if found["rated"] else "–"

    def cautions(self, baseline: str) -> list[str]:
        scored = [system for system, cells in self.rows.items() if any(cells)]
        found = []
        if len(scored) < len(self.coverage["systems"]):
            found.append(
                f"A system with under {100 * self.coverage['min_coverage']:g}% of its responses rated has no score, "
                "since those that are rated need not be typical."
            )
        if scored and baseline not in scored:
            found.append("The baseline has no score, so nothing is tested.")
        counts = [self.coverage["systems"][system]["raters"] for system in scored]
        shares = [[each.get(rater, 0) / sum(each.values()) for each in counts] for rater in self.raters]
        if scored and any(max(share) - min(share) > UNEVEN for share in shares):
            found.append("The systems were not rated by the same mix of raters, so a strict one weighs more on some.")
        return found


def human_evaluation(scores: Scores) -> Human | None:
    if not (coverage := scores.significance.get("ratings")):
        return None
    runs = [nearest(scores.runs, system, coverage["beam"]) for system in coverage["systems"]]
    return Human(tabulate(replace(scores, runs=runs), scores.groups[HUMAN]), coverage)
