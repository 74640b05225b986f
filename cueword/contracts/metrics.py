import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from cueword.contracts.suite import Summary, between, enforce, has_rows, holds
from cueword.evaluation.runs import Run
from cueword.evaluation.scores import HASHED

SHARES = ("bleu", "distinct_1", "distinct_2", "top10_share", "echo_rate", "unfinished_rate")
RATINGS = ("sensibleness", "specificity", "ssa")
PSEUDONYMS = r"([A-Za-z0-9_-]{8}|[A-Za-z0-9_-]{5}( [A-Za-z0-9_-]{5})*)?"


def check_scores(tables: Mapping[Run, pd.DataFrame], posts: int) -> Summary:
    """These tables go into git, so the suite also holds that they are numbers and pseudonyms only."""
    facts = pd.concat(_score_facts(table) for table in tables.values())
    expectations = [
        has_rows(len(tables) * posts, "there is a row for each system, beam and held-out post"),
        holds("first", "no post comes twice in a run"),
        holds("finite", "every score and count is a finite number"),
        holds("hashed", "posts, responses and n-grams appear only as pseudonyms"),
    ]
    return enforce("per-post scores", facts, expectations)


def check_metrics(metrics: Mapping[str, Any], significance: Mapping[str, Any]) -> Summary:
    facts = [
        _metric_facts(name, value, significance["scores"][system][beam].get(name, {}))
        for system, beams in metrics.items()
        for beam, values in beams.items()
        for name, value in values.items()
    ]
    expectations = [
        holds("possible", "every metric is finite and within its range"),
        holds("ordered", "every interval is finite and runs from low to high"),
        between("p", 0, 1, "every p-value is between 0 and 1"),
        holds("corrected", "no corrected p-value is below the plain one"),
    ]
    return enforce("metrics", pd.DataFrame(facts), expectations)


def _score_facts(table: pd.DataFrame) -> pd.DataFrame:
    numbers = table.drop(columns=list(HASHED)).apply(pd.to_numeric, errors="coerce")
    hashed = pd.DataFrame({name: table[name].str.fullmatch(PSEUDONYMS) for name in HASHED})
    return pd.DataFrame(
        {
            "first": ~table["post"].duplicated(),
            "finite": np.isfinite(numbers).all(axis="columns"),
            "hashed": hashed.all(axis="columns"),
        }
    )


def _metric_facts(name: str, value: float, result: Mapping[str, float]) -> dict[str, Any]:
    low, high = _range(name)
    intervals = [(result[f"{of}low"], result[f"{of}high"]) for of in ("", "delta_") if f"{of}low" in result]
    return {
        "possible": math.isfinite(value) and low <= value <= high,
        "ordered": all(-math.inf < start <= end < math.inf for start, end in intervals),
        "p": result.get("p", 1.0),
        "corrected": result.get("p", 1.0) <= result.get("p_adjusted", 1.0) <= 1,
    }


def _range(name: str) -> tuple[float, float]:
    if name.startswith(("bertscore_", "embedding_", "kappa_")):
        return -1, 1
    return (0, 1) if name in SHARES + RATINGS else (1 if name == "perplexity" else 0, math.inf)
