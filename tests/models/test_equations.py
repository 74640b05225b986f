"""The fast models against the paper's equations, written plainly: one pair, one step and a full softmax at a time."""

import itertools

import pytest
import torch
from torch import nn
from torch.func import functional_call

from cueword.training.batches import pair_log_probs
from tests import toys

EOS = 0


def plain_cell(kind, inputs, state, weight, bias, recurrent):
    cell = {"lstm": nn.LSTMCell, "gru": nn.GRUCell}[kind](weight.shape[1], recurrent.in_features)
    weights = {"weight_ih": weight, "bias_ih": bias, "weight_hh": recurrent.weight, "bias_hh": recurrent.bias}
    new = functional_call(cell, weights, (inputs, state if kind == "lstm" else state[0]))
    return new if kind == "lstm" else (new,)


def masked_log_prob(logits, allowed, gold):
    return logits.masked_fill(~allowed, -torch.inf).log_softmax(0)[gold]


def plain_log_prob(model, kind, post, response):
    table, decoder, cell, ids = (
        model.embedding.weight,
        model.backbone.decoder,
        model.settings.cell,
        torch.arange(model.size),
    )
    gates = decoder.widths[0]
    encoded, _ = model.backbone.encoder.network(table[[*post, EOS]])
    layers = [(encoded[-1], encoded[-1])] * model.settings.decoder_layers
    targets, last_token, last_cue, total = [*response, EOS], EOS, max(post) if kind == "s2sa_pmi" else EOS, 0

    for step, token in enumerate(targets):
        w_att = torch.cat([decoder.attention.key.weight, decoder.attention.query.weight], dim=1)
        energies = [
            decoder.attention.energy @ torch.tanh(w_att @ torch.cat([h, layers[-1][0]])) for h in encoded
        ]  # (6)
        context = torch.stack(energies).softmax(0) @ encoded  # (4), (5)

        inputs = [table[last_token], context]
        columns = [decoder.from_token.weight[:gates], decoder.from_context.weight[:gates]]
        if kind != "s2sa":
            inputs, columns = [table[last_cue], *inputs], [decoder.from_cue.weight, *columns]
        below, weight, bias = torch.cat(inputs), torch.cat(columns, dim=1), decoder.from_token.bias[:gates]
        for depth in range(len(layers)):  # (3)
            if depth:
                below = layers[depth - 1][0]
                weight, bias = decoder.from_below[depth - 1].weight, decoder.from_below[depth - 1].bias
            layers[depth] = plain_cell(cell, below, layers[depth], weight, bias, decoder.from_state[depth])

        parts = [decoder.from_token.weight[gates:], decoder.from_context.weight[gates:], decoder.from_hidden.weight]
        heads = torch.cat(parts, dim=1) @ torch.cat([table[last_token], context, layers[-1][0]])
        heads = heads + decoder.from_token.bias[gates:]
        if kind == "cwdsv":
            cue, (for_cue, for_token) = max(targets[step:]), heads.chunk(2)
            if step == 0 or last_token == last_cue:  # (7)
                allowed = ids <= (last_cue if step else model.size)
                total += masked_log_prob(table @ for_cue.tanh() + model.cue_bias, allowed, cue)
            hidden = (for_token + model.cue_to_token_head.weight @ table[cue]).tanh()  # (8)
            logits = table @ hidden + torch.where(ids == cue, model.say_cue_now(hidden), model.token_bias)
            total += masked_log_prob(logits, (ids <= cue) & ((ids != EOS) | (cue == EOS)), token)
            last_cue = cue
        else:
            total += (table @ heads.tanh() + model.token_bias).log_softmax(0)[token]
        last_token = token
    return total


