from copy import deepcopy

import torch
from torch import nn

from cueword.training.optimiser import Optimiser, inner_matrices


def test_steps_are_those_of_torchs_muon_and_adamw():
    torch.manual_seed(0)
    ours = nn.Sequential(nn.Embedding(9, 16), nn.Linear(16, 40, bias=False), nn.Linear(40, 8))
    start, theirs = deepcopy(ours), deepcopy(ours)
    table, tall, wide, bias = theirs.parameters()
    optimiser = Optimiser(list(ours.parameters()), 0.5, inner_matrices(ours))
    references = [
        torch.optim.Muon([tall, wide], 0.01, 0.5, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW([{"params": [table], "weight_decay": 0.5}, {"params": [bias], "weight_decay": 0}], 0.01),
    ]
    for _ in range(5):
        for one, other in zip(ours.parameters(), theirs.parameters(), strict=True):
            one.grad = torch.randn_like(one)
            other.grad = one.grad.clone()
        optimiser.step(0.01)
        for reference in references:
            reference.step()
    for name, weight in ours.named_parameters():
        expected, before = theirs.get_parameter(name), start.get_parameter(name)
        tolerance = 0.03 if name in ("1.weight", "2.weight") else 1e-4  # torch's Muon rounds to bf16
        assert (weight - expected).norm() < tolerance * (expected - before).norm()
