"""A Transformer of torch's own layers, written as a user might: it has what a recurrent network never needed."""

from dataclasses import dataclass

import torch
from torch import nn

from cueword.models.backbones.base import Backbone, Encoded
from cueword.models.settings import NetworkSettings


class Transformer(Backbone):
    @dataclass(frozen=True)
    class Settings(NetworkSettings):
        attention_heads: int = 2

    def __init__(self, settings, size, heads, cued):
        super().__init__(settings, size, heads, cued)
        layer = (settings.hidden, settings.attention_heads, 2 * settings.hidden, settings.dropout)
        self.encoder = nn.TransformerEncoderLayer(*layer, batch_first=True)
        self.decoder = nn.TransformerDecoderLayer(*layer, batch_first=True)
        self.from_token = nn.Linear(settings.embedding, settings.hidden)
        self.from_cue = nn.Linear(settings.embedding, settings.hidden)  # unused by a method without cues
        self.readout = nn.Linear(settings.hidden, heads * settings.embedding)
        waves = torch.arange(64.0)[:, None] * torch.linspace(0.1, 2, settings.hidden)
        self.register_buffer("positions", waves.sin(), persistent=False)
        self.register_buffer("future", torch.ones(64, 64, dtype=torch.bool).triu(1))
        self.register_buffer("scale", torch.tensor(0.7))

    def encode(self, posts):
        inputs = self.from_token(self.embedding(posts.ids)) + self.positions[: posts.ids.shape[1]]
        states = self.encoder(inputs, src_key_padding_mask=_padding(inputs, posts.lengths))
        return Encoded(states, posts.lengths, states[:, 0])

    def force(self, encoded, batch, cues):
        inputs = batch.padded(self._inputs(batch.last_tokens, cues))
        return self._decode(inputs, encoded.states, encoded.lengths)[batch.rows, batch.steps]

    def start(self, encoded):
        return (encoded.states, encoded.lengths), encoded.states[:, :0]

    def step(self, memory, cache, parents, tokens, cues):
        cache = torch.cat([cache[parents.flatten()], self._inputs(tokens, cues)[:, None]], dim=1)
        return cache, self._decode(cache, *(part.repeat_interleave(parents.shape[1], dim=0) for part in memory))[:, -1]

    def _inputs(self, tokens, cues):
        inputs = self.from_token(self.embedding(tokens)) * self.scale
        return inputs + self.from_cue(self.embedding(cues)) if self.cued else inputs

    def _decode(self, inputs, states, lengths):
        steps = inputs.shape[1]
        masks = {"tgt_mask": self.future[:steps, :steps], "memory_key_padding_mask": _padding(states, lengths)}
        return self.readout(self.decoder(inputs + self.positions[:steps], states, **masks))


def _padding(states, lengths):
    return torch.arange(states.shape[1], device=states.device) >= lengths[:, None]
