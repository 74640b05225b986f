"""The recurrence of equation 3, for training and for search.

The paper multiplies [k; y; c] by one matrix for the gates, and [y; c; h] by one for each head. Here
each source has its own columns of those matrices, so its product can be made once and shared: a
token's among the rows that hold it, a post's among all steps, a hypothesis's among its children.
"""

from typing import NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, pad

from cueword.models.attention import Attention, Memory
from cueword.models.cells import CELLS, CellState
from cueword.models.products import Linear
from cueword.models.settings import NetworkSettings
from cueword.models.sharing import RowWise, distinct


class _Products(NamedTuple):
    from_state: list[RowWise]  # for each layer
    from_below: list[RowWise]  # for each but the first


class Decoder(nn.Module):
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
        self.dropout = nn.Dropout(settings.dropout)

    def first_layers(self, last_encoded: Tensor) -> list[CellState]:
        return [(last_encoded,) * self.cell.parts for _ in self.from_state]

    def inputs(self, embedding: nn.Embedding, tokens: Tensor, cues: Tensor) -> Tensor:
        """The share of the gates and the heads that comes from the last token and the cue."""
        tokens, token_places = distinct(tokens)
        by_token: Tensor = self.from_token(self.dropout(embedding(tokens)))
        if not self.from_cue:
            return by_token.index_select(0, token_places)
        cues, cue_places = distinct(cues)
        by_cue = pad(self.from_cue(self.dropout(embedding(cues))), (0, self.widths[1]))
        places = torch.stack([token_places, cue_places + len(tokens)], dim=1)
        return embedding_bag(places, torch.cat([by_token, by_cue]), mode="sum")  # looks up and adds in one pass

    def force(self, encoded: Tensor, last: Tensor, lengths: Tensor, inputs: Tensor, sizes: list[int]) -> Tensor:
        """Teacher forcing: the heads' readout for every target, [N, heads * E]."""
        memory, layers = self.attention.remember(encoded, lengths), self.first_layers(last)
        from_context, query = self.from_context.at_each_step(), self.attention.query.at_each_step()
        products, hiddens, readouts = self._products(), [], []
        for step_inputs in inputs.split(sizes):
            if len(step_inputs) < len(memory.keys):
                going = slice(len(step_inputs))
                memory, layers = memory.take(going), [tuple(part[going] for part in state) for state in layers]
            weights = self.attention(memory, query(layers[-1][0]))
            context = from_context(torch.bmm(weights[:, None], memory.values)[:, 0])
            layers, readout = self._step(context.add_(step_inputs), layers, products, lambda rows: rows)
            hiddens.append(layers[-1][0])
            readouts.append(readout)
        return self._read(torch.cat(readouts), torch.cat(hiddens))

    def remember(self, encoded: Tensor, lengths: Tensor) -> Memory:
        """For search. A beam mixes a post's states many times, so they are projected before the mixing."""
        return self.attention.remember(encoded, lengths, self.from_context)

    def advance(
        self, memory: Memory, layers: list[CellState], parents: Tensor, inputs: Tensor
    ) -> tuple[list[CellState], Tensor]:
        """One step of search, in which each hypothesis continues the row of `layers` that is its parent, [B, K]."""
        rows, places = distinct(parents.flatten())
        posts = torch.arange(len(places), device=places.device) // parents.shape[1]
        layers = [tuple(part.index_select(0, rows) for part in state) for state in layers]
        weights = self.attention.for_owners(memory, layers[-1][0], torch.empty_like(rows).scatter_(0, places, posts))
        # Equation 4, added in place to what the token and the cue give.
        by_post = inputs.view(*parents.shape, -1)
        by_post.baddbmm_(weights[places].view(*parents.shape, -1).to(inputs), memory.values)
        layers, readout = self._step(inputs, layers, self._products(), lambda rows: rows.index_select(0, places))
        return layers, self._read(readout, layers[-1][0])

    def _products(self) -> _Products:
        stacks = cast(list[list[Linear]], [self.from_state, self.from_below])
        return _Products(*([each.at_each_step() for each in stack] for stack in stacks))

    def _step(
        self, inputs: Tensor, layers: list[CellState], products: _Products, to_children: RowWise
    ) -> tuple[list[CellState], Tensor]:
        gates, readout = inputs.split(self.widths, dim=1)
        updated: list[CellState] = []
        for depth, state in enumerate(layers):
            if depth:
                gates = products.from_below[depth - 1](self.dropout(updated[-1][0]))
            from_state = to_children(products.from_state[depth](state[0]))
            updated.append(self.cell.update(gates, from_state, to_children(state[-1])))
        return updated, readout

    def _read(self, readout: Tensor, hidden: Tensor) -> Tensor:
        from_hidden: Tensor = self.from_hidden(self.dropout(hidden))
        return readout + from_hidden
