"""Times fairseq on a workload: `fairseq_models.py WORKLOAD decode|train lstm|transformer`."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import torch

# Python 3.14 refuses some of its command-line options, and torch no longer has TorchScript. Neither is timed.
with patch("argparse._ActionsContainer.add_argument"), patch("torch.jit.script", lambda code: code, create=True):
    import fairseq  # noqa: F401

from fairseq.criterions.cross_entropy import CrossEntropyCriterion
from fairseq.data import Dictionary
from fairseq.data.language_pair_dataset import collate
from fairseq.models.lstm import LSTMDecoder, LSTMEncoder, LSTMModel
from fairseq.models.transformer import TransformerConfig, TransformerModelBase
from fairseq.optim.adam import Adam
from fairseq.sequence_generator import SequenceGenerator
from fairseq.utils import clip_grad_norm_
from rates import decoding_rates, rate


def lstm(words: Dictionary, sizes: dict[str, int]) -> Any:
    width, hidden = sizes["embedding"], sizes["hidden"]
    encoder = LSTMEncoder(words, width, hidden, left_pad=False)
    shared = {"pretrained_embed": encoder.embed_tokens, "share_input_output_embed": True}
    return LSTMModel(encoder, LSTMDecoder(words, width, hidden, width, encoder_output_units=hidden, **shared))


def transformer(words: Dictionary, sizes: dict[str, int]) -> Any:
    config = TransformerConfig(share_all_embeddings=True)
    for side, layers in ((config.encoder, sizes["encoder_layers"]), (config.decoder, sizes["decoder_layers"])):
        side.layers, side.embed_dim, side.ffn_embed_dim = layers, sizes["hidden"], sizes["feed_forward"]
        side.attention_heads, side.normalize_before = sizes["attention_heads"], True
    config.decoder.input_dim = config.decoder.output_dim = sizes["hidden"]
    config.checkpoint_activations = False
    return TransformerModelBase.build_model(config, SimpleNamespace(source_dictionary=words, target_dictionary=words))


class Peer:
    def __init__(self, work: dict[str, Any], network: str) -> None:
        self.work, self.words = work, Dictionary()
        for index in range(len(self.words), work["size"]):
            self.words.add_symbol(str(index))
        recurrent = network == "lstm"
        self.model = lstm(self.words, work["recurrent"]) if recurrent else transformer(self.words, work["transformer"])

    def batch(self, posts: list[list[int]], responses: list[list[int]] | None = None) -> Any:
        def ended(ids: list[int]) -> torch.Tensor:
            return torch.tensor([*(max(index, self.words.nspecial) for index in ids), self.words.eos()])

        samples = [
            {"id": row, "source": ended(post), "target": ended(responses[row]) if responses else None}
            for row, post in enumerate(posts)
        ]
        return collate(samples, self.words.pad(), self.words.eos(), left_pad_source=False)

    def decode(self) -> dict[str, float]:
        work, last = self.work, self.work["steps"] - 1
        generator = SequenceGenerator(
            [self.model.eval()], self.words, work["beam"], max_len_b=last, min_len=last, no_repeat_ngram_size=3
        )

        def answer(posts: list[list[int]]) -> None:
            found = generator.generate([self.model], self.batch(posts))
            assert all(len(best["tokens"]) == work["steps"] for best, *_ in found)

        return dict(decoding_rates(answer, work))

    def train(self) -> dict[str, float]:
        criterion = CrossEntropyCriterion(SimpleNamespace(target_dictionary=self.words), sentence_avg=False)
        parameters = list(self.model.train().parameters())
        optimiser = Adam(parameters, lr=1e-4, weight_decay=1e-7)

        def step(posts: list[list[int]], responses: list[list[int]]) -> int:
            optimiser.zero_grad()
            loss, tokens, _ = criterion(self.model, self.batch(posts, responses))
            (loss / tokens).backward()
            clip_grad_norm_(parameters, 10.0)
            optimiser.step()
            return len(posts)

        step(*self.work["batches"][-1])  # the largest, after which memory is in its steady state
        return {"training": rate(lambda: sum(step(*batch) for batch in self.work["batches"]))}


if __name__ == "__main__":
    workload, task, network = sys.argv[1:]
    torch.manual_seed(1)
    print(json.dumps(getattr(Peer(json.loads(Path(workload).read_bytes()), network), task)()))
