"""The paper's network: an LSTM or GRU encoder and decoder, with additive attention."""

from typing import NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, pad
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from cueword.core.devices import on_host
from cueword.models.backbones.base import Backbone, Encoded
from cueword.models.batch import Batch, Posts
from cueword.models.kernels.cells import CELLS, CellState
from cueword.models.kernels.dedup import RowWise, distinct, skip_padding
from cueword.models.kernels.dropout import Dropout
from cueword.models.kernels.linear import Linear, Matmul, widened
from cueword.models.settings import NetworkSettings

_KEYS_IN_CACHE = 2**21


class Recurrent(Backbone):
    def __init__(self, settings: NetworkSettings, size: int, heads: int, cued: bool) -> None:
        super().__init__(settings, size, heads, cued)
        self.encoder, self.decoder = Encoder(settings), Decoder(settings, heads, cued)

    def encode(self, posts: Posts) -> Encoded:
        encoded: Encoded = self.encoder(self.embedding, posts)
        return encoded

    def force(self, encoded: Encoded, batch: Batch, cues: Tensor) -> Tensor:
        return self.decoder.force(encoded, self.decoder.inputs(self.embedding, batch.last_tokens, cues), batch.sizes)

    def start(self, encoded: Encoded) -> tuple[tuple[Tensor, ...], list[CellState]]:
        """A beam mixes a post's states many times, so they are projected before the mixing."""
        memory = self.decoder.attention.remember(encoded.states, encoded.lengths, self.decoder.from_context)
        return memory._replace(values=widened(memory.values)), self.decoder.first_layers(encoded.summary)

    def step(
        self, memory: tuple[Tensor, ...], cache: list[CellState], parents: Tensor, tokens: Tensor, cues: Tensor
    ) -> tuple[list[CellState], Tensor]:
        return self.decoder.advance(Memory(*memory), cache, parents, self.decoder.inputs(self.embedding, tokens, cues))


class Encoder(nn.Module):
    """One left-to-right layer, so the padding after a post cannot reach its states."""

    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__()
        network = {"lstm": nn.LSTM, "gru": nn.GRU}[settings.cell]
        self.network = network(settings.embedding, settings.hidden, batch_first=True)
        self.cell, self.dropout = CELLS[settings.cell], Dropout(settings.dropout)
        self._from_token, self._from_state = Matmul(), Matmul()

    def forward(self, embedding: nn.Embedding, posts: Posts) -> Encoded:
        # cuDNN's recurrent layers turn any autocast into float16, in which these gradients would underflow.
        with torch.autocast("cpu" if posts.ids.is_cpu else "cuda", enabled=False):
            if on_host(posts.ids):
                states = self._step_by_step(embedding, posts)
            else:
                states, _ = self.network(self.dropout(embedding(posts.ids)))
        last = states[torch.arange(len(states), device=states.device), posts.lengths - 1]
        return Encoded(self.dropout(states.contiguous()), posts.lengths, last)

    def _step_by_step(self, embedding: nn.Embedding, posts: Posts) -> Tensor:
        """torch's layer on a CPU multiplies padding and repeated tokens, and lays out its weights on every call."""
        ((token_weight, state_weight, token_bias, state_bias),) = self.network.all_weights
        places = torch.arange(posts.ids.numel()).view_as(posts.ids)
        packed = pack_padded_sequence(places, posts.lengths, batch_first=True, enforce_sorted=False)
        if self.dropout.active:  # each occurrence of a token has its own mask, so none can share a product
            embedded = self.dropout(embedding(posts.ids)).flatten(0, 1).index_select(0, packed.data)
            inputs = self._from_token(embedded, token_weight, token_bias)
        else:
            ids, repeats = distinct(posts.ids.take(packed.data))
            inputs = self._from_token(embedding(ids), token_weight, token_bias).index_select(0, repeats)
        first, *later = inputs.split(packed.batch_sizes.tolist())
        zeros = first.new_zeros(len(first), self.network.hidden_size)
        steps = [self.cell.update(first, state_bias.repeat(len(first), 1), zeros)]
        from_state = self._from_state.at_each_step(state_weight, state_bias)
        for from_token in later:
            hidden, carried = (steps[-1][part][: len(from_token)] for part in (0, -1))
            steps.append(self.cell.update(from_token, from_state(hidden), carried))
        return pad_packed_sequence(packed._replace(data=torch.cat([step[0] for step in steps])), batch_first=True)[0]


