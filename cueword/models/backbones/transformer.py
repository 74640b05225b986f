"""An encoder-decoder Transformer with pre-norm layers. Training and search run the same layers.

Tokens lie in rows, [N, width], with no padding. Only attention sees them text by text.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from cueword.core.devices import on_host
from cueword.core.limits import bounded
from cueword.models.backbones.base import Backbone, Encoded
from cueword.models.batch import Batch, Posts
from cueword.models.kernels.dedup import RowWise
from cueword.models.kernels.dropout import Dropout
from cueword.models.kernels.linear import Linear, widened
from cueword.models.settings import NetworkSettings
from cueword.text.vocabulary import EOS

Cache = list[Tensor]  # each decoder layer's keys and values so far, [steps, hypotheses, 2 * hidden]

_INPUT_GAIN, _POSITION_GAIN = 2.0, 0.25  # so that at the start a token counts for more than its place


@dataclass(frozen=True)
class TransformerSettings(NetworkSettings):
    encoder_layers: int = bounded(2, ge=1)
    attention_heads: int = bounded(4, ge=1)
    feed_forward: int = bounded(0, ge=0)  # 0 is four times `hidden`

    def __post_init__(self) -> None:
        if self.hidden % self.attention_heads:
            raise ValueError(f"hidden, {self.hidden}, must be a multiple of attention_heads, {self.attention_heads}")


class Grid(NamedTuple):
    """Where each row stands among `texts` of `length` places."""

    texts: int
    length: int
    places: Tensor | None = None  # [N]; None if the rows fill the grid in order

    def pad(self, rows: Tensor) -> Tensor:
        if self.places is not None:
            rows = rows.new_zeros(self.texts * self.length, rows.shape[1]).index_copy_(0, self.places, rows)
        return rows.view(self.texts, self.length, -1)

    def unpad(self, padded: Tensor) -> Tensor:
        rows = padded.flatten(0, 1)
        return rows if self.places is None else rows.index_select(0, self.places)


class Layer(nn.Module):
    """Self-attention, attention to the post in the decoder, and a feed-forward network. Each starts by adding zero."""

    def __init__(self, settings: TransformerSettings, decodes: bool) -> None:
        super().__init__()
        width, inner = settings.hidden, settings.feed_forward or 4 * settings.hidden
        self.own = Branch(width, 3 * width, width, settings.dropout)  # queries, keys and values in one product
        self.post = Branch(width, width, width, settings.dropout) if decodes else None
        self.feed_forward = Branch(width, inner, inner, settings.dropout)

    def forward(self, rows: Tensor, attend: RowWise, attend_to_post: RowWise | None = None) -> Tensor:
        rows = self.own(rows, attend)
        if self.post:
            rows = self.post(rows, attend_to_post)
        fed: Tensor = self.feed_forward(rows, _squared_relu)
        return fed


class Branch(nn.Module):
    def __init__(self, width: int, given: int, taken: int, dropout: float) -> None:
        super().__init__()
        self.norm, self.dropout = nn.LayerNorm(width), Dropout(dropout)
        self.into, self.back = Linear(width, given, bias=False), Linear(taken, width, bias=False)
        nn.init.zeros_(self.back.weight)

    def forward(self, rows: Tensor, mix: RowWise) -> Tensor:
        added: Tensor = self.dropout(self.back(mix(self.into(self.norm(rows)))))
        return rows + added


class Transformer(Backbone):
    Settings = TransformerSettings

    settings: TransformerSettings

    def __init__(self, settings: TransformerSettings, size: int, heads: int, cued: bool) -> None:
        super().__init__(settings, size, heads, cued)
        width = settings.hidden
        self.encoder_input = Linear(settings.embedding, width, bias=False)
        self.decoder_input = Linear((1 + cued) * settings.embedding, width, bias=False)
        self.encoder = nn.ModuleList(Layer(settings, decodes=False) for _ in range(settings.encoder_layers))
        self.decoder = nn.ModuleList(Layer(settings, decodes=True) for _ in range(settings.decoder_layers))
        self.encoder_norm, self.decoder_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.memory = Linear(width, settings.decoder_layers * 2 * width + settings.embedding, bias=False)
        self.readout = Linear(width, (heads + 1) * settings.embedding)  # the last part queries the post's words
        self.dropout = Dropout(settings.dropout)
        for each in (self.encoder_input, self.decoder_input):
            nn.init.normal_(each.weight, std=_INPUT_GAIN / each.in_features**0.5)
        nn.init.zeros_(self.readout.weight)

    def encode(self, posts: Posts) -> Encoded:
        """The states are the keys and values of each decoder layer, and then those of the shortcut."""
        # Places count back from the end, so the post has the same ones however many turns come before it.
        places = posts.lengths[:, None] - 1 - torch.arange(posts.ids.shape[1], device=posts.ids.device)
        real = places >= 0
        filled = real.flatten().nonzero()[:, 0] if on_host(real) and not real.all() else None
        grid = Grid(len(real), real.shape[1], filled)
        words = self.dropout(self.embedding(ids := grid.unpad(posts.ids)))
        rows = self.encoder_input(words) + self._positions(grid.length)[grid.unpad(places)]
        mask = self._nearness(grid.length).masked_fill(~real[:, None, None], -torch.inf)
        for layer in self.encoder:
            rows = layer(rows, partial(self._attend_within, grid, mask))
        rows = self.encoder_norm(rows)
        mean = (widened((real / posts.lengths[:, None]).to(rows))[:, None] @ widened(grid.pad(rows)))[:, 0].to(rows)
        memory, words = self.memory(rows), words * (ids != EOS)[:, None]  # so attending to EOS takes no word
        return Encoded(grid.pad(torch.cat([memory, words.to(memory)], dim=1)), posts.lengths, mean)

    def force(self, encoded: Encoded, batch: Batch, cues: Tensor) -> Tensor:
        steps = len(batch.sizes)
        grid = Grid(len(batch.pairs), steps, batch.rows * steps + batch.steps)
        future = torch.ones(steps, steps, dtype=torch.bool, device=cues.device).triu(1)
        attend = partial(self._attend_within, grid, self._nearness(steps).masked_fill(future, -torch.inf))
        rows = self._inputs(batch.last_tokens, cues) + self._positions(steps)[batch.steps]
        return self._decode(rows, grid, self._remember(encoded), lambda _, projected: attend(projected))

    def start(self, encoded: Encoded) -> tuple[tuple[Tensor, ...], Cache]:
        empty = encoded.states.new_empty(0, len(encoded.states), 2 * self.settings.hidden)
        return tuple(part.contiguous() for part in self._remember(encoded)), [empty] * len(self.decoder)

    def step(
        self, memory: tuple[Tensor, ...], cache: Cache, parents: Tensor, tokens: Tensor, cues: Tensor
    ) -> tuple[Cache, Tensor]:
        steps, width = len(cache[0]) + 1, self.settings.hidden
        grown = [past.new_empty(steps, len(tokens), 2 * width) for past in cache]
        mask = self._nearness(steps)[:, :, -1:]

        def attend(depth: int, projected: Tensor) -> Tensor:
            torch.index_select(cache[depth], 1, parents.flatten(), out=grown[depth][:-1])
            grown[depth][-1] = projected[:, width:]
            (queries,) = self._by_head(projected[:, None, :width])
            return _attention(queries, *self._by_head(grown[depth].transpose(0, 1)), mask=mask)[:, 0]

        # A post's hypotheses attend to it together, as the steps of one response do in training.
        rows = self._inputs(tokens, cues) + self._positions(steps)[-1]
        return grown, self._decode(rows, Grid(*parents.shape), memory, attend)

    def _inputs(self, tokens: Tensor, cues: Tensor) -> Tensor:
        ids = torch.stack([tokens, cues], dim=1) if self.cued else tokens[:, None]
        rows: Tensor = self.decoder_input(self.dropout(self.embedding(ids).flatten(1)))
        return rows

    def _remember(self, encoded: Encoded) -> tuple[Tensor, ...]:
        """The mask of the posts' padding, then the shortcut's keys and values, and then each layer's."""
        real = torch.arange(encoded.states.shape[1], device=encoded.states.device) < encoded.lengths[:, None]
        widths = [2 * len(self.decoder) * self.settings.hidden, 2 * self.settings.embedding]
        layers, shortcut = widened(encoded.states).split(widths, dim=2)
        return torch.where(real, 0.0, -torch.inf)[:, None, None], *shortcut[:, None].chunk(2, 3), *self._by_head(layers)

    def _decode(
        self, rows: Tensor, grid: Grid, memory: tuple[Tensor, ...], attend: Callable[[int, Tensor], Tensor]
    ) -> Tensor:
        def attend_to_post(keys: Tensor, values: Tensor, queries: Tensor) -> Tensor:
            return grid.unpad(_attention(self._by_head(grid.pad(queries))[0], keys, values, mask=memory[0]))

        for depth, (layer, keys, values) in enumerate(zip(self.decoder, memory[3::2], memory[4::2], strict=True)):
            rows = layer(rows, partial(attend, depth), partial(attend_to_post, keys, values))
        projected: Tensor = self.readout(self.decoder_norm(rows)).unflatten(1, (self.heads + 1, -1))
        # The shortcut (Nguyen and Chiang 2018): the heads score by the same table, so they favour the word attended to.
        words = grid.unpad(_attention(grid.pad(projected[:, -1])[:, None], *memory[1:3], mask=memory[0]))
        return (projected[:, :-1] + words[:, None]).flatten(1)

    def _attend_within(self, grid: Grid, mask: Tensor, projected: Tensor) -> Tensor:
        return grid.unpad(_attention(*self._by_head(grid.pad(widened(projected))), mask=mask)).to(projected)

    def _by_head(self, joined: Tensor) -> tuple[Tensor, ...]:
        """[B, T, parts * hidden] to that many parts of [B, heads, T, hidden / heads]."""
        heads = self.settings.attention_heads
        parts = joined.unflatten(2, (-1, heads, self.settings.hidden // heads)).unbind(2)
        return tuple(part.transpose(1, 2) for part in parts)

    def _positions(self, length: int) -> Tensor:
        """[length, hidden] sines and cosines."""
        table, width = self.embedding.weight, self.settings.hidden
        columns = torch.arange(width, device=table.device)
        angles = torch.arange(length, device=table.device)[:, None] * 1000 ** (columns // 2 * (-2 / width))
        return _POSITION_GAIN * (angles + columns % 2 * (torch.pi / 2)).sin()

    def _nearness(self, length: int) -> Tensor:
        """[1, heads, length, length] ALiBi: each head's own penalty on attending far away."""
        device, heads = self.embedding.weight.device, self.settings.attention_heads
        places, slopes = (
            torch.arange(length, device=device),
            torch.exp2(torch.arange(heads, device=device) * -8 / heads),
        )
        return (places[:, None] - places).abs() * -slopes[None, :, None, None]


def _squared_relu(rows: Tensor) -> Tensor:
    return rows.relu_() * rows


def _attention(*queries_keys_values: Tensor, mask: Tensor) -> Tensor:
    """[B, T, hidden]"""
    queries, keys, values = queries_keys_values
    if queries.is_cpu and queries.dtype == torch.bfloat16:  # where torch's fused kernel takes eight times as long
        mixed = torch.add(mask.to(queries), queries @ keys.mT, alpha=queries.shape[3] ** -0.5).softmax(3) @ values
    else:
        mixed = scaled_dot_product_attention(queries.to(keys), keys, values, mask.to(keys))
    return mixed.to(queries).transpose(1, 2).flatten(2)
