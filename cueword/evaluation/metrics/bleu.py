"""Corpus BLEU. sacrebleu counts each post's n-grams; the formula is here so that it can take many resamples at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sacrebleu import BLEU

from cueword.core.settings import load
from cueword.evaluation.estimators import Array
from cueword.evaluation.metric import DIVERSITY, Example, Metric
from cueword.evaluation.runs import Evaluation


@dataclass(frozen=True)
class BleuSettings:
    lowercase: bool = True


class Bleu(Metric):
    name, label = "bleu", "BLEU"
    description = "Overlap of up to four characters or words in a row with the references, over the whole test set."
    better, bounds, vectorised = "higher", (0, 1), True
    statistics = ("length", "reference_length", *(f"{of}_{n}" for of in ("matches", "total") for n in range(1, 5)))
    group, style, digits = DIVERSITY, "hundredfold", 2

    def __init__(self, lowercase: bool = True) -> None:
        # `zh` takes each Han character as a token and splits other scripts at spaces and punctuation, so the
        # score does not depend on the segmenter. `effective_order` changes no count, and spares a warning.
        self._sacrebleu = BLEU(lowercase, tokenize="zh", effective_order=True)

    @classmethod
    def family(cls) -> Sequence[Self]:
        return [cls(load("bleu", BleuSettings).lowercase)]

    def signature(self, evaluation: Evaluation) -> dict[str, Any]:
        return {"bleu": f"case:{'lc' if self._sacrebleu.lowercase else 'mixed'}|tok:zh|smooth:exp"}

    def score(self, example: Example[str]) -> list[int]:
        if not example.references:  # so the post adds nothing
            return [0] * len(self.statistics)
        found = self._sacrebleu.sentence_score(example.response, example.references)
        return [found.sys_len, found.ref_len, *found.counts, *found.totals]

    def each(self, scores: pd.DataFrame) -> Array:
        """Sentence BLEU, which leaves out the orders that a response is too short for."""
        rows = scores.to_numpy(int).tolist()
        found = (BLEU.compute_bleu(r[2:6], r[6:], r[0], r[1], "exp", effective_order=True).score for r in rows)
        return np.asarray(np.where(scores["bleu.reference_length"] > 0, np.fromiter(found, float) / 100, np.nan))

    def combine(self, sums: Array) -> Array:
        length, reference_length, matches, totals = sums[0], sums[1], sums[2:6], sums[6:]
        smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, axis=0))  # sacrebleu's default, `exp`
        log_precision = np.log(smoothed / np.maximum(totals, 1)).mean(0)
        log_brevity = np.minimum(0, 1 - reference_length / np.maximum(length, 1))
        return np.asarray(np.where(matches.any(0) & totals.all(0), np.exp(log_precision + log_brevity), 0.0))
