"""A run's table of per-post scores, which git holds, and the metrics that follow from it alone."""

import io
from collections import defaultdict

import numpy as np
import pandas as pd

from cueword.evaluation.bleu import bleu
from cueword.evaluation.catalogue import METRICS
from cueword.evaluation.diversity import Distinct, TopShare
from cueword.evaluation.estimators import Estimator, ratio
from cueword.evaluation.sampled import Sampled

DECIMALS = 4
HASHED = ("post", "response", "unigrams", "bigrams")


def to_text(scores: pd.DataFrame) -> str:
    return str(scores.to_csv(sep="\t", index=False, lineterminator="\n"))


def from_text(text: str) -> pd.DataFrame:
    """Raises ValueError for text that is cut short or holds anything but numbers beside the pseudonyms."""
    if not text.endswith("\n"):
        raise ValueError("it is cut short")
    types = defaultdict(lambda: "float64", dict.fromkeys(HASHED, "str"))
    return pd.read_csv(io.StringIO(text), sep="\t", dtype=types, keep_default_na=False)


def similarities(scores: pd.DataFrame) -> list[str]:
    """The columns that are a metric as they stand, its value being their mean."""
    return [name for name in METRICS if name in scores]


def estimators(scores: pd.DataFrame) -> dict[str, Estimator]:
    words = scores["words"].to_numpy(np.float64)
    found: dict[str, Estimator] = {
        **{name: ratio(scores[name], 1) for name in similarities(scores)},
        "bleu": bleu(scores),
        "distinct_1": Distinct(scores["unigrams"].str.split().tolist(), words),
        "distinct_2": Distinct(scores["bigrams"].str.split().tolist(), np.maximum(words - 1, 0)),
        "top10_share": TopShare([[response] for response in scores["response"]], np.ones(len(scores))),
        "echo_rate": ratio(scores["echo"], 1),
        "unfinished_rate": ratio(scores["unfinished"], 1),
        "mean_idf": ratio(scores["idf_sum"], scores["tokens"]),
        "mean_length": ratio(words, 1),
        "mean_vocabulary": ratio(scores["vocabulary_sum"], scores["steps"]),
    }
    if "loss" in scores:
        found["perplexity"] = ratio(scores["loss"], scores["target_tokens"], then=np.exp)
    if "ratings" in scores:  # each post weighs the same, however many raters it had
        raters = scores["ratings"].where(scores["ratings"] > 0)
        means = {name: (scores[f"{name}_sum"] / raters).to_numpy() for name in ("sensibleness", "specificity")}
        means["ssa"] = (means["sensibleness"] + means["specificity"]) / 2
        found |= {name: Sampled(mean) for name, mean in means.items()}
    return found
