import pytest
import torch

from cueword.evaluation.cost import CostCounter, decoding_cost
from cueword.search.responder import Responder
from cueword.search.settings import SearchSettings
from tests import toys


def test_counts_worked_out_by_hand():
    rows, weight, bias = torch.ones(3, 5), torch.ones(7, 5), torch.ones(7)
    with CostCounter() as counter:
        torch.nn.functional.linear(rows, weight, bias).tanh().sum(1).topk(2)
    assert (counter.flops, counter.activations) == (2 * 3 * 5 * 7 + 21 + 21, 21 + 21 + 3)


def test_an_unknown_operation_gives_no_cost_and_is_named(capsys):
    assert decoding_cost(lambda *_: torch.ones(3).cumprod(0), [[5]], 1) is None
    assert "cumprod" in capsys.readouterr().err


def test_fused_attention_is_counted():
    steps, width = 9, 64
    layer, inputs = torch.nn.MultiheadAttention(width, 4, batch_first=True).eval(), torch.ones(1, steps, width)
    attend = torch.inference_mode()(lambda *_: layer(inputs, inputs, inputs, need_weights=False))
    products = 2 * (4 * steps * width**2 + 2 * steps**2 * width)
    assert products < decoding_cost(attend, [[5]], 1)["flops"] < 1.03 * products


def cost(kind, size, steps, **network):
    model = toys.model(kind, size, spread=0, **network).requires_grad_(False)
    if kind == "cwdsv":
        model.cue_bias[100] += 50
        model.say_cue_now.bias -= 50
    settings = SearchSettings(min_length=steps - 1, max_length=steps, block_ngram=0)
    return decoding_cost(Responder(model, toys.vocabulary(size), settings), [[5, 6, 7]], 1)


@pytest.mark.parametrize(("cell", "gates"), [("lstm", 4), ("gru", 3)])
def test_greedy_decoding_costs_what_the_formula_says(cell, gates):
    size, e, h, source, steps = 3000, 200, 400, 4, 5
    encoder = source * ((e + h) * gates * h + h * h + h * (gates * h + e)) - h * gates * h  # the first state is zero
    step = h * h + source * (h + gates * h + e) + e * (gates * h + e) + h * gates * h + h * e + e * size
    products = 2 * (encoder + steps * step)
    assert products < cost("s2sa", size, steps, cell=cell, embedding=e, hidden=h)["flops"] < 1.01 * products


def test_cwdsv_multiplies_the_whole_vocabulary_only_for_its_first_cue():
    growth = {kind: cost(kind, 9000, 6)["flops"] - cost(kind, 1000, 6)["flops"] for kind in ("s2sa", "cwdsv")}
    assert growth["cwdsv"] == pytest.approx(growth["s2sa"] / 6, rel=0.001)
