"""Guided search and gains, against teacher forcing of one pair at a time."""

from itertools import product

import pytest
import torch

from cueword.search.guidance import Guided, log_probs_and_gains
from cueword.search.responder import Responder
from cueword.search.settings import SearchSettings
from cueword.text.vocabulary import EOS
from tests import toys

SIZE = 9
MODELS = list(product(["s2sa", "cwdsv"], ["recurrent", "transformer"]))


def toy(method, backbone):
    return toys.model(method, SIZE, backbone=backbone).requires_grad_(False)


def log_prob(model, post, response):
    return float(model.log_probs(toys.whole_batch([post], [response])).sum())


def every_choice(model, post, response):
    """For each head, [steps, SIZE] the log-probability of every id, and the ids that the response chose."""
    for choice, chosen in model.force(toys.whole_batch([post], [response])):
        log_probs, ids = choice.top(SIZE + 1, torch.zeros(SIZE, dtype=torch.bool))
        yield torch.full((len(ids), SIZE), -torch.inf).scatter_reduce(1, ids, log_probs, "amax"), chosen


@pytest.mark.parametrize(("method", "backbone"), MODELS)
def test_guided_search_scores_by_the_ratio_of_the_two_distributions(method, backbone):
    model, posts, checked = toy(method, backbone), [[2, 6, 8], [7], [3, 3, 4, 5, 6]], 0
    search = SearchSettings(beam=4, max_length=8, block_ngram=1)
    for post, found in zip(posts, Responder(Guided(model, 0.7), toys.vocabulary(SIZE), search)(posts), strict=True):
        for hypothesis in (each for each in found if each.finished):
            total, heads = 0, (every_choice(model, source, hypothesis.ids) for source in (post, []))
            for (own, chosen), (usual, _) in zip(*heads, strict=True):
                guided = (1.7 * own - 0.7 * usual).nan_to_num(-torch.inf).log_softmax(1)
                total += guided.gather(1, chosen[:, None]).sum()
            assert hypothesis.log_prob == pytest.approx(float(total), abs=1e-3)
            checked += abs(total - log_prob(model, post, hypothesis.ids)) > 0.01
    assert checked


@pytest.mark.parametrize(("method", "backbone"), MODELS)
def test_gains_are_those_of_each_pair_alone_and_each_post_is_encoded_once(method, backbone, monkeypatch):
    model = toy(method, backbone)
    pairs = list(product([[2, 6, EOS, 8], [7], [5, 4]], toys.texts(6, SIZE, 5)))
    own, usual = ([log_prob(model, post[:keep], response) for post, response in pairs] for keep in (None, 0))
    encode, encoded = model.backbone.encode, []
    monkeypatch.setattr(model.backbone, "encode", lambda posts: encoded.append(len(posts.ids)) or encode(posts))
    log_probs, gains = log_probs_and_gains(model, pairs)
    assert log_probs.tolist() == pytest.approx(own, abs=1e-4)
    assert (log_probs - gains).tolist() == pytest.approx(usual, abs=1e-4)
    assert encoded == [3, 1]
