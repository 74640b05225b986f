import torch
from torch import Tensor, nn

_LEVELS = 2**16


class Dropout(nn.Dropout):
    """torch's own draws a whole number for each element on a CPU. Here one makes four, in a quarter of the time."""

    @property
    def active(self) -> bool:
        return self.training and self.p > 0

    def forward(self, input: Tensor) -> Tensor:
        if not self.active:
            return input
        if not input.is_cpu:
            return super().forward(input)
        dropped = min(round(self.p * _LEVELS), _LEVELS - 1)
        bits = torch.empty((input.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
        draws = bits.view(torch.int16)[: input.numel()].view(input.shape)
        kept = torch.ge(draws, dropped - _LEVELS // 2, out=input.new_empty(input.shape))
        return input * kept.mul_(_LEVELS / (_LEVELS - dropped))
