import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from cueword.core.devices import on_host
from cueword.models.batch import Posts
from cueword.models.cells import CELLS
from cueword.models.products import Products
from cueword.models.settings import NetworkSettings
from cueword.models.sharing import RowWise, once_per_id


class Encoder(nn.Module):
    """One left-to-right layer, so the padding after a post cannot reach its states."""

    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__()
        network = {"lstm": nn.LSTM, "gru": nn.GRU}[settings.cell]
        self.network = network(settings.embedding, settings.hidden, batch_first=True)
        self.cell = CELLS[settings.cell]
        self._from_token, self._from_state = Products(), Products()

    def forward(self, embed: RowWise, posts: Posts) -> tuple[Tensor, Tensor]:
        """Every state [B, S, H], and each post's last [B, H]."""
        # cuDNN's recurrent layers turn any autocast into float16, in which these gradients would underflow.
        with torch.autocast("cpu" if posts.ids.is_cpu else "cuda", enabled=False):
            states = self._step_by_step(embed, posts) if on_host(posts.ids) else self.network(embed(posts.ids))[0]
        return states.contiguous(), states[torch.arange(len(states), device=states.device), posts.lengths - 1]

    def _step_by_step(self, embed: RowWise, posts: Posts) -> Tensor:
        """torch's layer on a CPU multiplies padding and repeated tokens, and lays out its weights on every call."""
        ((token_weight, state_weight, token_bias, state_bias),) = self.network.all_weights
        packed = pack_padded_sequence(posts.ids, posts.lengths, batch_first=True, enforce_sorted=False)
        inputs = once_per_id(lambda ids: self._from_token(embed(ids), token_weight, token_bias), packed.data)
        first, *later = inputs.split(packed.batch_sizes.tolist())
        zeros = first.new_zeros(len(first), self.network.hidden_size)
        steps = [self.cell.update(first, state_bias.repeat(len(first), 1), zeros)]
        from_state = self._from_state.at_each_step(state_weight, state_bias)
        for from_token in later:
            hidden, carried = (steps[-1][part][: len(from_token)] for part in (0, -1))
            steps.append(self.cell.update(from_token, from_state(hidden), carried))
        return pad_packed_sequence(packed._replace(data=torch.cat([step[0] for step in steps])), batch_first=True)[0]
