"""Maximum mutual information (MMI): reranks responses by how well they predict their post."""

from collections.abc import Sequence
from dataclasses import replace

from cueword.models.batch import Examples
from cueword.models.methods.base import Method
from cueword.search.batching import in_batches, logit_cells
from cueword.search.hypotheses import Hypothesis, best_first
from cueword.text.ragged import Ragged
from cueword.training.batches import pair_log_probs

_Pair = tuple[Sequence[int], Sequence[int]]  # a response and its post


def rerank(
    reverse: Method, posts: Sequence[Sequence[int]], n_best: list[list[Hypothesis]], weight: float
) -> list[list[Hypothesis]]:
    """Rescore by (1 − λ) log p(response | post) + λ log p(post | response), each per token."""

    def score(pairs: list[_Pair]) -> list[float]:
        responses, targets = (Ragged.from_lists(side) for side in zip(*pairs, strict=True))
        return [*map(float, pair_log_probs(reverse, Examples(responses, targets)) / (targets.lengths + 1))]

    pairs: list[_Pair] = [(each.ids, post) for post, found in zip(posts, n_best, strict=True) for each in found]
    per_token = 1 + logit_cells(reverse.size, reverse.device)
    backward = iter(in_batches(score, pairs, lambda pair: (len(pair[1]) + 1) * per_token, reverse.device))
    return [
        best_first([replace(each, score=(1 - weight) * each.score + weight * next(backward)) for each in found])
        for found in n_best
    ]
