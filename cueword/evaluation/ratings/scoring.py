"""Gives each system the ratings of the responses that it now makes to the sampled posts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import pyarrow as pa

from cueword.evaluation.ratings.agreement import fleiss_kappa
from cueword.evaluation.ratings.answers import QUESTIONS
from cueword.evaluation.ratings.settings import RatingSettings
from cueword.evaluation.runs import Run

Rating = dict[str, Any]  # a row of the table of ratings


@dataclass(frozen=True)
class Rated:
    counts: dict[Run, pd.DataFrame] = field(default_factory=dict)  # a row per test post, for the runs with a score
    agreement: dict[Run, dict[str, float]] = field(default_factory=dict)
    coverage: dict[str, Any] | None = None  # what the scores rest on; it holds no text


def rate(
    ratings: pa.Table, posts: Sequence[str], said: Mapping[str, Sequence[str]], beam: int, settings: RatingSettings
) -> Rated:
    """`said` has each system's responses to `posts` at `beam`.

    A system with too few of its responses rated gets no score. After retraining, those that have ratings are the ones
    that did not change or that other systems also gave: mostly safe responses, and no fair sample.
    """
    if not len(ratings):
        return Rated()
    by_pair: dict[tuple[str, str], list[Rating]] = {}
    for rating in ratings.to_pylist():
        by_pair.setdefault((rating["post"], rating["response"]), []).append(rating)
    sample = set(settings.sample(posts))
    counts, agreement, systems = {}, {}, {}
    for system, responses in said.items():
        pairs = enumerate(zip(posts, responses, strict=True))
        found = [by_pair.get(pair, []) if place in sample else [] for place, pair in pairs]
        raters = Counter(rating["rater"] for each in found for rating in each)
        rated = sum(map(bool, found))
        systems[system] = {"rated": rated, "raters": dict(sorted(raters.items()))}
        if rated / len(sample) >= settings.min_coverage:
            run = Run(system, f"beam{beam}")
            counts[run], agreement[run] = _counts(found), _agreement(found)
    coverage = {"beam": beam, "posts": len(sample), "min_coverage": settings.min_coverage, "systems": systems}
    return Rated(counts, agreement, coverage)


def _counts(found: Sequence[Sequence[Rating]]) -> pd.DataFrame:
    sums = {f"{name}_sum": [sum(rating[name] for rating in each) for each in found] for name in QUESTIONS.values()}
    return pd.DataFrame({"ratings": list(map(len, found)), **sums})


def _agreement(found: Sequence[Sequence[Rating]]) -> dict[str, float]:
    kappas = {name: fleiss_kappa([rating[name] for rating in each] for each in found) for name in QUESTIONS.values()}
    return {f"kappa_{name}": kappa for name, kappa in kappas.items() if kappa is not None}
