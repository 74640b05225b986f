"""Times fairseq's attentional LSTM on a workload: `fairseq_lstm.py WORKLOAD decode|train`."""

import json
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from fairseq.criterions.cross_entropy import CrossEntropyCriterion
from fairseq.data import Dictionary
from fairseq.data.language_pair_dataset import collate
from fairseq.models.lstm import LSTMDecoder, LSTMEncoder, LSTMModel
from fairseq.optim.adam import Adam
from fairseq.sequence_generator import SequenceGenerator
from fairseq.utils import clip_grad_norm_

BATCH_SIZES = (16, 32, 64)  # the best of these counts


class Peer:
    def __init__(self, work: dict[str, Any]) -> None:
        self.work, self.words = work, Dictionary()
        for index in range(len(self.words), work["size"]):
            self.words.add_symbol(str(index))
        width, hidden = work["embedding"], work["hidden"]
        encoder = LSTMEncoder(self.words, width, hidden, left_pad=False)
        shared = {"pretrained_embed": encoder.embed_tokens, "share_input_output_embed": True}
        self.model = LSTMModel(
            encoder, LSTMDecoder(self.words, width, hidden, width, encoder_output_units=hidden, **shared)
        )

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

        def rate(posts: list[list[int]], size: int) -> float:
            posts, start = sorted(posts, key=len), time.perf_counter()
            for first in range(0, len(posts), size):
                found = generator.generate([self.model], self.batch(posts[first : first + size]))
                assert all(len(best["tokens"]) == work["steps"] for best, *_ in found)
            return len(posts) / (time.perf_counter() - start)

        rate(work["posts"][:8], 8)
        batched = max(rate(work["posts"], size) for size in BATCH_SIZES)
        return {"batched": batched, "single": rate(work["posts"][: work["singles"]], 1)}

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
        start = time.perf_counter()
        return {"training": sum(step(*batch) for batch in self.work["batches"]) / (time.perf_counter() - start)}


if __name__ == "__main__":
    torch.manual_seed(1)
    print(json.dumps(getattr(Peer(json.loads(Path(sys.argv[1]).read_bytes())), sys.argv[2])()))
