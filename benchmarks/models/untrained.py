"""Models of the paper's size with random weights, made to do the work that trained ones would."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cueword.models.backbones.base import Encoded
from cueword.models.batch import Posts
from cueword.models.distributions import Distribution
from cueword.models.methods.base import Latest, Method, Stage, State
from cueword.models.methods.cwdsv import CWDSV
from cueword.models.methods.dvs2s import DVS2S
from cueword.models.methods.s2sa import S2SA
from cueword.text.cues import cue_labels
from cueword.text.ragged import Ragged
from cueword.text.vocabulary import EOS, UNK

_FUNCTION_WORDS = 700
_NARROWEST_CUE = 20  # in place of a narrower one, which could end the response before its last step


class Replaying(CWDSV):
    """Random weights could choose a flattering vocabulary, so a beam gets the prefixes of real responses."""

    scripts: Tensor  # [responses, steps, 3]: the token and the cue before each step, and the cue at it
    places: int  # 1 if a post's whole beam follows one response; else each of so many places follows its own

    def per_post(self, posts: Posts, encoded: Encoded) -> tuple[Tensor, ...]:
        chosen = posts.ids.sum(1, keepdim=True) * self.places + torch.arange(self.places, device=self.device)
        return (self.scripts[chosen % len(self.scripts)],)

    def step(self, state: State, stage: Stage, latest: Latest) -> tuple[State, Distribution]:
        (scripts,) = state.per_post
        width = len(latest.cue) // len(scripts)
        last_token, last_cue, cue = scripts[:, :width, 0].expand(-1, width, -1).flatten(0, 1).T
        if stage == "token":
            state = replace(state, per_post=(scripts[:, :, 1:],))
            return super().step(state, stage, Latest(latest.token, cue, latest.live))
        state = self.advance(state, Latest(latest.token, last_cue, latest.live))
        labelled = Latest(last_token, last_cue, latest.live)
        return state, self._choose_cue(state.readout.chunk(2, dim=1)[0], labelled)


def untrained(name: str, work: dict[str, Any], decoding: bool) -> Method:
    torch.manual_seed(1)
    size, layers = work["size"], 3 if name == "cwdsv_enhanced" else 1
    settings = {"embedding": work["embedding"], "hidden": work["hidden"], "decoder_layers": layers}
    model: Method
    if name == "s2sa":
        model = S2SA(settings, size, {})
    elif name == "dvs2s":
        function_words, content_words = torch.arange(size).tensor_split([_FUNCTION_WORDS])
        model = DVS2S(settings, size, {"function_words": function_words, "content_words": content_words})
    elif decoding:
        model = Replaying(settings, size, {"scripts": _scripts(Ragged.from_lists(work["replay"]), work["steps"])})
        model.places = work["beam"] if name == "cwdsv_base_mixed" else 1
    else:
        model = CWDSV(settings, size, {})
    for key, bias in model.named_parameters():
        if key in ("token_bias", "cue_bias"):  # Zipf's law, as training starts them
            bias.data = -torch.arange(1.0, size + 1).log()
    return model


def _scripts(responses: Ragged, steps: int) -> Tensor:
    """Each begins where a response does. If that one is short, the next follows it."""
    targets, cues = responses.append(EOS), cue_labels(responses).values
    at = (targets.offsets[:-1, None] + np.arange(steps)) % len(cues)
    widened = cues.clip(_NARROWEST_CUE)
    last_cues = np.where(cues == EOS, EOS, widened)[at - 1]
    last_tokens = np.where((targets.values == cues)[at - 1], last_cues, UNK)  # it only tells whether a cue is due
    return torch.tensor(np.stack([last_tokens, last_cues, widened[at]], axis=2)).long()
