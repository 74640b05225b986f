"""What the tests of significance allow one to say, in plain words. No sentence here holds a user's text."""

from dataclasses import dataclass
from statistics import median

from cueword.report.scoreboard import Outcome, Table, shown

SEEDS = "No test here sees the noise between training seeds: another seed may change the order."


@dataclass(frozen=True)
class Verdict:
    conclusions: list[str]  # the one that matters most comes first
    findings: dict[str, list[str]]  # for each system that differs from the baseline, how
    cautions: list[str]


def judge(headline: Table, posts: int, split: str, min_posts: int) -> Verdict:
    systems = list(dict.fromkeys(system for rows in headline.rows.values() for system in rows))
    findings = {system: found for system in systems if (found := _findings(headline, system))}
    rivals = len(systems) - 1
    if not rivals:
        return Verdict(["There is one system, so there is nothing to compare."], {}, [])

    if not findings:
        conclusion = "No system differs significantly from the baseline on the headline metrics."
    else:
        subject = "The other system" if rivals == 1 else f"{len(findings)} of the {rivals} other systems"
        verb = "differs" if len(findings) == 1 else "differ"
        conclusion = f"{subject} {verb} significantly from the baseline on a headline metric."
    cautions = [*_resolution(headline), SEEDS]
    if posts >= min_posts:
        return Verdict([conclusion], findings, cautions)
    too_small = f"With {posts:,} posts, the {split} set is too small to rank systems."
    return Verdict([too_small, conclusion], findings, [f"Hold out {min_posts:,} posts or more.", *cautions])


def _findings(headline: Table, system: str) -> list[str]:
    outcomes: tuple[Outcome, ...] = ("better", "worse")
    listed = {outcome: _differences(headline, system, outcome) for outcome in outcomes}
    return [f"{outcome.capitalize()} on {'; '.join(found)}." for outcome, found in listed.items() if found]


def _differences(headline: Table, system: str, outcome: Outcome) -> list[str]:
    sizes: dict[str, list[str]] = {metric: [] for metric in headline.metrics}
    for beam, rows in headline.rows.items():
        for cell in rows.get(system, ()):
            if cell and cell.outcome == outcome:
                sizes[cell.name].append(cell.show("delta") + (f" at beam {beam}" if beam else ""))
    return [f"{headline.metrics[metric].label} ({', '.join(found)})" for metric, found in sizes.items() if found]


def _resolution(headline: Table) -> list[str]:
    name, metric = next(iter(headline.metrics.items()))
    tested = [cell.score for cell in headline.cells(name) if "delta" in cell.score]
    if not tested:
        return []
    margin = shown(metric, median((score["delta_high"] - score["delta_low"]) / 2 for score in tested))
    return [
        f"A difference in {metric.label} is typically known to within ±{margin}; "
        "one that is not significant may still be real."
    ]
