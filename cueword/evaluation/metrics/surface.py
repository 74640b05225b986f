"""What can be seen of a response without a reference."""

from cueword.corpus.cleaning import letters
from cueword.evaluation.metric import CONTENT, DIVERSITY, Example, Metric, WordMetric


class EchoRate(Metric):
    name, label = "echo_rate", "Echo rate"
    description = "The share of responses that repeat their post, apart from punctuation, spacing and case."
    better, bounds = "lower", (0, 1)
    reads_references = claims_quality = False
    group, style, digits = DIVERSITY, "percent", 1

    def score(self, example: Example[str]) -> bool:
        return (letters(example.response) or example.response) == (letters(example.post) or example.post)


class MeanLength(WordMetric):
    name, label = "mean_length", "Mean length"
    description = "Words in a response."
    better, group, digits = "neither", CONTENT, 2
    reads_references = claims_quality = False

    def score(self, example: Example[list[str]]) -> int:
        return len(example.response)
