"""Three logistic heads on BERT's states. Each tells a person's reply from one kind of non-answer."""

from collections.abc import Sequence
from itertools import cycle
from random import Random
from typing import Any

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor
from torch.nn.functional import softplus

from cueword.core.devices import one_thread
from cueword.evaluation.appropriateness.corruptions import corruptions
from cueword.evaluation.appropriateness.reading import Group

KINDS = ("irrelevant", "ill-formed", "generic")
PENALTIES = (1000.0, 100.0, 100.0)  # on each head's squared weights
CORRUPTED = 1000  # pairs that also get ill-formed and generic replies, which take few examples to learn
REAL = -1

Lesson = tuple[Group, list[int]]  # with each response's place in KINDS, or REAL


def lessons(pairs: Sequence[Group], generic: Sequence[str]) -> list[Lesson]:
    """Each pair's reply with non-answers to its post. The irrelevant one is the reply of the pair half a list away."""
    random, replies, stock = Random(0), [pair.responses[0] for pair in pairs], cycle(generic)
    made = []
    for number, (turns, (reply,)) in enumerate(pairs):
        wrong = [(replies[number - len(pairs) // 2], 0)]
        if number < CORRUPTED:
            wrong += [(text, 1) for text in corruptions(reply, random.choice(replies), random)] + [(next(stock), 2)]
        said = {text: kind for text, kind in wrong if text != reply} | {reply: REAL}
        made.append((Group(turns, list(said)), list(said.values())))
    return made


def fit_heads(features: Tensor, kinds: Tensor) -> Tensor:
    """A row for each kind: weights, then a bias, that give the log-odds that a response is of that kind."""
    heads = []
    with one_thread():
        for kind, penalty in enumerate(PENALTIES):
            rows = (kinds == kind) | (kinds == REAL)
            heads.append(_logistic(features[rows].double(), kinds[rows] == kind, penalty))
    return torch.stack(heads).float()


def _logistic(features: Tensor, wrong: Tensor, penalty: float) -> Tensor:
    """The loss has one minimum, so every machine finds the same weights to several digits."""
    mean, scale = features.mean(0), features.std(0) + 1e-3
    scale[-1] /= 15  # the next-sentence head is hardly penalised, so that few pairs leave it in charge
    inputs = torch.cat([(features - mean) / scale, features.new_full((len(features), 1), 100)], dim=1)
    signs, shares = 1 - 2 * wrong.double(), len(wrong) / 2 / wrong.long().bincount().double()[wrong.long()]

    def loss(point: Any) -> tuple[float, Any]:
        weights = torch.from_numpy(point)
        errors = signs * (inputs @ weights)
        value = shares @ softplus(errors) + penalty / 2 * weights @ weights
        return float(value), ((shares * signs * errors.sigmoid()) @ inputs + penalty * weights).numpy()

    found = minimize(
        loss, np.zeros(inputs.shape[1]), jac=True, method="L-BFGS-B", options={"ftol": 1e-15, "maxcor": 30}
    )
    weights, bias = torch.from_numpy(found.x[:-1]) / scale, 100 * found.x[-1]
    return torch.cat([weights, (bias - weights @ mean)[None]])
