"""Corpus chrF (Popović 2015). As with BLEU, sacrebleu counts, and the formula here takes many resamples at once."""

import numpy as np
import pandas as pd
from sacrebleu import CHRF

from cueword.evaluation.estimators import Array
from cueword.evaluation.metric import DIVERSITY, Example, Metric

_SACREBLEU = CHRF()


class Chrf(Metric):
    name, label = "chrf", "chrF"
    description = "F-score of up to six characters in a row against each post's closest reference, favouring recall."
    better, bounds, vectorised = "higher", (0, 1), True
    statistics = tuple(f"{of}_{n}" for n in range(1, CHRF.CHAR_ORDER + 1) for of in ("total", "reference", "matches"))
    group, style, digits = DIVERSITY, "hundredfold", 2

    def score(self, example: Example[str]) -> list[int]:
        if not example.references:  # so the post adds nothing
            return [0] * len(self.statistics)
        streams = [[reference] for reference in example.references]
        return list(_SACREBLEU._extract_corpus_statistics([example.response], streams)[0])  # its scores hide the counts

    def each(self, scores: pd.DataFrame) -> Array:
        return np.where(scores["chrf.reference_1"] > 0, self.combine(scores.to_numpy(np.float64).T), np.nan)

    def combine(self, sums: Array) -> Array:
        totals, references, matches = sums[0::3], sums[1::3], sums[2::3]
        orders = np.maximum(((totals > 0) & (references > 0)).sum(0), 1)  # those that both sides are long enough for
        precision, recall = ((matches / np.maximum(each, 1)).sum(0) / orders for each in (totals, references))
        weight = CHRF.BETA**2
        return np.asarray((1 + weight) * precision * recall / np.maximum(weight * precision + recall, 1e-300))
