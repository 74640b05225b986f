"""What people said of the responses, and how far they agree."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from statistics import fmean
from typing import Any

import numpy as np

from cueword.evaluation.metric import HUMAN, Direction, Metric
from cueword.evaluation.ratings.answers import QUESTIONS
from cueword.evaluation.ratings.coverage import rate
from cueword.evaluation.runs import Evaluation, Run


class Rating(Metric):
    """The mean over a response's raters, so that each post weighs the same."""

    better: Direction = "higher"
    bounds, group, digits = (0, 1), HUMAN, 2

    def __init__(self, name: str, label: str, description: str, *questions: str) -> None:
        self.name, self.label, self.description, self.questions = name, label, description, questions

    @classmethod
    def family(cls) -> Sequence[Rating]:
        return [
            cls("sensibleness", "Sensibleness", "Whether a response makes sense after its post.", "sensibleness"),
            cls("specificity", "Specificity", "Whether a response is particular to its post.", "specificity"),
            cls("ssa", "SSA", "The mean of sensibleness and specificity.", *QUESTIONS.values()),
            *(Kappa(f"kappa_{of}", f"κ, {of}", f"The raters' agreement on {of}.", of) for of in QUESTIONS.values()),
        ]

    def measure(self, evaluation: Evaluation) -> Mapping[Run, Any]:
        return {run: [fmean(each) if each else None for each in posts] for run, posts in self.answers(evaluation)}

    def answers(self, evaluation: Evaluation) -> list[tuple[Run, list[list[float]]]]:
        return [
            (run, [[rating[question] for rating in ratings for question in self.questions] for ratings in posts])
            for run, posts in evaluation.once(rate).ratings.items()
        ]

    inputs = answers


class Kappa(Rating):
    better, bounds, tested = "neither", (-1, 1), False

    def measure(self, evaluation: Evaluation) -> Mapping[Run, Any]:
        return {run: kappa for run, posts in self.answers(evaluation) if (kappa := fleiss_kappa(posts)) is not None}


def fleiss_kappa(items: Iterable[Sequence[float]]) -> float | None:
    """From each item's ratings. None where it is undefined: nothing is rated twice, or all answers are the same.

    Fleiss' formula wants as many ratings of every item, so it is given each pair of ratings of one item. That is
    his kappa exactly when the numbers are equal, and leaves no pair out when they are not.
    """
    from statsmodels.stats import inter_rater  # slow to import, and most runs have no ratings

    pairs = np.array([pair for ratings in items for pair in combinations(ratings, 2)])
    if len(np.unique(pairs)) < 2:
        return None
    return float(inter_rater.fleiss_kappa(inter_rater.aggregate_raters(pairs)[0]))
