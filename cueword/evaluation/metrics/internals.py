"""What only a system itself can tell. One that does not tell has no such score."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from cueword.core.files import fingerprint
from cueword.evaluation.estimators import Array
from cueword.evaluation.metric import CONTENT, DIVERSITY, Metric
from cueword.evaluation.runs import Evaluation, Run, require_posts
from cueword.evaluation.signature import contents


class Internal(Metric):
    bounds, group = (0, np.inf), CONTENT
    reads_references = claims_quality = False  # of a response; they describe the system

    def told(self, evaluation: Evaluation, run: Run) -> Any:
        """The run's statistics, or None."""
        raise NotImplementedError

    def measure(self, evaluation: Evaluation) -> Mapping[Run, Any]:
        return {run: found for run in evaluation.outputs if (found := self.told(evaluation, run)) is not None}

    def inputs(self, evaluation: Evaluation) -> object:
        return list(self.measure(evaluation).items())


class Ratio(Internal):
    vectorised = True

    def combine(self, sums: Array) -> Array:
        return np.asarray(sums[0] / np.maximum(sums[1], 1))


class PerToken(Ratio):
    """Comparable only between systems that cut text into the same tokens."""

    def signature(self, evaluation: Evaluation) -> dict[str, Any]:
        own = {name: told["vocabulary"] for name, told in evaluation.measures.items() if told.get("vocabulary")}
        vocabulary = min(own.values()) if len(set(own.values())) == 1 else own
        return {"tokenisation": fingerprint(contents(evaluation.test_words)), "vocabulary": vocabulary}


class UnfinishedRate(Internal):
    name, label = "unfinished_rate", "Unfinished rate"
    description = "The share of responses that were cut off at the length limit."
    better, bounds = "lower", (0, 1)
    group, style, digits = DIVERSITY, "percent", 1

    def told(self, evaluation: Evaluation, run: Run) -> Any:
        return [not finished for finished in evaluation.outputs[run].get("finished", ())] or None


class RetrievedRate(Internal):
    name, label = "retrieved_rate", "Retrieved rate"
    description = "The share of responses that the system took from the training data, and did not write."
    better, bounds, style, digits = "neither", (0, 1), "percent", 1

    def told(self, evaluation: Evaluation, run: Run) -> Any:
        return evaluation.outputs[run].get("retrieved")


class MeanIdf(PerToken):
    name, label = "mean_idf", "Mean idf"
    description = "How rare the generated tokens are in the training set."
    better, statistics, decimals, digits = "neither", ("idf", "tokens"), 4, 2

    def told(self, evaluation: Evaluation, run: Run) -> Any:
        columns = evaluation.outputs[run]
        return _pairs(columns["idf"], map(len, columns["spans"])) if "idf" in columns else None


class MeanVocabulary(Ratio):
    name, label = "mean_vocabulary", "Mean vocabulary"
    description = "How many tokens a step could choose from."
    better, statistics, digits = "neither", ("sizes", "steps"), 0

    def told(self, evaluation: Evaluation, run: Run) -> Any:
        sizes = evaluation.outputs[run].get("vocabulary_sizes")
        return _pairs(map(sum, sizes), map(len, sizes)) if sizes and any(sizes) else None


class Perplexity(PerToken):
    name, label = "perplexity", "Perplexity"
    description = "Of the references, per token, for systems that give each response a probability."
    better, bounds, statistics, digits = "lower", (1, np.inf), ("loss", "tokens"), 1
    decimals = 1  # of a post's nats, which are tens or hundreds

    def told(self, evaluation: Evaluation, run: Run) -> Any:
        if not (likelihood := evaluation.measures_of(run).get("likelihood")):
            return None
        require_posts(evaluation.test, likelihood["post_ids"], f"the likelihood of {run.system}")
        return _pairs(likelihood["loss"], likelihood["tokens"])

    def combine(self, sums: Array) -> Array:
        return np.exp(super().combine(sums))

    def each(self, scores: object) -> None:
        """It is of the references, and says nothing of a response."""


class Cost(Internal):
    better, tested, style = "lower", False, "count"

    def __init__(self, name: str, label: str, description: str) -> None:
        self.name, self.label, self.description = name, label, description

    @classmethod
    def family(cls) -> Sequence[Self]:
        return [
            cls("flops", "FLOPs", "Arithmetic operations in answering a post. It is not tested."),
            cls("activations", "Activations", "Numbers computed in answering a post. It is not tested."),
        ]

    def told(self, evaluation: Evaluation, run: Run) -> Any:
        measures = evaluation.measures_of(run)
        beam = run.width or measures.get("beam")
        return next((cost[self.name] for cost in measures.get("cost") or () if cost["beam"] == beam), None)


def _pairs(numerators: Iterable[float], denominators: Iterable[int]) -> list[tuple[float, int]]:
    return list(zip(numerators, denominators, strict=True))
