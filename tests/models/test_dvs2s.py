import itertools

import pytest
import torch

from cueword.evaluation.cost import decoding_cost
from cueword.search.responder import Responder
from cueword.search.settings import SearchSettings
from tests import toys

POST, RESPONSE = [5, 9], [7, 2, 4]  # ids 0 to 3 are function words, and 4 to 9 the six content words
SUBSETS = torch.tensor(list(itertools.product([0.0, 1.0], repeat=6)))


def enumerated(model):
    """p(T) and the reward of all 64 vocabularies, with masked softmaxes."""
    batch = toys.whole_batch([POST], [RESPONSE])
    beta = model.predictor(model.backbone.encode(batch.posts).summary)[0].sigmoid()
    logits = model.forced_readout(batch, batch.cues).tanh() @ model.embedding.weight.T + model.token_bias
    chances, rewards = [], []
    for subset in SUBSETS.bool():
        members = {0, 1, 2, 3} | {4 + index for index in range(6) if subset[index]}
        steps = [
            row[gold] - row[sorted(members | {gold})].logsumexp(0) - (gold not in members) * 5.0
            for row, gold in zip(logits, [*RESPONSE, 0], strict=True)
        ]
        chances.append(torch.where(subset, beta, 1 - beta).prod())
        rewards.append(torch.stack(steps).mean())
    return torch.stack(chances), torch.stack(rewards)


def gradient(model, value):
    return torch.cat([each.flatten() for each in torch.autograd.grad(value, list(model.parameters()))])


@pytest.mark.parametrize("baseline", [-4.0, 0.0])
def test_the_estimator_is_unbiased(baseline):
    model = toys.model("dvs2s", 10).double()
    model.baseline.fill_(baseline)
    chances, rewards = enumerated(model)
    surrogate, found = model.surrogate(toys.whole_batch([POST], [RESPONSE]), SUBSETS[None].double())
    torch.testing.assert_close(found[0], rewards)
    torch.testing.assert_close(gradient(model, surrogate[0] @ chances.detach()), gradient(model, chances @ rewards))


def test_the_sampled_gradient_agrees_with_exact_enumeration():
    model = toys.model("dvs2s", 10, samples=100_000)
    model.baseline.fill_(-3.0)
    chances, rewards = enumerated(model)
    exact = gradient(model, chances @ rewards)
    sampled = gradient(model, -model.phases()[1].loss(toys.whole_batch([POST], [RESPONSE])))
    assert (sampled - exact).norm() < 0.02 * exact.norm()
    assert exact[-6:].norm() > 0.1  # the predictor's bias, which only the score-function term reaches
    assert (sampled - exact)[-6:].norm() < 0.05 * exact[-6:].norm()
    assert model.baseline.item() == pytest.approx(0.9 * -3 + 0.1 * (chances @ rewards).item(), abs=0.01)


def test_recall_is_the_share_of_said_content_words_on_the_shortlist():
    model = toys.model("dvs2s", 10, content_words=2)
    model.predictor.bias.data[[3, 5]] += 100  # ids 7 and 9
    found, said = model.phases()[0].validate(toys.whole_batch([POST, POST], [[7, 7, 2, 4], [9]]))["recall"]
    assert (found, said) == (2, 3)


def test_decoding_computes_only_the_posts_own_vocabulary():
    settings = SearchSettings(min_length=4, max_length=5)
    costs = {}
    for size in (100, 5000):
        model = toys.model("dvs2s", size, content_words=20)
        responder = Responder(model, toys.vocabulary(size), settings)
        chosen = model.per_post(None, model.backbone.encode(toys.whole_batch([POST], [RESPONSE]).posts))[0][0].tolist()
        for hypothesis in responder([POST])[0]:
            assert set(hypothesis.ids) <= set(chosen) and set(hypothesis.vocabulary_sizes) == {24}
        costs[size] = decoding_cost(responder, [POST], 10)["flops"]
    predictor = 2 * 8 * 4900  # once per post, where full logits would cost 2 * 6 * 4900 for each of 41 rows
    assert costs[5000] - costs[100] == pytest.approx(predictor, abs=predictor / 2)
