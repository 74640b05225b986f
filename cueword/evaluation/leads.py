"""Whether the system that scores highest is really ahead of each other system, and of each control."""

from collections.abc import Container, Mapping
from math import comb

from cueword.evaluation.estimators import Estimator
from cueword.evaluation.origins import Origin
from cueword.evaluation.reports import Description
from cueword.evaluation.runs import Run, nearest, systems_of
from cueword.evaluation.scores import rounded
from cueword.evaluation.significance import Result, SignificanceSettings, seeded_test


def find_leads(
    runs: Mapping[Run, Mapping[str, Estimator]],
    origins: Mapping[Run, Origin],
    metrics: Mapping[str, Description],
    tests: Result,
    settings: SignificanceSettings,
) -> dict[str, Result]:
    """For each metric, the leader, and each rival's score less the leader's.

    Every system stands at its widest beam, since to take its best would be to tune it on the test set.
    """
    draws, leads = settings.draws(tests["posts"]), dict[str, Result]()
    for name, metric in metrics.items():
        scored = [run for run in runs if name in runs[run]]
        beams = {system: nearest(scored, system, None).beam for system in systems_of(scored)}
        seeds: dict[str, dict[Origin, Estimator]] = {system: {} for system in beams}
        for run in (run for run in scored if run.beam == beams[run.system]):
            seeds[run.system][origins.get(run, Origin())] = runs[run][name]
        values = {each: tests["scores"][each][beams[each]][name]["value"] for each in seeds if each in tests["scores"]}
        if values:
            leader = (max if metric.better == "higher" else min)(values, key=values.__getitem__)
            ahead, signature = seeds.pop(leader), metric.signature_of(leader)
            rivals = {
                rival: test
                for rival, own in seeds.items()
                if metric.signature_of(rival) == signature and (test := seeded_test(ahead, own, draws, settings.alpha))
            }
            correct_for_choice(rivals, values)
            leads[name] = {"leader": leader, "rivals": rivals}
    return leads


def correct_for_choice(rivals: Mapping[str, Result], systems: Container[str]) -> None:
    """Holm's steps, for a leader that was picked by its score.

    Any system that is still in the running might have led, so each step also counts the pairs among those.
    """
    running, highest = sorted(rivals, key=lambda rival: rivals[rival]["p"]), 0.0
    for step, rival in enumerate(running):
        family = len(running) - step + comb(sum(each in systems for each in running[step:]), 2)
        highest = max(highest, min(family * rivals[rival]["p"], 1.0))
        rivals[rival]["p_adjusted"] = rounded(highest)
