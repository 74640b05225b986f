from collections.abc import Sequence

import pandas as pd
import pyarrow as pa

from cueword.contracts.suite import Summary, between, enforce, has_rows, holds

SLACK = 1e-5  # single precision can put the cosine of a vector with itself just past 1


def schema(metrics: Sequence[str]) -> pa.Schema:
    return pa.schema([("run", pa.string()), ("post_id", pa.string()), *((name, pa.float64()) for name in metrics)])


def check_bertscore(scores: pd.DataFrame, metrics: Sequence[str], runs: int, post_ids: Sequence[str]) -> Summary:
    facts = scores.assign(known=scores["post_id"].isin(post_ids), first=~scores.duplicated(["run", "post_id"]))
    expectations = [
        has_rows(runs * len(post_ids), "there is a row for each system, beam and held-out post"),
        holds("known", "every post is a held-out post"),
        holds("first", "no response is scored twice"),
        *(between(name, -1, 1 + SLACK, f"{name} is between -1 and 1") for name in metrics),
    ]
    return enforce("BERTScore", facts, expectations)
