import pyarrow as pa

from cueword.contracts.suite import Summary, enforce, holds
from cueword.evaluation.ratings.answers import QUESTIONS, SCALE


def check_ratings(ratings: pa.Table) -> Summary:
    table = ratings.to_pandas()
    facts = table.assign(
        first=~table.duplicated(["rater", "context", "post", "response"]),
        on_scale=table[list(QUESTIONS.values())].isin(list(SCALE.values())).all(axis="columns"),
    )
    expectations = [
        holds("first", "no rater counts twice for a response to a post"),
        holds("on_scale", "every rating is 0, 0.5 or 1"),
    ]
    return enforce("ratings", facts, expectations)
