"""How well each metric agrees with people, response by response. The result holds numbers and names, and no text."""

from collections.abc import Mapping
from statistics import fmean
from typing import Any

import numpy as np

from cueword.evaluation.estimators import Array, Mean
from cueword.evaluation.metric import HUMAN, Metric
from cueword.evaluation.ratings.correlation import correlations
from cueword.evaluation.ratings.imported import on_one_scale
from cueword.evaluation.ratings.matching import Matched, Said
from cueword.evaluation.runs import Evaluation
from cueword.evaluation.scores import ScoreStore, rounded
from cueword.evaluation.significance import Result, SignificanceSettings

FORMAT_VERSION = 1


def agreement(
    rated: Matched, metrics: Mapping[str, Metric], store: ScoreStore, settings: SignificanceSettings
) -> Result:
    """As in agreement.json. A response that several systems gave counts once."""
    evaluation, questions = store.controls.evaluation, {}
    automatic = {name: metric for name, metric in metrics.items() if metric.group != HUMAN and rated.ratings}
    scores = {name: _by_response(evaluation, store.each(metric)) for name, metric in automatic.items()}
    test = evaluation.test  # a dialogue is known by its first turn
    dialogues = {key: (*turns, post)[0] for key, turns, post in zip(test.ids, test.contexts, test.posts, strict=True)}
    for question, given in _with_mean(rated.ratings).items():
        people = {said: round(fmean(values), 10) for said, values in given.items()}  # so that equal means tie
        found = {name: _correlate(own, people, dialogues, settings) for name, own in scores.items() if own}
        ratings = [value for values in given.values() for value in values]
        questions[question] = {
            "responses": len(people),
            "posts": len({post for post, _ in people}),
            "dialogues": len({dialogues[post] for post, _ in people}),
            "ratings": len(ratings),
            "range": [rounded(min(ratings)), rounded(max(ratings))],
            "metrics": found,
            "systems": _by_system(evaluation, people, dialogues, settings),
        }
    return {
        "format_version": FORMAT_VERSION,
        "alpha": settings.alpha,
        "questions": questions,
        "unmatched": rated.faults,
    }


def _with_mean(ratings: dict[str, dict[Said, list[float]]]) -> dict[str, dict[Said, list[float]]]:
    """Several questions on one scale get their mean first, over the responses that have them all."""
    tops = [max(abs(value) for values in given.values() for value in values) for given in ratings.values()]
    if len(tops) < 2 or "mean" in ratings or not on_one_scale(tops):
        return ratings
    whole = [said for said in next(iter(ratings.values())) if all(said in given for given in ratings.values())]
    mean = {said: [fmean(given[said]) for given in ratings.values()] for said in whole}
    return {"mean": mean} | ratings if mean else ratings


def _by_response(evaluation: Evaluation, scores: Mapping[Any, Array]) -> dict[Said, float]:
    return {
        (post, text): value
        for run, texts in reversed(evaluation.responses.items())
        if run in scores
        for post, text, value in zip(evaluation.test.ids, texts, scores[run].tolist(), strict=True)
        if not np.isnan(value)
    }


def _correlate(
    scores: Mapping[Said, float],
    people: Mapping[Said, float],
    dialogues: Mapping[str, str],
    settings: SignificanceSettings,
) -> Result:
    shared = sorted(scores.keys() & people.keys())
    first, second = (np.array([side[said] for said in shared], float) for side in (scores, people))
    found = correlations(first, second, [dialogues[post] for post, _ in shared], settings.alpha, settings.seed)
    return {"responses": len(shared)} | {kind: _interval(*numbers) for kind, numbers in found.items()}


def _by_system(
    evaluation: Evaluation, people: Mapping[Said, float], dialogues: Mapping[str, str], settings: SignificanceSettings
) -> Result:
    """Each system's mean rating over posts, from the run of it that has the most rated."""
    found: Result = {}
    for run, texts in evaluation.responses.items():
        by_post: dict[str, list[float]] = {}
        for said in dict.fromkeys(zip(evaluation.test.ids, texts, strict=True)):
            if said in people:
                by_post.setdefault(said[0], []).append(people[said])
        if len(by_post) > found.get(run.system, {}).get("posts", 0):
            mean = Mean(np.array(list(map(fmean, by_post.values())))).by_dialogue(map(dialogues.get, by_post))
            interval = mean.interval(settings.draws(len(by_post)), settings.alpha)
            found[run.system] = {"posts": len(by_post)} | _interval(mean.value, *interval)
    return found


def _interval(value: float, low: float, high: float) -> dict[str, float]:
    return {"value": rounded(value), "low": rounded(low), "high": rounded(high)}
