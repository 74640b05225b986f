import math

import pytest
import torch

from cueword.evaluation.teacher_forcing import accuracy_by_step, likelihood
from tests import toys


def fixed(kind, **biases):
    """A model whose logits are its biases."""
    model = toys.model(kind, 8).requires_grad_(False)
    for parameter in model.parameters():
        parameter.zero_()
    for name, values in biases.items():
        getattr(model, name).copy_(torch.tensor(values))
    return model


def test_likelihood_sums_each_posts_references():
    found = likelihood(fixed("s2sa"), toys.examples([[2], [2], [3]], [[4], [5, 6, 7], [2, 2]]), ["b", "b", "a"])
    assert (found["post_ids"], found["tokens"]) == (["b", "a"], [6, 3])
    assert found["loss"] == pytest.approx([6 * math.log(8), 3 * math.log(8)], abs=1e-3)


def steps(model, responses):
    found = accuracy_by_step(model, toys.examples([[2]] * len(responses), responses))
    return [(row["top1"], row["top5"], row["count"]) for row in found]


def test_accuracy_of_s2sa():
    model = fixed("s2sa", token_bias=[6, 0, 7, 5, 4, 3, 2, 1])
    assert steps(model, [[2, 7], [5]]) == [(0.5, 1, 2), (0, 0.5, 2), (0, 1, 1)]


def test_a_step_of_cwdsv_needs_both_its_cue_and_its_token():
    model = fixed("cwdsv", cue_bias=[3, -9, 0, 1, 2, 9, 4, -5], token_bias=[0, -1, 5, -2, -3, -4, -5, -6])
    # `2 5`: cue and token are both first; then the copied cue is right, but 5 is only the second token.
    # `2 7`: the token is first, but its cue is not among the best five. EOS is among them after both.
    assert steps(model, [[2, 5], [2, 7]]) == [(0.5, 0.5, 2), (0, 1, 2), (0, 1, 2)]
