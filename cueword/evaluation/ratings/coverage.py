"""Gives each system the ratings of the responses that it now makes to the sampled posts."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from cueword.core.settings import load
from cueword.core.tables import read_table
from cueword.evaluation.ratings.keys import ANY_CONTEXT, context_code
from cueword.evaluation.ratings.settings import RatingSettings
from cueword.evaluation.runs import Evaluation, Run, nearest

Row = dict[str, Any]  # of the table of ratings


@dataclass(frozen=True)
class Rated:
    ratings: dict[Run, list[list[Row]]] = field(default_factory=dict)  # by test post, for the runs with a score
    coverage: dict[str, Any] | None = None  # what the scores rest on; it holds no text


def rate(evaluation: Evaluation) -> Rated:
    """A system with too few of its responses rated gets no score.

    After retraining, those that have ratings are the ones that did not change or that other systems also gave: mostly
    safe responses, and no fair sample.
    """
    given: dict[tuple[str, str, str], dict[str, Row]] = {}
    for row in read_table(evaluation.data / "rated/ratings.parquet").to_pylist():
        given.setdefault((row["context"], row["post"], row["response"]), {})[row["rater"]] = row
    if not given:
        return Rated()
    settings, test = load("ratings", RatingSettings), evaluation.test
    beam = settings.rated_beam(evaluation.beams) if evaluation.beams else None
    sample, ratings, systems = settings.sample(test), {}, {}
    for run in (nearest(evaluation.outputs, system, beam) for system in evaluation.measures):
        found: list[list[Row]] = [[] for _ in test.posts]
        for place in sample:
            pair, context = (test.posts[place], evaluation.outputs[run]["response"][place]), test.contexts[place]
            by_rater = given.get((ANY_CONTEXT, *pair), {}) | given.get((context_code(context), *pair), {})
            found[place] = list(by_rater.values())
        raters, rated = Counter(row["rater"] for rows in found for row in rows), sum(map(bool, found))
        systems[run.system] = {"rated": rated, "raters": dict(sorted(raters.items()))}
        if rated / len(sample) >= settings.min_coverage:
            ratings[run] = found
    coverage = {"beam": beam, "posts": len(sample), "min_coverage": settings.min_coverage, "systems": systems}
    return Rated(ratings, coverage)
