from math import sqrt

import numpy as np
import pytest

from cueword.evaluation.metrics.embedding import EmbeddingAverage, GreedyMatching, VectorExtrema

VECTORS = {
    word: np.array(vector, float) for word, vector in {"a": (3, 0), "b": (-4, 3), "c": (0, 2), "z": (0, 0)}.items()
}


def score(response, references):
    metrics = EmbeddingAverage(), VectorExtrema(), GreedyMatching()
    return {metric.name: metric.similarities([response], references, VECTORS)[0] for metric in metrics}


def test_values_worked_out_on_paper():
    # a + b = (-1, 3), and their extremes are (-4, 3). With c, a has cosine 0 and b has 0.6.
    assert score(["a", "b"], [["c"]]) == pytest.approx(
        {"embedding_average": 3 / sqrt(10), "embedding_extrema": 0.6, "embedding_greedy": (0.3 + 0.6) / 2}
    )


def test_each_similarity_takes_its_own_best_reference():
    assert score(["a", "b"], [["c"], ["b"]]) == pytest.approx(
        {"embedding_average": 3 / sqrt(10), "embedding_extrema": 1, "embedding_greedy": (0.1 + 1) / 2}
    )


def test_unknown_words_are_skipped_and_an_unknown_reference_is_never_the_best():
    assert list(score(["?", "a"], [["?"], ["b", "?"]]).values()) == pytest.approx([-0.8] * 3)


@pytest.mark.parametrize("response", [[], ["?"], ["z"]])
def test_a_response_without_vectors_scores_nothing(response):
    assert list(score(response, [["a"]]).values()) == [0, 0, 0]
