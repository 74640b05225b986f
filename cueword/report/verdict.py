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
    directed = [name for name, metric in headline.metrics.items() if metric.better != "neither"]
    of_quality = [name for name in directed if headline.metrics[name].standing != "exempt"]
    lead = next((name for name in of_quality or directed if name not in headline.aside), None)
    findings = {system: found for system in scores.systems if (found := _findings(headline, scores, system, lead))}
    cautions = [*_doubts(headline), *_standings(headline, scores)]
    if len(scores.systems) == 1:
        conclusion = "There is one system, so there is nothing to compare."
    elif scores.too_small:
        posts, enough = scores.significance["posts"], scores.settings.min_posts
        conclusion = f"With {posts:,} post{'s' * (posts > 1)}, the {scores.split} set is too small to rank systems."
        limit = f"Below {enough:,} posts (report.min_posts), no system is called better or worse."
        findings, cautions = {}, [limit, *cautions]
    elif lead is None:
        lack = "puts a person's reply above the controls" if directed else "has a better direction"
        conclusion = f"The systems cannot be ranked: no headline metric {lack}."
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

    subject = are(better) if better else "No system is shown to be"
    return f"{subject} better than {against}{f', and {are(worse)} worse' if worse else ''}."


def _distance(headline: Table, scores: Scores, lead: str) -> str:
    """Where the systems stand between the controls and the person."""
    metric = headline.metrics[lead]
    runs = [(cell, system, beam) for system in scores.systems for beam, cell in headline.of(system, lead).items()]
    best, system, beam = max(runs, key=lambda run: run[0].merit)
    controls = headline.controls_on(lead)
    person = controls.pop(scores.person, None)
    rivals = {"a person's reply": person} if person else {}
    if controls:
        name = max(controls, key=lambda name: controls[name].merit)
        rivals[f"the best non-answer, {name}"] = controls[name]

    def gap(other: Cell) -> str:
        size = best.value - other.value
        return f"{shown(metric, abs(size))} {'above' if size > 0 else 'below'}" if size else "level with"

    # A name would be read as a win, which a tie is not, and which too few posts cannot show.
    tied = any(other != system and (scores.too_small or cell.value == best.value) for cell, other, _ in runs)
    who = "" if tied else f" ({system}{f' at beam {beam}' if beam else ''})"
    end = "highest" if metric.better == "higher" else "lowest"
    sentence = f"The {end} {metric.label} of a system is {best.show('value')}{who}"
    gaps = " and ".join(f"{gap(cell)} {name} ({cell.show('value')})" for name, cell in rivals.items())
    return f"{sentence}: {gaps}." if gaps else f"{sentence}."


def _findings(headline: Table, scores: Scores, system: str, lead: str | None) -> list[str]:
    findings = []
    for outcome in ("better", "worse", "different"):
        if found := "; ".join(_differences(headline, system, headline.metrics, outcome)):
            findings.append(f"{outcome.capitalize()} on {found}.")
    if not lead:
        return findings
    own, controls = headline.of(system, lead).values(), headline.controls_on(lead)
    controls.pop(scores.person, None)
    label = headline.metrics[lead].label
    gains = any(_differences(headline, system, headline.metrics, "better"))
    if gains and not any(cell.outcome or cell.doubt for cell in own):  # or variety alone would read as a win
        findings.append(f"Not shown to differ on {label}.")
    if any(cell.outcome == "better" for cell in own):  # to beat the baseline is not yet to be good
        best = max(cell.merit for cell in own)
        if unbeaten := [name for name, cell in controls.items() if cell.merit >= best]:
            findings.append(f"But on {label} it does not beat every non-answer ({', '.join(unbeaten)}).")
    return findings + [f"Not established: {each}." for each in _differences(headline, system, [lead])]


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
    cautions, names = [], scores.controls.get("names", {})
    unchecked: dict[tuple[str, bool], list[str]] = {}
    for name, metric in headline.metrics.items():
        if metric.standing == "failed":
            controls = " or ".join(names[kind] for kind in metric.fails)
            cautions.append(f"{metric.label} decides nothing: it does not put a person's reply above {controls}.")
        elif metric.standing == "unchecked":
            unchecked.setdefault((why_unchecked(scores, name), name in headline.aside), []).append(metric.label)
    for (reason, aside), labels in unchecked.items():
        subject, them = (f"{labels[0]} is", "it") if len(labels) == 1 else (f"{' and '.join(labels)} are", "them")
        advice = f"No verdict rests on {them}" if aside else f"Read {them} with care"
        cautions.append(f"{subject} unchecked against the controls, as {reason}. {advice}.")
    return cautions


def _resolution(headline: Table, lead: str) -> list[str]:
    metric = headline.metrics[lead]
    if not (tested := [cell.score for cell in headline.cells(lead) if cell.score.get("delta") and not cell.doubt]):
        return []
    margin = shown(metric, median((score["delta_high"] - score["delta_low"]) / 2 for score in tested))
    return [
        f"A difference in {metric.label} is typically known to within ±{margin}; "
        "one that is not significant may still be real."
    ]
