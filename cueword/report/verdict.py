"""What the tests and the controls allow one to say, in plain words. No sentence here holds text of the corpus.

The opening sentences put `backticks` around a system's name, which may be a word such as best.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from cueword.evaluation.origins import DOUBTS
from cueword.report.controls import why_unchecked
from cueword.report.ranking import Ranking
from cueword.report.results import Scores
from cueword.report.scoreboard import Cell, Scoreboard, shown


@dataclass(frozen=True)
class Verdict:
    answer: str
    distance: str  # of the leader from a person and from the controls
    established: list[str]
    unsettled: list[str]
    findings: dict[str, list[str]]  # for each system that differs from the baseline, how, on every headline metric
    cautions: list[str]


def judge(headline: Scoreboard, ranking: Ranking, scores: Scores) -> Verdict:
    lead = ranking.name if ranking.decides else None
    findings = {system: found for system in scores.systems if (found := _findings(headline, scores, system, lead))}
    cells = [*headline.cells(), *ranking.behind.values()]
    doubts = dict.fromkeys(cell.doubt for cell in cells if cell.doubt)
    cautions = [f"Some differences are not established, because {DOUBTS[doubt]}." for doubt in doubts]
    cautions += _standings(headline, scores)
    claims: list[tuple[bool, str]] = []
    if scores.too_small:
        limit = f"Below {scores.settings.min_posts:,} posts (report.min_posts), no system is called better or worse."
        findings, cautions = {}, [limit, *cautions]
    elif lead:
        claims = [*_against_baseline(ranking, scores), *_against_leader(ranking, scores)]
    established, unsettled = ([claim for holds, claim in claims if holds == side] for side in (True, False))
    distance = " ".join([_distance(ranking, scores), *_limits(ranking, scores)]) if lead else ""
    return Verdict(_answer(ranking, scores), distance, established, unsettled, findings, cautions)


def _answer(ranking: Ranking, scores: Scores) -> str:
    label, (leader, *rest) = ranking.metric.label, ranking.systems
    best, control = ranking.systems[leader].merit, _best_non_answer(ranking, scores)
    if ranking.decides and not scores.too_small and control and ranking.controls[control].merit >= best:
        return f"No system scores better than the non-answer `{control}` on {label}."
    if len(scores.systems) == 1:
        return f"There is one system, and {'only the controls' if ranking.controls else 'nothing'} to compare it with."
    if scores.too_small:
        posts = scores.significance["posts"]
        return f"With {posts:,} post{'s' * (posts > 1)}, the {scores.split} set is too small to rank systems."
    if not ranking.decides:
        lack = "has a better direction" if ranking.metric.better == "neither" else "puts a person above the controls"
        return f"The systems cannot be ranked: no headline metric {lack}."
    if not rest:
        return f"The systems cannot be ranked: only `{leader}` has a score on {label}."
    if tied := [system for system in rest if ranking.systems[system].merit == best]:
        return f"{_listed([leader, *tied])} tie for the best {label}."
    if close := [system for system in rest if _outcome(ranking, system) != "worse"]:
        if all(system in ranking.behind and ranking.behind[system].doubt == "one seed" for system in close):
            return f"`{leader}` leads on {label}, but one training seed cannot establish that."
        return (
            f"`{leader}` leads on {label}, but is not shown to be better than {_listed(close, 'or', 'other systems')}."
        )
    field = "system" if len(ranking.systems) == len(scores.systems) else "of the systems that have a score"
    return f"`{leader}` is the best {field} on {label}."


def _distance(ranking: Ranking, scores: Scores) -> str:
    best = ranking.systems[ranking.leader]
    rivals = {"a person's reply": ranking.controls[scores.person]} if scores.person in ranking.controls else {}
    if control := _best_non_answer(ranking, scores):
        rivals[f"the best non-answer, `{control}`"] = ranking.controls[control]

    def gap(other: Cell) -> str:
        size = best.value - other.value
        return f"{shown(best.metric, abs(size))} {'above' if size > 0 else 'below'}" if size else "level with"

    leaders = [system for system, cell in ranking.systems.items() if cell.value == best.value]
    who = f"{_listed(leaders)}{', perhaps by luck' * (scores.too_small and len(scores.systems) > 1)}"
    end = "highest" if best.metric.better == "higher" else "lowest"
    label, value = best.metric.label, best.show("value")
    at = _at_beam(ranking, scores) if ranking.beams[ranking.leader] else ""
    sentence = f"The {end} {label} of a system{at} is {value} ({who})"
    if len(scores.systems) == 1:
        sentence = f"The {label} of {who}{at} is {value}"
    gaps = " and ".join(f"{gap(cell)} {name} ({cell.show('value')})" for name, cell in rivals.items())
    return f"{sentence}: {gaps}." if gaps else f"{sentence}."


def _limits(ranking: Ranking, scores: Scores) -> Iterator[str]:
    """What the answer must not be taken to say."""
    person = ranking.controls.get(scores.person)
    if person and ranking.systems[ranking.leader].merit > person.merit:
        yield "To outscore a person shows what the metric rewards, not that the replies are better: read them."
    for question in [*(scores.agreement or {}).get("questions", {}).values()][:1]:
        found = question["metrics"].get(ranking.name, {}).get("spearman")
        if found and (found["low"] <= 0 if ranking.metric.better == "higher" else found["high"] >= 0):
            yield f"{ranking.metric.label} is not shown to agree with people's ratings of these responses."
    if unscored := [system for system in scores.systems if system not in ranking.systems]:
        yield f"{_listed(unscored)} {'has' if len(unscored) == 1 else 'have'} no such score."


def _against_baseline(ranking: Ranking, scores: Scores) -> Iterator[tuple[bool, str]]:
    """Claims, each with whether it is established."""
    outcomes = {system: cell.outcome for system, cell in ranking.systems.items() if system != scores.baseline}
    baseline = f"the baseline (`{scores.baseline}`){_at_beam(ranking, scores)}"
    for outcome in ("better", "worse", None):
        if names := [system for system, own in outcomes.items() if own == outcome]:
            subject, one = _listed(names, most=6), len(names) == 1
            if outcome:
                yield True, f"{subject} {'is' if one else 'are'} {outcome} than {baseline}."
            else:
                yield False, f"Whether {subject} differ{'s' * one} from {baseline}."


def _against_leader(ranking: Ranking, scores: Scores) -> Iterator[tuple[bool, str]]:
    leader, *rest = ranking.systems
    if {*rest} - {scores.baseline} and leader != scores.baseline:  # else the baseline's tests have said it
        close = [system for system in rest if _outcome(ranking, system) != "worse"]
        rivals = _listed(close, "or", "other systems") if close else "every other system"
        rivals += " that has a score" * (not close and len(ranking.systems) < len(scores.systems))
        yield not close, f"{'Whether ' * bool(close)}`{leader}` is better than {rivals}."
    if non_answers := [name for name in ranking.controls if name != scores.person and name in ranking.behind]:
        above, close = ([name for name in non_answers if _outcome(ranking, name) == side] for side in ("better", None))
        if above:
            yield True, f"`{leader}` is worse than a non-answer: {_listed(above)}."
        elif close:
            yield False, f"Whether `{leader}` is better than every non-answer: see {_listed(close)}."
        else:
            yield True, f"`{leader}` is better than every non-answer."
    if scores.person in ranking.behind:
        if outcome := _outcome(ranking, scores.person):
            yield True, f"`{leader}` scores {'worse' if outcome == 'better' else 'better'} than a person's reply."
        else:
            yield False, f"Whether `{leader}` differs from a person's reply."


def _at_beam(ranking: Ranking, scores: Scores) -> str:
    """Where a table may mark the same system otherwise at another beam."""
    return f" at beam {ranking.beam}" if ranking.beam and scores.beams[1:] else ""


def _outcome(ranking: Ranking, rival: str) -> str | None:
    return ranking.behind[rival].outcome if rival in ranking.behind else None


def _best_non_answer(ranking: Ranking, scores: Scores) -> str | None:
    names = (name for name in ranking.controls if name != scores.person)
    return max(names, key=lambda name: ranking.controls[name].merit, default=None)


def _listed(names: Sequence[str], last: str = "and", noun: str = "systems", most: int = 4) -> str:
    if len(names) > most:
        return f"{len(names)} {noun}"
    names = [f"`{name}`" for name in names]
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if names[1:] else names[0]


def _findings(headline: Scoreboard, scores: Scores, system: str, lead: str | None) -> list[str]:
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


def _differences(headline: Scoreboard, system: str, metrics: Iterable[str], outcome: str = "") -> Iterable[str]:
    """Those with that outcome, or else those that the seeds leave in doubt."""
    for name in metrics:
        cells = headline.of(system, name).items()
        found = [(beam, cell) for beam, cell in cells if (cell.outcome == outcome if outcome else cell.doubt)]
        if sizes := ", ".join(cell.show("delta") + (f" at beam {beam}" if beam else "") for beam, cell in found):
            yield f"{headline.metrics[name].label} ({sizes})"


def _standings(headline: Scoreboard, scores: Scores) -> list[str]:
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
