from types import SimpleNamespace

import pytest
import torch

from cueword.core import devices
from cueword.models.kernels import linear, matmul
from cueword.models.kernels.dropout import Dropout
from tests import toys


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.9])
def test_dropout_drops_its_share_independently_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    values = Dropout(rate)(torch.ones(100_001, 5))
    assert values.unique().tolist() == pytest.approx([0, 1 / (1 - rate)], rel=1e-3)
    assert (values == 0).float().mean(0).tolist() == pytest.approx([rate] * 5, abs=0.006)
    assert (values.T.corrcoef() - torch.eye(5)).abs().max() < 0.015
    assert Dropout(rate).eval()(values) is values


@pytest.mark.parametrize(("method", "cell"), [("s2sa", "lstm"), ("cwdsv", "gru")])
def test_dropout_trains_the_same_model_on_a_cpu_and_on_a_gpu(monkeypatch, method, cell):
    """The branches that a GPU takes never share work between repeated tokens, so they are the oracle."""
    model = toys.model(method, 6, cell=cell, decoder_layers=2, dropout=0.4).double().train()
    batch = toys.whole_batch(toys.texts(9, 6, 7), toys.texts(9, 6, 7, seed=1), method)

    def gradients(seed):
        torch.manual_seed(seed)
        return torch.autograd.grad(model.log_probs(batch).sum(), list(model.parameters()))

    on_cpu = gradients(0)
    assert not torch.allclose(on_cpu[0], gradients(1)[0])
    monkeypatch.setattr(devices, "HOST", "elsewhere")
    torch.testing.assert_close(gradients(0), on_cpu)


def _changed_signature(rows):
    return rows


@pytest.mark.parametrize(
    "operations",
    [
        {},
        {"_reorder_linear_weight": lambda weight, rows: weight},
        {"_reorder_linear_weight": _changed_signature, "_linear_pointwise": _changed_signature},
        {"_reorder_linear_weight": lambda w, _: w, "_linear_pointwise": SimpleNamespace(default=lambda x, *_: x)},
    ],
)
def test_a_torch_without_the_private_operations_gives_the_same_products(monkeypatch, operations):
    monkeypatch.setattr(torch.ops, "mkldnn", SimpleNamespace(**operations))
    monkeypatch.setattr(matmul, "_works", matmul._works.__wrapped__)
    layer, rows = linear.Linear(5, 7).requires_grad_(False), torch.randn(3, 5)
    torch.testing.assert_close(layer(rows), rows @ layer.weight.T + layer.bias)


def test_the_steps_of_a_recurrence_share_one_gradient():
    layer, first = linear.Linear(4, 4).double(), torch.randn(3, 4).double()

    def gradients(step):
        return torch.autograd.grad(step(step(step(first).tanh()[:2]).tanh()).square().sum(), list(layer.parameters()))

    torch.testing.assert_close(gradients(layer.at_each_step()), gradients(lambda x: x @ layer.weight.T + layer.bias))


@pytest.mark.parametrize(("inputs", "outputs"), [(100, 300), (300, 100)])
def test_large_products_and_their_gradients_are_those_of_the_formula(monkeypatch, inputs, outputs):
    monkeypatch.setattr(matmul, "_WORTH_COMPILING", 0)
    factors = [torch.randn(4, 50, inputs), torch.randn(outputs, inputs + 7), torch.randn(outputs)]

    def results(product, dtype):
        rows, weight, bias = leaves = [each.to(dtype, copy=True).requires_grad_() for each in factors]
        found = product(rows, weight[:, 7:], bias).relu_()
        return [each.float() for each in (found, *torch.autograd.grad(found.square().mean(), leaves))]

    expected = results(lambda rows, weight, bias: rows @ weight.T + bias, torch.float64)
    torch.testing.assert_close(results(matmul.matmul, torch.float32), expected, atol=1e-4, rtol=1e-4)


@pytest.mark.skipif(not matmul.weight_peak(int8=True), reason="this torch has no int8 products")
def test_int8_is_near_float32_and_no_row_depends_on_another():
    torch.manual_seed(0)
    layer = linear.Linear(256, 70, bias=False).requires_grad_(False)
    rows = torch.randn(9, 256) * torch.logspace(-4, 4, 9)[:, None]
    exact = layer(rows)
    with devices.lowered_precision("int8", rows.device):
        rounded, alone = layer(rows), torch.cat([layer(row[None]) for row in rows])
        assert not layer(0 * rows).any()
    errors = (rounded - exact).norm(dim=1) / exact.norm(dim=1)
    assert errors.min() > 0.001 and errors.max() < 0.02
    assert torch.equal(rounded, alone)
    assert torch.equal(layer(rows), exact)
