"""The paper's Table 2: what raters said of each system, and how far that can be trusted."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from cueword.evaluation.metric import HUMAN
from cueword.evaluation.runs import nearest
from cueword.report.comparisons import difference_table
from cueword.report.results import Scores
from cueword.report.scoreboard import column_of, tabulate
from cueword.report.table import Column, Entry, Row, Table

UNEVEN = 0.1  # a rater's share of the ratings may differ by this much between systems without remark
_METHOD = (
    "No, partly and yes count 0, 0.5 and 1, averaged over a response's raters and then over posts. The {level} "
    "intervals cover the choice of posts, not of raters. κ is Fleiss' kappa, 0 for chance agreement and 1 for full; "
    "there is none with one rater, or when all answers are the same."
)


@dataclass(frozen=True)
class Human:
    sample: str  # what was rated, and any cautions
    table: Table
    differences: Table | None


def human_evaluation(scores: Scores) -> Human | None:
    if not (coverage := scores.significance.get("ratings")):
        return None
    runs = [nearest(scores.runs, system, coverage["beam"]) for system in coverage["systems"]]
    board, rows = tabulate(replace(scores, runs=runs), scores.groups[HUMAN]), []
    for run in runs:
        cells, own = board.runs[run], coverage["systems"][run.system]
        entries = [cells[name].as_score() if name in cells else Entry() for name in board.metrics]
        each = sum(own["raters"].values()) / (own["rated"] or 1)
        entries.append(Entry(f"{own['rated']:,} of {coverage['posts']:,}", {"": own["rated"]}))
        rows.append(Row(run.system, [*entries, Entry(f"{each:.1f}", {"": each}) if each else Entry()]))

    raters = {rater for own in coverage["systems"].values() for rater in own["raters"]}
    beam = f"answered at beam {coverage['beam']} and " if coverage["beam"] else ""
    sample = f"A sample of {coverage['posts']:,} {scores.split} posts, {beam}rated blind by {len(raters)} "
    scored = [run.system for run in runs if board.runs[run]]
    sample = " ".join([f"{sample}rater{'s' * (len(raters) != 1)}.", *_cautions(coverage, scored, raters, scores)])

    columns = [column_of(*each) for each in board.metrics.items()]
    columns += [Column("rated", "Responses rated"), Column("raters", "Raters per response")]
    caption = f"{sample} {_METHOD.format(level=scores.level)} Marks are against {scores.baseline}. {scores.marks}"
    table = Table("human", HUMAN, "System", columns, rows, caption, board.legend)
    differences = difference_table("human_differences", f"{HUMAN}: differences", board, scores)
    return Human(sample, table, differences and replace(differences, caption=caption))


def _cautions(coverage: Mapping[str, Any], scored: list[str], raters: set[str], scores: Scores) -> Iterator[str]:
    if len(scored) < len(coverage["systems"]):
        yield (
            f"A system with under {100 * coverage['min_coverage']:g}% of its responses rated has no score, "
            "since those that are rated need not be typical."
        )
    if scored and scores.baseline not in scored:
        yield "The baseline has no score, so nothing is tested."
    counts = [coverage["systems"][system]["raters"] for system in scored]
    shares = [[each.get(rater, 0) / sum(each.values()) for each in counts] for rater in raters]
    if scored and any(max(share) - min(share) > UNEVEN for share in shares):
        yield "The systems were not rated by the same mix of raters, so a strict one weighs more on some."
