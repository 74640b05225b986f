import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw


class AdamW:
    """torch's fused AdamW, by its functional form: the class imports torch's compiler, which takes over a second."""

    def __init__(self, parameters: list[nn.Parameter], weight_decay: float) -> None:
        self.parameters, self.weight_decay = parameters, weight_decay
        self.state: dict[str, Tensor] = {}
        for index, each in enumerate(parameters):
            self.state[f"{index}/step"] = torch.zeros((), device=each.device)
            self.state |= {f"{index}/{moment}": torch.zeros_like(each) for moment in ("mean", "square")}

    def load(self, state: dict[str, Tensor]) -> None:
        for name, tensor in self.state.items():
            tensor.copy_(state[name])

    @torch.no_grad()
    def step(self, rate: float) -> None:
        gradients = {index: each.grad for index, each in enumerate(self.parameters) if each.grad is not None}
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
            weight_decay=self.weight_decay,
            eps=1e-8,
            maximize=False,
        )
