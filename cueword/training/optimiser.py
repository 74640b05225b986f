"""AdamW and Muon. torch's classes import its compiler, which takes over a second, and its Muon knows only bf16."""

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

_MOMENTUM, _NEWTON_SCHULZ, _ROUNDS = 0.95, (3.4445, -4.7750, 2.0315), 5


class Optimiser:
    """Muon for those of `parameters` that are among `matrices`, and torch's fused AdamW for the rest."""

    def __init__(self, parameters: list[nn.Parameter], weight_decay: float, matrices: list[nn.Parameter]) -> None:
        self.parameters, self.weight_decay = parameters, weight_decay
        self._by_muon = {index for index, each in enumerate(parameters) if any(each is other for other in matrices)}
        self.state: dict[str, Tensor] = {}
        for index, each in enumerate(parameters):
            self.state[f"{index}/mean"] = torch.zeros_like(each)
            if index not in self._by_muon:
                self.state[f"{index}/square"] = torch.zeros_like(each)
                self.state[f"{index}/step"] = torch.zeros((), device=each.device)

    def load(self, state: dict[str, Tensor]) -> None:
        for name, tensor in self.state.items():
            tensor.copy_(state[name])

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Muon's products take the precision of any autocast around this."""
        gradients = {index: each.grad for index, each in enumerate(self.parameters) if each.grad is not None}
        for index in sorted(self._by_muon & gradients.keys()):
            weight, gradient, mean = self.parameters[index], gradients.pop(index), self.state[f"{index}/mean"]
            update = _orthogonalised(gradient.lerp_(mean.lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM))
            # This makes the step as large as AdamW's usually is, so one rate serves both (Liu et al. 2025).
            weight.mul_(1 - rate * self.weight_decay).add_(update, alpha=-rate * 0.2 * max(weight.shape) ** 0.5)
        # Vectors are spared weight decay: a rare token's bias is far below zero, and must stay there.
        vectors = {index: gradients.pop(index) for index in list(gradients) if self.parameters[index].ndim < 2}
        self._adamw(gradients, rate, self.weight_decay)
        self._adamw(vectors, rate, 0.0)

    def _adamw(self, gradients: dict[int, Tensor], rate: float, weight_decay: float) -> None:
        means, squares, steps = (
            [self.state[f"{at}/{part}"] for at in gradients] for part in ("mean", "square", "step")
        )
        adamw(
            [self.parameters[index] for index in gradients],
            list(gradients.values()),
            means,
            squares,
            [],
            steps,
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=rate,
            weight_decay=weight_decay,
            eps=1e-8,
            maximize=False,
        )


def inner_matrices(backbone: nn.Module) -> list[nn.Parameter]:
    """What Muon suits: not tables with a row for each token, nor vectors."""
    layers = (each for each in backbone.modules() if not isinstance(each, nn.Embedding))
    return [each for layer in layers for each in layer.parameters(recurse=False) if each.ndim == 2]


def _orthogonalised(matrix: Tensor) -> Tensor:
    """With all its singular values brought near 1, by Jordan's (2024) Newton-Schulz iteration."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    first, second, third = _NEWTON_SCHULZ
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(_ROUNDS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=second, alpha=third), matrix, beta=first)
    return matrix
