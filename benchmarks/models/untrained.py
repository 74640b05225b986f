"""Models of the paper's size with random weights, made to do the work that trained ones would."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from cueword.models.backbones.base import Encoded
from cueword.models.batch import Posts
from cueword.models.distributions import Distribution
from cueword.models.methods.base import Latest, Method, Stage, State
from cueword.models.methods.cwdsv import CWDSV
from cueword.models.methods.dvs2s import DVS2S
from cueword.models.methods.s2sa import S2SA
from cueword.models.methods.s2sa_pmi import S2SAPMI
from cueword.search.beam import STEPS_UNSEEN
from cueword.text.cues import cue_labels
from cueword.text.ragged import Ragged
from cueword.text.vocabulary import EOS, UNK, VOCABULARY_SCHEMA, Vocabulary

PAPER: dict[str, Any] = {
    "size": 49_850,
    "beam": 10,
    "steps": 12,
    "recurrent": {"embedding": 300, "hidden": 1024},
    "transformer": {
        "backbone": "transformer",
        "embedding": 512,
        "hidden": 512,
        "feed_forward": 2048,
        "attention_heads": 8,
        "encoder_layers": 6,
        "decoder_layers": 2,
    },
}
_FUNCTION_WORDS = 700
_NARROWEST_CUE = 20  # in place of a narrower one, which could end the response before its last step


class Replaying(CWDSV):
    """Random weights could choose a flattering vocabulary, so a beam gets the prefixes of real responses."""

    scripts: Tensor  # [responses, steps, 3]: the token and the cue before each step, and the cue at it
    places: int  # 1 if a post's whole beam follows one response; else each of so many places follows its own
    _looked: Tensor | None = None

    def per_post(self, posts: Posts, encoded: Encoded) -> tuple[Tensor, ...]:
        chosen = posts.ids.sum(1, keepdim=True) * self.places + torch.arange(self.places, device=self.device)
        return (self.scripts[chosen % len(self.scripts)],)

    def step(self, state: State, stage: Stage, latest: Latest) -> tuple[State, Distribution]:
        (scripts,) = state.per_post
        width = len(latest.cue) // len(scripts)
        last_token, last_cue, cue = scripts[:, :width, 0].expand(-1, width, -1).flatten(0, 1).T
        if latest.ceilings is not self._looked:  # a GPU's search has just fetched the real cues, so fetch these
            ahead = scripts[:, :, :STEPS_UNSEEN, 1:]
            self._looked, self._ceilings = (
                latest.ceilings,
                ahead.where(ahead != EOS, self.size - 1).amax((1, 2, 3)).cpu(),
            )
        ceilings = None if latest.ceilings is None else self._ceilings
        if stage == "token":
            state = replace(state, per_post=(scripts[:, :, 1:],))
            return super().step(state, stage, Latest(latest.token, cue, latest.live, ceilings))
        state = self.advance(state, Latest(latest.token, last_cue, latest.live))
        labelled = Latest(last_token, last_cue, latest.live, ceilings)
        return state, self._choose_cue(state.readout.chunk(2, dim=1)[0], labelled)


def untrained(name: str, work: dict[str, Any], decoding: bool) -> Method:
    """`name` is a system's, with `mixed` in it if each place of a beam should have prefixes of its own."""
    torch.manual_seed(1)
    size, parts = work["size"], name.split("_")
    settings = work["transformer" if "transformer" in parts else "recurrent"]
    settings = settings | {"decoder_layers": 3} if "enhanced" in parts else settings
    model: Method
    if "pmi" in parts:  # each token has one cue
        ids = torch.arange(size)
        table = {"row_starts": torch.arange(size + 1), "columns": ids % 50, "pmi": torch.rand(size)}
        model = S2SAPMI(settings, size, table | {"eligible": ids[-50:]})
    elif parts[0] in ("s2sa", "transformer"):
        model = S2SA(settings, size, {})
    elif parts[0] == "dvs2s":
        function_words, content_words = torch.arange(size).tensor_split([_FUNCTION_WORDS])
        model = DVS2S(settings, size, {"function_words": function_words, "content_words": content_words})
    elif decoding:
        model = Replaying(settings, size, {"scripts": _scripts(Ragged.from_lists(work["replay"]), work["steps"])})
        model.places = work["beam"] if "mixed" in parts else 1
    else:
        model = CWDSV(settings, size, {})
    for key, weight in model.named_parameters():
        if key in ("token_bias", "cue_bias"):  # Zipf's law, as training starts them
            weight.data = -torch.arange(1.0, size + 1).log()
        elif weight.dim() == 2 and not weight.any():  # a Transformer's branches start at zero
            torch.nn.init.normal_(weight, std=0.02)
    return model


def numbered_vocabulary(size: int) -> Vocabulary:
    tokens = [(str(index), False, True, 1, 1, 1.0) for index in range(size)]
    return Vocabulary(pa.table(list(zip(*tokens, strict=True)), schema=VOCABULARY_SCHEMA))


def _scripts(responses: Ragged, steps: int) -> Tensor:
    """Each begins where a response does. If that one is short, the next follows it."""
    targets, cues = responses.append(EOS), cue_labels(responses).values
    at = (targets.offsets[:-1, None] + np.arange(steps)) % len(cues)
    widened = cues.clip(_NARROWEST_CUE)
    last_cues = np.where(cues == EOS, EOS, widened)[at - 1]
    last_tokens = np.where((targets.values == cues)[at - 1], last_cues, UNK)  # it only tells whether a cue is due
    return torch.tensor(np.stack([last_tokens, last_cues, widened[at]], axis=2)).long()
