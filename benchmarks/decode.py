"""Decoding speed at the paper's size, on the test posts of the project in the current folder.

    python -m benchmarks.decode

The weights are random and every response takes 12 steps. Random weights could choose a flattering
vocabulary, so CWDSV's prefixes are replayed from the cue labels of real responses, with ids stretched
to the paper's vocabulary: each post's beam gets the widths of one training response.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from cueword.devices import choose_device
from cueword.models.batch import Examples, Posts
from cueword.models.choice import Choice
from cueword.models.cwdsv import CWDSV
from cueword.models.dvs2s import DVS2S, DVS2SSettings
from cueword.models.s2sa import S2SA
from cueword.models.seq2seq import Latest, Seq2Seq, Stage, State
from cueword.models.settings import NetworkSettings
from cueword.search.responder import Responder
from cueword.search.settings import SearchSettings
from cueword.text.ragged import Ragged
from cueword.text.vocabulary import EOS, UNK, VOCABULARY_SCHEMA, Vocabulary
from cueword.training.batches import read_examples, read_posts

SIZE, STEPS, FUNCTION_WORDS = 49_850, 12, 700
PAPER = NetworkSettings(embedding=300, hidden=1024)


class Replaying(CWDSV):
    """Does CWDSV's real work, but on the prefixes of real responses."""

    script: Tensor  # [responses, 1 + STEPS, 2]: the token and the cue before each step, and after the last

    def per_post(self, posts: Posts, last_encoded: Tensor) -> tuple[Tensor, ...]:
        return (self.script[posts.ids.sum(1) % len(self.script)],)

    def step(self, state: State, stage: Stage, latest: Latest) -> tuple[State, Choice]:
        (script,) = state.per_post
        token, cue = script[:, 0].repeat_interleave(len(latest.cue) // len(script), dim=0).T
        if stage == "token":
            return super().step(state, stage, Latest(latest.token, cue, latest.live))
        state = self.advance(replace(state, per_post=(script[:, 1:],)), latest)
        return state, self._choose_cue(state.readout.chunk(2, dim=1)[0], Latest(token, cue, latest.live))


def models(examples: Examples) -> dict[str, Seq2Seq]:
    stretch = (SIZE - 1) / int(examples.responses.values.max())
    assert examples.cues is not None
    rows = [
        [(EOS, EOS), *zip(tokens, cues, strict=False)][: STEPS + 1]
        for tokens, cues in zip(examples.responses.to_lists(), examples.cues.to_lists(), strict=True)
        if len(tokens) == STEPS and UNK not in tokens
    ]
    if not rows:
        raise SystemExit(f"no training response has {STEPS} tokens; use a larger corpus")
    shortlist = {"function_words": torch.arange(FUNCTION_WORDS), "content_words": torch.arange(FUNCTION_WORDS, SIZE)}
    made: dict[str, Seq2Seq] = {
        "s2sa": S2SA(PAPER, SIZE, {}),
        "cwdsv_base": Replaying(PAPER, SIZE, {"script": (torch.tensor(rows) * stretch).long()}),
        "cwdsv_enhanced": Replaying(
            replace(PAPER, decoder_layers=3), SIZE, {"script": (torch.tensor(rows) * stretch).long()}
        ),
        "dvs2s": DVS2S(DVS2SSettings(embedding=PAPER.embedding, hidden=PAPER.hidden), SIZE, shortlist),
    }
    for model in made.values():
        for name, bias in model.named_parameters():
            if name in ("token_bias", "cue_bias"):  # Zipf's law, as training starts them; nothing ends early
                bias.data = -torch.arange(1.0, SIZE + 1).log()
                bias.data[EOS] = -50
    return made


def posts_per_second(responder: Responder, batches: list[list[list[int]]], beam: int) -> float:
    start = time.perf_counter()
    steps = [len(best.vocabulary_sizes) for batch in batches for best, *_ in responder(batch, beam)]
    assert set(steps) == {STEPS}, "every system must do the same number of steps"
    return len(steps) / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, default=100)
    parser.add_argument("--beam", type=int, default=10)
    parser.add_argument("--rounds", type=int, default=3, help="the systems take turns, and the median counts")
    arguments = parser.parse_args()

    torch.manual_seed(1)
    posts = list(read_posts(Path("data/ids/test.parquet")).values())[: arguments.posts]
    tokens = [(str(index), False, True, 1, 1, 1.0) for index in range(SIZE)]
    vocabulary = Vocabulary(pa.table(list(zip(*tokens, strict=True)), schema=VOCABULARY_SCHEMA))
    responders = {
        name: Responder(
            model.to(choose_device()).eval().requires_grad_(False), vocabulary, SearchSettings(max_length=STEPS)
        )
        for name, model in models(read_examples(Path("data/ids"), Path("data/labels/cwdsv"), "train")).items()
    }
    print(f"{len(posts)} posts of {Ragged.from_lists(posts).lengths.mean():.1f} tokens, beam {arguments.beam}; posts/s")
    for title, batches in (("batched", [posts]), ("one at a time", [[post] for post in posts[:10]])):
        rounds = [
            [posts_per_second(each, batches, arguments.beam) for each in responders.values()]
            for _ in range(arguments.rounds)
        ]
        print(
            f"{title:14}",
            *(f"{name} {rate:.1f}" for name, rate in zip(responders, np.median(rounds, 0), strict=True)),
            sep="  ",
        )


if __name__ == "__main__":
    main()
