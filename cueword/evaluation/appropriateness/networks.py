"""BERT and a Llama language model, written out so that a batch's tokens lie in one matrix with no padding.

A text attends only to itself and to its context. So Llama reads a context once, however many responses follow it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from tokenizers import BertWordPieceTokenizer, Tokenizer
from torch import Tensor
from torch.nn import functional

from cueword.core.errors import CuewordError
from cueword.core.files import read_json
from cueword.models.kernels.linear import frozen_linear

Layer = Callable[[Tensor], Tensor]

MOST_TOKENS = 96  # that are read of a context, from its end, and of a response, from its start
_MOST_CONTEXT = 64  # BERT reads the context again with each response


class Text(NamedTuple):
    ids: list[int]
    start: int = 0  # the position of its first token
    context: int | None = None  # for Llama, the place in the batch of the text that a response follows
    response_tokens: int = 0  # for BERT, how many of its last tokens are the response's


class Network:
    def __init__(self, folder: Path, device: torch.device, int8: bool = False) -> None:
        self.folder, self.device, self.config = folder, device, read_json(folder / "config.json")
        self._int8 = int8
        try:
            self._stored = {_plain(name): each for name, each in load_file(folder / "model.safetensors").items()}
        except SafetensorError as error:
            raise CuewordError(f"the model in {folder} does not load ({error}); fetch it again") from None
        if (file := folder / "tokenizer.json").exists():
            self.tokeniser = Tokenizer.from_file(str(file))
        else:
            self.tokeniser = BertWordPieceTokenizer(str(folder / "vocab.txt"), lowercase=False)
        self.tokeniser.no_padding()
        self.tokeniser.no_truncation()

    def _ids(self, text: str) -> list[int]:
        return list(self.tokeniser.encode(text, add_special_tokens=False).ids)

    def _weights(self, *names: str) -> Tensor:
        if missing := [name for name in names if name not in self._stored]:
            raise CuewordError(f"the weights in {self.folder} lack {missing[0]}; fetch them again")
        return torch.cat([self._stored.pop(name) for name in names]).to(self.device, torch.float32)

    def _linear(self, *names: str) -> Layer:
        """One product for several layers that read the same input."""
        bias = self._weights(*(f"{name}.bias" for name in names)) if f"{names[0]}.bias" in self._stored else None
        return frozen_linear(self._weights(*(f"{name}.weight" for name in names)), bias, self._int8)

    def _joined(self, lists: Iterable[Iterable[int]]) -> Tensor:
        return torch.tensor([each for numbers in lists for each in numbers], device=self.device)


class Bert(Network):
    def __init__(self, folder: Path, device: torch.device, int8: bool = False) -> None:
        super().__init__(folder, device, int8)
        tables = (self._weights(f"embeddings.{kind}_embeddings.weight") for kind in ("word", "position", "token_type"))
        self._words, self._positions, self._sides = tables
        self._first_norm = self._norm("embeddings")
        self._layers = [
            (
                self._linear(*(f"{at}.attention.self.{part}" for part in ("query", "key", "value"))),
                *(self._linear(f"{at}.{part}.dense") for part in ("attention.output", "intermediate", "output")),
                *(self._norm(f"{at}.{part}") for part in ("attention.output", "output")),
            )
            for at in (f"encoder.layer.{number}" for number in range(self.config["num_hidden_layers"]))
        ]
        head = ["pooler.dense", "cls.seq_relationship"] if "cls.seq_relationship.weight" in self._stored else []
        self._next_sentence = [self._linear(name) for name in head]
        self._start, self._end = self.tokeniser.encode("").ids  # [CLS] and [SEP]
        self._limit = min(MOST_TOKENS, len(self._positions) // 2 - 2)

    def text(self, first: str, second: str | None = None) -> Text:
        """One text, or a context and a response that read each other."""
        said = [] if second is None else [*self._ids(second)[: self._limit], self._end]
        context = self._ids(first)[-min(self._limit, _MOST_CONTEXT) :]
        return Text([self._start, *context, self._end, *said], response_tokens=len(said))

    def states(self, batch: Sequence[Text]) -> Iterator[tuple[Tensor, ...]]:
        """After each layer, each text's states."""
        positions = (range(len(text.ids)) for text in batch)
        sides = ([0] * (len(text.ids) - text.response_tokens) + [1] * text.response_tokens for text in batch)
        states = self._words[self._joined(text.ids for text in batch)] + self._sides[self._joined(sides)]
        states = self._first_norm(states + self._positions[self._joined(positions)])
        for project, merge, widen, narrow, first_norm, second_norm in self._layers:
            heads = project(states).unflatten(1, (3, self.config["num_attention_heads"], -1))
            states = first_norm(states + merge(_attend(heads[:, 0], heads[:, 1:], batch, causal=False)))
            states = second_norm(states + narrow(functional.gelu(widen(states))))
            yield states.split([len(text.ids) for text in batch])

    def follows(self, starts: Tensor) -> Tensor:
        """From last states of [CLS], the next-sentence head's log-odds. A model saved without that head gives 0."""
        if not self._next_sentence:
            return starts.new_zeros(len(starts))
        pool, classify = self._next_sentence
        return -classify(pool(starts).tanh()).diff()[:, 0]

    def _norm(self, name: str) -> Layer:
        weight, bias = (self._weights(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        eps = self.config.get("layer_norm_eps", 1e-12)
        return partial(functional.layer_norm, normalized_shape=weight.shape, weight=weight, bias=bias, eps=eps)


class Llama(Network):
    def __init__(self, folder: Path, device: torch.device, int8: bool = False) -> None:
        super().__init__(folder, device, int8)
        self._words = self._weights("embed_tokens.weight")
        self._layers = [
            (
                self._linear(*(f"{at}.self_attn.{part}_proj" for part in "qkv")),
                self._linear(f"{at}.self_attn.o_proj"),
                self._linear(f"{at}.mlp.gate_proj", f"{at}.mlp.up_proj"),
                self._linear(f"{at}.mlp.down_proj"),
                *(self._norm(f"{at}.{part}_layernorm") for part in ("input", "post_attention")),
            )
            for at in (f"layers.{number}" for number in range(self.config["num_hidden_layers"]))
        ]
        self._last_norm = self._norm("norm")
        self._stored.setdefault("lm_head.weight", self._words)
        self._logits = self._linear("lm_head")

    def context(self, text: str) -> Text:
        return Text([self.config["bos_token_id"], *self._ids(text)[-MOST_TOKENS:]])

    def response(self, text: str, batch: Sequence[Text], context: int) -> Text:
        return Text(self._ids(text)[:MOST_TOKENS], len(batch[context].ids), context)

    def log_probabilities(self, batch: Sequence[Text]) -> tuple[Tensor, ...]:
        """Of each response's tokens."""
        asking, known = self.config["num_attention_heads"], self.config["num_key_value_heads"]
        states, rotate = self._words[self._joined(text.ids for text in batch)], self._rotation(batch)
        for project, merge, widen, narrow, first_norm, second_norm in self._layers:
            heads = project(first_norm(states)).unflatten(1, (asking + 2 * known, -1))
            queries, keys = rotate(heads[:, :-known]).split([asking, known], dim=1)
            states = states + merge(_attend(queries, torch.stack([keys, heads[:, -known:]], 1), batch, causal=True))
            gate, values = widen(second_norm(states)).chunk(2, dim=1)
            states = states + narrow(functional.silu(gate) * values)
        parts = states.split([len(text.ids) for text in batch])
        said = [(text.ids, text.context, own) for text, own in zip(batch, parts, strict=True)]
        before = [torch.cat([parts[context][-1:], own[:-1]]) for _, context, own in said if context is not None]
        wanted = self._joined(ids for ids, context, _ in said if context is not None)
        losses = functional.cross_entropy(self._logits(self._last_norm(torch.cat(before))), wanted, reduction="none")
        return tuple((-losses).split(list(map(len, before))))

    def _rotation(self, batch: Sequence[Text]) -> Layer:
        width = self._words.shape[1] // self.config["num_attention_heads"]
        rates = self.config.get("rope_parameters", self.config)["rope_theta"] ** (-torch.arange(0, width, 2) / width)
        positions = self._joined(range(text.start, text.start + len(text.ids)) for text in batch)
        angles = positions[:, None, None] * rates.to(self.device)
        cosines, sines = angles.cos().tile(2), torch.cat([-angles.sin(), angles.sin()], dim=2)
        return lambda heads: heads * cosines + heads.roll(width // 2, dims=2) * sines

    def _norm(self, name: str) -> Layer:
        weight, eps = self._weights(f"{name}.weight"), self.config["rms_norm_eps"]
        return partial(functional.rms_norm, normalized_shape=list(weight.shape), weight=weight, eps=eps)


def _plain(name: str) -> str:
    """Checkpoints of different ages name the same weights differently."""
    return name.removeprefix("bert.").removeprefix("model.").replace(".gamma", ".weight").replace(".beta", ".bias")


def _attend(queries: Tensor, memory: Tensor, batch: Sequence[Text], causal: bool) -> Tensor:
    """`queries` are (tokens, heads, width), and `memory` is (tokens, key and value, heads, width)."""
    lengths = [len(text.ids) for text in batch]
    memories, attended = memory.split(lengths), []
    for text, asking, seen in zip(batch, queries.split(lengths), memories, strict=True):
        if text.context is not None:
            seen = torch.cat([memories[text.context], seen])
        mask = seen.new_ones(len(asking), len(seen), dtype=torch.bool).tril(len(seen) - len(asking)) if causal else None
        keys, values = seen[None].permute(2, 0, 3, 1, 4)
        found = functional.scaled_dot_product_attention(
            asking.transpose(0, 1)[None], keys, values, mask, enable_gqa=True
        )
        attended.append(found[0].transpose(0, 1))
    return torch.cat(attended).flatten(1)