@pytest.mark.parametrize(("cell", "layers"), [("lstm", 1), ("lstm", 3), ("gru", 2)])
@pytest.mark.parametrize("kind", ["s2sa", "cwdsv", "s2sa_pmi"])
def test_loss_and_gradients_equal_a_plain_masked_softmax(kind, cell, layers):
    size = 4500
    model = toys.model(kind, size, cell=cell, decoder_layers=layers).double()
    # Prefixes that end on, before and after the edges of blocks; a repeated cue; and UNK as a cue.
    responses = [*toys.texts(5, size, 6), [3, size - 1, 4096, 4095, 257, 256, 255, 2], [9, 4, 9, 1], [1]]
    posts = toys.texts(len(responses), size, 7, seed=1)
    batch = toys.whole_batch(posts, responses, kind)

    fast = batch.sum_by_pair(model.log_probs(batch))
    plain = torch.stack([plain_log_prob(model, kind, posts[pair], responses[pair]) for pair in batch.pairs])
    torch.testing.assert_close(fast, plain)
    weights = torch.linspace(-1, 2, len(posts)).double()
    gradients = [torch.autograd.grad(each @ weights, list(model.parameters())) for each in (fast, plain)]
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("kind", ["s2sa", "cwdsv"])
def test_probabilities_of_all_responses_sum_towards_one(kind):
    model = toys.model(kind, 3, spread=0.3)
    if kind == "cwdsv":
        model.say_cue_now.bias.data += 3
        model.cue_bias.data[EOS] += 1.5
    else:
        model.token_bias.data[EOS] += 1.5
    responses = [list(ids) for length in range(11) for ids in itertools.product([1, 2], repeat=length)]
    chances = torch.tensor(pair_log_probs(model, toys.examples([[2, 1]] * len(responses), responses))).exp()
    up_to = [chances[: 2 ** (length + 1) - 1].sum() for length in (1, 4, 10)]
    assert up_to[0] < up_to[1] < up_to[2] <= 1 + 1e-6
    assert up_to[0] < 0.97 and up_to[2] > 0.995


def test_frozen_weights_give_the_same_probabilities():
    model, pairs = toys.model("cwdsv", 3000), toys.examples(toys.texts(9, 3000, 5), toys.texts(9, 3000, 5, seed=1))
    learning = pair_log_probs(model, pairs)
    assert pair_log_probs(model.requires_grad_(False), pairs) == pytest.approx(learning, abs=1e-4)


@pytest.mark.parametrize("kind", ["s2sa", "cwdsv", "s2sa_pmi", "dvs2s"])
def test_bfloat16_keeps_the_loss_and_the_direction_of_its_gradient(kind):
    model = toys.model(kind, 600, spread=0)
    batch = toys.whole_batch(toys.texts(20, 600, 5), toys.texts(20, 600, 5, seed=1), kind)
    results = []
    for lowered in (False, True):
        with torch.autocast("cpu", torch.bfloat16, enabled=lowered):
            torch.manual_seed(0)
            loss = model.phases()[-1].loss(batch)
        results.append((loss.item(), torch.autograd.grad(loss, model.embedding.weight)[0].flatten()))
    assert results[1][0] == pytest.approx(results[0][0], rel=0.01)
    assert torch.cosine_similarity(results[0][1], results[1][1], dim=0) > 0.99


@pytest.mark.parametrize("kind", ["s2sa", "cwdsv"])
def test_biases_start_where_the_loss_of_a_model_that_has_nothing_else_is_level(kind):
    model, responses = toys.model(kind, 12), toys.texts(3000, 12, 6)
    for parameter in model.parameters():
        parameter.data.zero_()
    pairs = toys.examples([[2]] * len(responses), responses)
    biases = [parameter for name, parameter in model.named_parameters() if name.endswith(("_bias", "now.bias"))]

    def steepest():
        loss = model.log_probs(toys.whole_batch(pairs.posts.to_lists(), responses)).mean()
        return float(torch.cat(torch.autograd.grad(loss, biases)).abs().max())

    assert steepest() > 0.05
    model.init_biases(pairs)
    assert steepest() < 0.001  # not 0, since counts are smoothed


def test_the_pmi_cue_comes_from_the_post_and_not_from_earlier_turns():
    model = toys.model("s2sa_pmi", 30)  # its table chooses the highest id
    batch = toys.whole_batch([[29, EOS, 28, EOS, 4, 7], [9], [20, EOS]], [[3]] * 3)
    assert model.start(batch.posts).per_post[0].tolist() == [7, 9, 2]
