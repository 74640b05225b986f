"""Corpus BLEU. sacrebleu counts each post's n-grams; the formula is here so that it can take many resamples at once."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sacrebleu import BLEU

from cueword.evaluation.estimators import Array, Pooled

ORDERS = np.arange(1, 5)
COLUMNS = ("bleu_length", "bleu_reference_length", *(f"bleu_matches_{order}" for order in ORDERS))

# `zh` takes each Han character as a token and splits other scripts at spaces and punctuation, so the
# score does not depend on the segmenter. `effective_order` changes no count, and spares a warning.
_SACREBLEU = BLEU(tokenize="zh", effective_order=True)


def bleu_counts(response: str, references: Sequence[str]) -> dict[str, int]:
    found = _SACREBLEU.sentence_score(response, references)
    return dict(zip(COLUMNS, (found.sys_len, found.ref_len, *found.counts), strict=True))


def bleu(counts: Mapping[str, NDArray[Any]]) -> Pooled:
    totals = np.maximum(np.asarray(counts["bleu_length"])[:, None] - ORDERS + 1, 0)
    return Pooled(np.column_stack([*(counts[name] for name in COLUMNS), totals]).astype(np.float64), _formula)


def _formula(sums: Array) -> Array:
    length, reference_length, matches, totals = sums[:, 0], sums[:, 1], sums[:, 2:6], sums[:, 6:]
    smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, axis=1))  # sacrebleu's default, `exp`
    log_precision = np.log(smoothed / np.maximum(totals, 1)).mean(1)
    log_brevity = np.minimum(0, 1 - reference_length / np.maximum(length, 1))
    return np.where(matches.any(1) & totals.all(1), np.exp(log_precision + log_brevity), 0.0)
