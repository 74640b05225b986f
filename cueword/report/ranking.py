"""The systems in order on the one metric that leads the report, each at its widest beam."""

from dataclasses import dataclass, replace

from cueword.evaluation.metric import HUMAN
from cueword.evaluation.reports import Description
from cueword.report.controls import control_lines
from cueword.report.results import Scores
from cueword.report.scoreboard import Cell, Scoreboard, column_of, legend_of, scale
from cueword.report.table import Column, Entry, Row, Table


@dataclass(frozen=True)
class Ranking:
    name: str
    metric: Description
    decides: bool  # if not, no headline metric may rank systems, and they are in no order
    systems: dict[str, Cell]  # the best first
    beams: dict[str, int | None]  # the widest at which each has the metric; people may have rated a narrower one
    controls: dict[str, Cell]
    behind: dict[str, Cell]  # each of the others less the leader, where that was tested

    @property
    def leader(self) -> str:
        return next(iter(self.systems))

    @property
    def beam(self) -> int | None:
        return max(filter(None, self.beams.values()), default=None)


def rank(headline: Scoreboard, scores: Scores) -> Ranking:
    """By the first metric of a response's quality that may decide. Variety does not stand in for one that failed."""
    directed = {name: metric for name, metric in headline.metrics.items() if metric.better != "neither"}
    of_quality = [name for name, metric in directed.items() if metric.standing != "exempt" or metric.group == HUMAN]
    lead = next((name for name in of_quality or directed if name not in headline.aside), None)
    name = lead or next(iter(headline.metrics))
    beams = {system: [*own][-1] for system in scores.systems if (own := headline.of(system, name))}
    systems = {system: headline.of(system, name)[beam] for system, beam in beams.items()}
    if lead:
        systems = dict(sorted(systems.items(), key=lambda each: -each[1].merit))
    behind = _behind(systems, scores) if lead else {}
    return Ranking(name, headline.metrics[name], bool(lead), systems, beams, headline.controls_on(name), behind)


def _behind(systems: dict[str, Cell], scores: Scores) -> dict[str, Cell]:
    """A pair with the baseline has been tested already, and must not get two verdicts."""
    leader, first = next(iter(systems.items()))
    lead = scores.significance.get("leads", {}).get(first.name, {})
    tests = lead["rivals"] if lead.get("leader") == leader else {}
    behind = {rival: replace(first, score=test) for rival, test in tests.items()}
    if leader == scores.baseline:
        return behind | {system: cell for system, cell in systems.items() if "delta" in cell.score}
    return behind | ({scores.baseline: first.mirrored()} if "delta" in first.score else {})


def ranking_table(ranking: Ranking, scores: Scores) -> Table:
    metric, person, lines = ranking.metric, ranking.controls.get(scores.person), control_lines(scores)
    columns = [column_of(ranking.name, metric, scale(metric) * person.value if person else None)]
    others = {"baseline": (scores.baseline, ranking.systems)}
    if ranking.leader == scores.baseline:
        others["baseline"] = scores.baseline, ranking.systems | ranking.behind
    else:
        others["leader"] = ranking.leader, ranking.behind
    others = {key: each for key, each in others.items() if any("delta" in cell.score for cell in each[1].values())}
    columns += [Column(f"against_{key}", f"Against {name}", f"the {key}") for key, (name, _) in others.items()]

    rows, every = [], [*ranking.systems.items(), *ranking.controls.items()]
    for name, cell in sorted(every, key=lambda each: -each[1].merit) if ranking.decides else every:
        entries = [cell.as_bar()]
        entries += [cells[name].as_difference() if name in cells else Entry() for _, cells in others.values()]
        line = lines.get(name) or scores.about.systems.get(name, "")
        rows.append(Row(name, entries, ranking.beams.get(name), name in lines, line))
    beamless = ", ".join(system for system, beam in ranking.beams.items() if not beam)
    widest = f"At beam {ranking.beam}{beamless and f', except for {beamless}'}." if ranking.beam else ""
    picked = "Against the leader, p also allows for its being picked by its score." * ("leader" in others)
    caption = " ".join(filter(None, [widest, scores.intervals([metric]), scores.marks * bool(others), picked]))
    title = f"Systems and controls by {metric.label}" if ranking.controls else f"Systems by {metric.label}"
    return Table("ranking", title, "System", columns, rows, caption, legend_of([metric]))
