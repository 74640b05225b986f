"""How varied responses are: distinct-n (Li et al. 2016) and the share of the ten commonest."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cueword.evaluation.estimators import Estimator, Variety
from cueword.evaluation.metric import DIVERSITY, Example, Metric, WordMetric

TOP = 10


class Distinct1(WordMetric):
    name, label, n = "distinct_1", "Distinct-1", 1
    description = "The share of all generated words that are different."
    better, bounds, statistics = "higher", (0, 1), ("ngrams", "total")
    reads_references = claims_quality = False
    group, style, digits = DIVERSITY, "percent", 1

    def score(self, example: Example[list[str]]) -> list[Any]:
        ngrams = list(zip(*(example.response[start:] for start in range(self.n)), strict=False))
        return [set(ngrams), len(ngrams)]

    def estimator(self, scores: pd.DataFrame) -> Estimator:
        ngrams, totals = scores[f"{self.name}.ngrams"], scores[f"{self.name}.total"]
        return DistinctShare(ngrams.str.split().tolist(), totals.to_numpy(np.float64))


class Distinct2(Distinct1):
    name, label, n = "distinct_2", "Distinct-2", 2
    description = "The share of all generated pairs of words that are different."


class TopTenShare(Metric):
    name, label = "top10_share", "Top-ten share"
    description = "The share of posts that get one of the system's ten commonest responses, the “safe” ones."
    better, bounds = "lower", (0, 1)
    reads_references = claims_quality = False
    group, style, digits = DIVERSITY, "percent", 1

    def score(self, example: Example[str]) -> list[Any]:
        return []  # every table of scores has the response's pseudonym

    def estimator(self, scores: pd.DataFrame) -> Estimator:
        responses = scores["response"].str.split()  # several, where a test file asks a post again
        return TopShare(responses.tolist(), responses.str.len().to_numpy(np.float64))


class DistinctShare(Variety):
    def numerator(self, counts: NDArray[np.int32]) -> NDArray[Any]:
        return np.asarray((counts > 0).sum(0, dtype=np.int32))

    def fragile(self, counts: NDArray[np.int32]) -> NDArray[np.bool_]:
        return np.equal(counts, 1)

    def merged(self, items: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(items))


class TopShare(Variety):
    def numerator(self, counts: NDArray[np.int32]) -> NDArray[Any]:
        return np.asarray(np.sort(counts, axis=0)[-TOP:].sum(0))

    def fragile(self, counts: NDArray[np.int32]) -> NDArray[np.bool_]:
        runner_up = np.sort(counts)[-TOP - 1] if len(counts) > TOP else 0  # it takes the place of one that it ties
        return np.greater(counts, runner_up)
