import torch
from torch import Tensor, nn

from cueword.models.settings import NetworkSettings


class Encoder(nn.Module):
    """One left-to-right layer, so the padding after a post cannot reach its states."""

    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__()
        network = {"lstm": nn.LSTM, "gru": nn.GRU}[settings.cell]
        self.network = network(settings.embedding, settings.hidden, batch_first=True)

    def forward(self, embedded: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """[B, S, E] to every state [B, S, H], and each post's last [B, H]."""
        # cuDNN's recurrent layers turn any autocast into float16, in which these gradients would underflow.
        with torch.autocast(embedded.device.type, enabled=False):
            states, _ = self.network(embedded)
        return states, states[torch.arange(len(states), device=states.device), lengths - 1]
