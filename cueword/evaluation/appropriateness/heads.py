"""Five logistic heads on BERT's states. Each tells a person's reply from one kind of non-answer."""

from collections.abc import Sequence
from itertools import cycle
from math import inf
from random import Random
from typing import Any

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor
from torch.nn.functional import softplus

from cueword.core.devices import one_thread
from cueword.evaluation.appropriateness.association import Association
from cueword.evaluation.appropriateness.corruptions import broken_off, corruptions, planted
from cueword.evaluation.appropriateness.reading import Group

KINDS = REAL, IRRELEVANT, ILL_FORMED, GENERIC, BROKEN_OFF, DECOY = range(6)  # a decoy is on topic, and no answer
SIGNALS = 3  # the last features: the next-sentence head's log-odds, the association and the sentence similarity
CORRUPTED = 1000  # pairs that also get the other kinds of non-answer, which take few examples to learn

Lesson = tuple[Group, list[int]]  # with each response's kind


def lessons(pairs: Sequence[Group], generic: Sequence[str], association: Association) -> list[Lesson]:
    """Each pair's reply with non-answers to its post. The irrelevant one is the reply of the pair half a list away."""
    random, replies, stock = Random(0), [pair.responses[0] for pair in pairs], cycle(generic)
    nearest, made = association.nearest([pair.turns[-1] for pair in pairs], replies, CORRUPTED), []
    for number, (turns, (reply,)) in enumerate(pairs):
        wrong = [(replies[number - len(pairs) // 2], IRRELEVANT)]
        if number < CORRUPTED:
            wrong += [(text, ILL_FORMED) for text in corruptions(reply, random.choice(replies), random)]
            wrong += [(next(stock), GENERIC), (broken_off(reply, random), BROKEN_OFF)]
            short = min(random.choices(replies, k=2), key=len)  # in a long one, a single word would go unnoticed
            wrong += [(text, DECOY) for text in (planted(turns[-1], short, random), *nearest[number : number + 1])]
        said = {text: kind for text, kind in wrong if text != reply} | {reply: REAL}
        made.append((Group(turns, list(said)), list(said.values())))
    return made


def fit_heads(features: Tensor, kinds: Tensor) -> Tensor:
    """A row for each kind of non-answer: weights, then a bias, that give its log-odds against a real reply."""
    heads, width = torch.zeros(len(KINDS) - 1, features.shape[1] + 1), (features.shape[1] - SIGNALS) // 2
    with one_thread():
        for kind, head in enumerate(heads, IRRELEVANT):
            rows = (kinds == kind) | (kinds == REAL)
            # Signals are hardly penalised, so that with few pairs relevance stays near what the pretrained models say.
            # The association chose some decoys, so it would only undo itself. The rest shows in the mean state alone.
            signals = {IRRELEVANT: [5.0, 5.0, 5.0], DECOY: [5.0, inf, 5.0]}.get(kind)
            penalties = [1500.0] * 2 * width + signals if signals else [100.0] * width
            inputs = features[rows, : len(penalties)].double()
            head[: len(penalties)], head[-1] = _logistic(inputs, kinds[rows] == kind, torch.tensor(penalties))
    return heads


def _logistic(features: Tensor, wrong: Tensor, penalties: Tensor) -> tuple[Tensor, Tensor]:
    """Both classes weigh the same. The loss has one minimum, so every machine finds it to several digits."""
    mean, scale = features.mean(0), (features.std(0) + 1e-3) * penalties.double().sqrt()
    inputs = torch.cat([(features - mean) / scale, features.new_ones(len(features), 1)], dim=1)
    signs, shares = 1 - 2 * wrong.double(), len(wrong) / 2 / wrong.long().bincount().double()[wrong.long()]

    def loss(point: Any) -> tuple[float, Any]:
        weights = torch.from_numpy(point)
        errors = signs * (inputs @ weights)
        value = shares @ softplus(errors) + weights @ weights / 2
        return float(value), ((shares * signs * errors.sigmoid()) @ inputs + weights).numpy()

    found = minimize(loss, np.zeros(inputs.shape[1]), jac=True, method="L-BFGS-B", options={"ftol": 1e-15})
    weights = torch.from_numpy(found.x[:-1]) / scale
    return weights, found.x[-1] - weights @ mean
