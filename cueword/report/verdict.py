"""What the tests and the controls allow one to say, in plain words. No sentence here holds text of the corpus."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import median

from cueword.evaluation.origins import DOUBTS
from cueword.report.controls import why_unchecked
from cueword.report.results import Scores
from cueword.report.scoreboard import Cell, Table, shown


@dataclass(frozen=True)
class Verdict:
    conclusions: list[str]  # the one that matters most comes first
    findings: dict[str, list[str]]  # for each system that differs from the baseline, how
    cautions: list[str]


def judge(headline: Table, scores: Scores) -> Verdict:
    """It is led by the first metric of a response's quality that may decide. Variety alone ranks nothing."""
    of_quality = [name for name, metric in headline.metrics.items() if metric.standing != "exempt"]
    lead = next((name for name in of_quality or headline.metrics if name not in headline.aside), None)
    findings = {system: found for system in scores.systems if (found := _findings(headline, system, lead))}
    cautions = [*_doubts(headline), *_standings(headline, scores)]
    if len(scores.systems) == 1:
        conclusion = "There is one system, so there is nothing to compare."
    elif scores.too_small:
        posts, enough = scores.significance["posts"], scores.settings.min_posts
        conclusion = f"With {posts:,} post{'s' * (posts > 1)}, the {scores.split} set is too small to rank systems."
        findings, cautions = {}, [f"Below {enough:,} posts, no system is called better or worse.", *cautions]
    elif lead is None:
        conclusion = "The systems cannot be ranked: no headline metric puts a person's reply above the controls."
    else:
        conclusion, cautions = _conclusion(headline, scores, lead), [*cautions, *_resolution(headline, lead)]
    return Verdict([conclusion, *([_distance(headline, scores, lead)] if lead else [])], findings, cautions)


def _conclusion(headline: Table, scores: Scores, lead: str) -> str:
    outcomes = {system: {cell.outcome for cell in headline.of(system, lead).values()} for system in scores.systems}
    better, worse = ([name for name, found in outcomes.items() if side in found] for side in ("better", "worse"))
    against = f"the baseline on {headline.metrics[lead].label}"
    if not (better or worse):
        unsettled = any(cell.doubt for cell in headline.cells(lead))
        return f"No system {'is shown to differ' if unsettled else 'differs significantly'} from {against}."

    def are(systems: list[str]) -> str:
        return f"{systems[0]} is" if len(systems) == 1 else f"{len(systems)} systems are"

    if better and worse:
        return f"{are(better)} better than {against}, and {are(worse)} worse."
    return f"{are(better or worse)} {'better' if better else 'worse'} than {against}."


def _distance(headline: Table, scores: Scores, lead: str) -> str:
    """Where the systems stand between the controls and the person."""
    metric, column = headline.metrics[lead], list(headline.metrics).index(lead)
    sign = 1 if metric.better == "higher" else -1
    runs = [(cell, system, beam) for system in scores.systems for beam, cell in headline.of(system, lead).items()]
    runs.sort(key=lambda run: -sign * run[0].value)
    best, system, beam = runs[0]
    controls = {name: cell for name, cells in headline.controls.items() if (cell := cells[column])}
    person = controls.pop(scores.person, None)
    rivals = {"a person's reply": person} if person else {}
    if controls:
        name = max(controls, key=lambda name: sign * controls[name].value)
        rivals[f"the best non-answer, {name}"] = controls[name]

    def gap(other: Cell) -> str:
        lead = best.value - other.value
        return f"{shown(metric, abs(lead))} {'above' if lead > 0 else 'below'}" if lead else "level with"

    # Too few posts name no leader, since that would be read as a win.
    who = "" if scores.too_small and len(scores.systems) > 1 else f" ({system}{f' at beam {beam}' if beam else ''})"
    sentence = f"The {'highest' if sign > 0 else 'lowest'} {metric.label} of a system is {best.show('value')}{who}"
    gaps = " and ".join(f"{gap(cell)} {name} ({cell.show('value')})" for name, cell in rivals.items())
    return f"{sentence}: {gaps}." if gaps else f"{sentence}."


def _findings(headline: Table, system: str, lead: str | None) -> list[str]:
    findings = []
    for outcome in ("better", "worse"):
        if found := "; ".join(_differences(headline, system, headline.metrics, outcome)):
            findings.append(f"{outcome.capitalize()} on {found}.")
    return findings + [f"Not established: {each}." for each in _differences(headline, system, [lead] if lead else [])]


def _differences(headline: Table, system: str, metrics: Iterable[str], outcome: str | None = None) -> Iterable[str]:
    """Those with that outcome, or else those that the seeds leave in doubt."""
    for name in metrics:
        cells = headline.of(system, name).items()
        found = [(beam, cell) for beam, cell in cells if (cell.outcome == outcome if outcome else cell.doubt)]
        if sizes := ", ".join(cell.show("delta") + (f" at beam {beam}" if beam else "") for beam, cell in found):
            yield f"{headline.metrics[name].label} ({sizes})"


def _doubts(headline: Table) -> list[str]:
    doubts = dict.fromkeys(cell.doubt for cell in headline.cells() if cell.doubt)
    return [f"Some differences are not established, because {DOUBTS[doubt]}." for doubt in doubts]


def _standings(headline: Table, scores: Scores) -> list[str]:
    alike: dict[tuple[str, bool], list[str]] = {}
    for name, metric in headline.metrics.items():
        if metric.standing == "failed":
            reason = f"a person's reply is not put above the controls ({', '.join(metric.fails)})"
        elif metric.standing == "unchecked":
            reason = f"unchecked against the controls, as {why_unchecked(scores, name)}"
        else:
            continue
        alike.setdefault((reason, name in headline.aside), []).append(metric.label)
    return [
        f"No verdict rests on {' or '.join(labels)}: {reason}."
        if aside
        else f"Read {' and '.join(labels)} with care: {reason}."
        for (reason, aside), labels in alike.items()
    ]


def _resolution(headline: Table, lead: str) -> list[str]:
    metric = headline.metrics[lead]
    if not (tested := [cell.score for cell in headline.cells(lead) if "delta" in cell.score and not cell.doubt]):
        return []
    margin = shown(metric, median((score["delta_high"] - score["delta_low"]) / 2 for score in tested))
    return [
        f"A difference in {metric.label} is typically known to within ±{margin}; "
        "one that is not significant may still be real."
    ]