class Memory(NamedTuple):
    """What the decoder attends to. It is held once per post, however wide the beam."""

    keys: Tensor  # [B, S, H]
    values: Tensor  # [B, S, D]
    padding: Tensor  # [B, S]


class Attention(nn.Module):
    """Equations 4 to 6. v·tanh(x) is 2v·σ(2x) less a constant that softmax ignores; σ costs a CPU a third as much."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        # The two halves of W_att, so that each post and each decoder state is multiplied once.
        self.key = Linear(hidden, hidden, bias=False)
        self.query = Linear(hidden, hidden, bias=False)
        self.energy = nn.Parameter(torch.empty(hidden).uniform_(-(hidden**-0.5), hidden**-0.5))  # v

    def remember(self, states: Tensor, lengths: Tensor, project: RowWise | None = None) -> Memory:
        padding = torch.arange(states.shape[1], device=states.device) >= lengths[:, None]
        values = skip_padding(padding, project, states) if project else states
        return Memory(2 * skip_padding(padding, self.key, states), values, padding)

    def forward(self, memory: Memory, queries: Tensor) -> Tensor:
        """The weights [B, S] of one `query` for each post."""
        energies = self._energies(memory.keys + 2 * queries[:, None])
        return _weights(energies, memory.padding)

    def for_owners(self, memory: Memory, hidden: Tensor, owners: Tensor) -> Tensor:
        """The weights [R, S] of any number of states, whose posts `owners` names."""
        queries, padding = 2 * self.query(hidden)[:, None], memory.padding[owners]
        energies = torch.empty_like(padding, dtype=self.energy.dtype)
        # A CPU takes a few rows at a time, which stay in cache and need little of the padding.
        size = _KEYS_IN_CACHE // memory.keys[0].numel() + 1 if on_host(owners) else len(owners)
        for rows in (slice(start, start + size) for start in range(0, len(owners), size)):
            width = int((~padding[rows]).any(0).sum()) if size < len(owners) else None
            keys = memory.keys[owners[rows], :width]
            energies[rows, :width] = self._energies(keys.add_(queries[rows]))
        return _weights(energies, padding)

    def _energies(self, joined: Tensor) -> Tensor:
        return (widened(joined.sigmoid_()) @ widened(2 * self.energy)).to(joined)


def _weights(energies: Tensor, padding: Tensor) -> Tensor:
    return widened(energies).masked_fill(padding, -torch.inf).softmax(1).to(energies)


class _Matmuls(NamedTuple):
    from_state: list[RowWise]  # for each layer
    from_below: list[RowWise]  # for each but the first


class Decoder(nn.Module):
    """Equation 3.

    The paper multiplies [k; y; c] by one matrix for the gates, and [y; c; h] by one for each head. Here
    each input has its own columns of those matrices, so its product can be made once and shared: a
    token's among the rows that hold it, a post's among all steps, a hypothesis's among its children.
    """

    def __init__(self, settings: NetworkSettings, heads: int, cued: bool) -> None:
        super().__init__()
        self.cell = CELLS[settings.cell]
        hidden, gates, readout = settings.hidden, self.cell.gates * settings.hidden, heads * settings.embedding
        self.widths = [gates, readout]
        self.attention = Attention(hidden)
        self.from_token = Linear(settings.embedding, gates + readout)
        self.from_cue = Linear(settings.embedding, gates, bias=False) if cued else None
        self.from_context = Linear(hidden, gates + readout, bias=False)
        self.from_state = nn.ModuleList(Linear(hidden, gates) for _ in range(settings.decoder_layers))
        self.from_below = nn.ModuleList(Linear(hidden, gates) for _ in range(settings.decoder_layers - 1))
        self.from_hidden = Linear(hidden, readout, bias=False)
        self.dropout = Dropout(settings.dropout)

    def first_layers(self, last_encoded: Tensor) -> list[CellState]:
        return [(last_encoded,) * self.cell.parts for _ in self.from_state]

    def inputs(self, embedding: nn.Embedding, tokens: Tensor, cues: Tensor) -> Tensor:
        """The share of the gates and the heads that comes from the last token and the cue."""
        if self.dropout.active:  # each occurrence of a token has its own mask, so none can share a product
            apart: Tensor = self.from_token(self.dropout(embedding(tokens)))
            return (
                apart + pad(self.from_cue(self.dropout(embedding(cues))), (0, self.widths[1]))
                if self.from_cue
                else apart
            )
        tokens, token_places = distinct(tokens)
        by_token: Tensor = self.from_token(embedding(tokens))
        if not self.from_cue:
            return by_token.index_select(0, token_places)
        cues, cue_places = distinct(cues)
        by_cue = pad(self.from_cue(embedding(cues)), (0, self.widths[1]))
        places = torch.stack([token_places, cue_places + len(tokens)], dim=1)
        return embedding_bag(places, torch.cat([by_token, by_cue]), mode="sum")  # looks up and adds in one pass

    def force(self, encoded: Encoded, inputs: Tensor, sizes: list[int]) -> Tensor:
        """Teacher forcing: the heads' readout for every target, [N, heads * E]."""
        memory, layers = self.attention.remember(encoded.states, encoded.lengths), self.first_layers(encoded.summary)
        from_context, query = self.from_context.at_each_step(), self.attention.query.at_each_step()
        matmuls, hiddens, readouts = self._matmuls(), [], []
        for step_inputs in inputs.split(sizes):
            if len(step_inputs) < len(memory.keys):
                going = slice(len(step_inputs))
                memory = Memory(*(part[going] for part in memory))
                layers = [tuple(part[going] for part in state) for state in layers]
            weights = self.attention(memory, query(layers[-1][0]))
            context = from_context(torch.bmm(weights[:, None], memory.values)[:, 0])
            layers, readout = self._step(context.add_(step_inputs), layers, matmuls, lambda rows: rows)
            hiddens.append(layers[-1][0])
            readouts.append(readout)
        return self._read(torch.cat(readouts), torch.cat(hiddens))

    def advance(
        self, memory: Memory, layers: list[CellState], parents: Tensor, inputs: Tensor
    ) -> tuple[list[CellState], Tensor]:
        """One step of search, in which each hypothesis continues the row of `layers` that is its parent, [B, K]."""
        rows, places = distinct(parents.flatten())
        posts = torch.arange(len(places), device=places.device) // parents.shape[1]
        layers = [tuple(part.index_select(0, rows) for part in state) for state in layers]
        weights = self.attention.for_owners(memory, layers[-1][0], torch.empty_like(rows).scatter_(0, places, posts))
        # Equation 4, added in place to what the token and the cue give.
        by_post = inputs.view(*parents.shape, -1).to(memory.values)
        by_post.baddbmm_(weights[places].view(*parents.shape, -1).to(by_post), memory.values)
        inputs = by_post.flatten(0, 1).to(inputs)
        layers, readout = self._step(inputs, layers, self._matmuls(), lambda rows: rows.index_select(0, places))
        return layers, self._read(readout, layers[-1][0])

    def _matmuls(self) -> _Matmuls:
        stacks = cast(list[list[Linear]], [self.from_state, self.from_below])
        return _Matmuls(*([each.at_each_step() for each in stack] for stack in stacks))

    def _step(
        self, inputs: Tensor, layers: list[CellState], matmuls: _Matmuls, to_children: RowWise
    ) -> tuple[list[CellState], Tensor]:
        gates, readout = inputs.split(self.widths, dim=1)
        updated: list[CellState] = []
        for depth, state in enumerate(layers):
            if depth:
                gates = matmuls.from_below[depth - 1](self.dropout(updated[-1][0]))
            from_state = to_children(matmuls.from_state[depth](state[0]))
            updated.append(self.cell.update(gates, from_state, to_children(state[-1])))
        return updated, readout

    def _read(self, readout: Tensor, hidden: Tensor) -> Tensor:
        from_hidden: Tensor = self.from_hidden(self.dropout(hidden))
        return readout + from_hidden
