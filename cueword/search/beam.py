"""The one beam search, batched across posts. A step is a list of stages: cue then token, or token alone."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from cueword.models.batch import Posts
from cueword.models.choice import Choice
from cueword.models.seq2seq import Latest, Seq2Seq, Stage
from cueword.search.rules import NOTHING, Rules
from cueword.text.vocabulary import EOS

_TOKEN, _CUE, _SIZE = range(3)


@dataclass(frozen=True)
class Hypothesis:
    ids: list[int]  # without EOS
    cues: list[int]  # at each step; empty for a model without cues
    vocabulary_sizes: list[int]  # at each step
    log_prob: float
    score: float  # what responses are ranked by
    finished: bool


@dataclass(frozen=True)
class _Beam:
    """K places for each of the B posts still being answered."""

    posts: list[int]
    log_probs: Tensor  # [B, K]; -inf marks an empty place
    paths: Tensor  # [B * K, 1 + steps, 3]: token, cue and vocabulary size, after a start of EOS

    def latest(self) -> Latest:
        return Latest(self.paths[:, -1, _TOKEN], self.paths[:, -1, _CUE], self.log_probs.flatten() > -torch.inf)

    def places(self, rows: list[int]) -> Tensor:
        return torch.arange(len(self.paths), device=self.paths.device).view(len(self.posts), -1)[rows]


@torch.no_grad()
def beam_search(model: Seq2Seq, posts: Posts, rules: Rules, width: int) -> list[list[Hypothesis]]:
    """Each post's finished hypotheses, best first; or if it has none, its best unfinished one."""
    count = len(posts.ids)
    state = model.start(posts)
    beam = _Beam(list(range(count)), state.readout.new_zeros(count, 1), posts.ids.new_full((count, 1, 3), EOS))
    found: list[list[Hypothesis]] = [[] for _ in range(count)]

    for step in range(rules.settings.max_length):
        before = beam
        # The new step starts as a copy of the last, and each stage overwrites its part.
        beam = replace(beam, paths=torch.cat([beam.paths, beam.paths[:, -1:]], dim=1))
        for stage in model.stages:
            state, choice = model.step(state, stage, beam.latest())
            beam, parents = _branch(beam, stage, choice, rules, width)
            state = model.reorder(state, parents)

        tokens, _, live = beam.latest()
        ended = live & (tokens == EOS)
        for place, hypothesis in _hypotheses(beam, ended, model, rules):
            found[beam.posts[place // beam.log_probs.shape[1]]].append(hypothesis)
        beam = replace(beam, log_probs=beam.log_probs.masked_fill(ended.view_as(beam.log_probs), -torch.inf))

        going = []
        for row, (post, alive) in enumerate(zip(beam.posts, beam.log_probs.isfinite().any(1).tolist(), strict=True)):
            if alive and len(found[post]) < width and step + 1 < rules.settings.max_length:
                going.append(row)
            elif not found[post]:
                found[post].append(_best_unfinished(beam if alive else before, row, model, rules))
        if not going:
            break
        if len(going) < len(beam.posts):
            places = beam.places(going)
            state = model.reorder(state, places)
            beam = _Beam([beam.posts[row] for row in going], beam.log_probs[going], beam.paths[places.flatten()])
    return [sorted(hypotheses, key=lambda each: -each.score) for hypotheses in found]


def _branch(beam: _Beam, stage: Stage, choice: Choice, rules: Rules, width: int) -> tuple[_Beam, Tensor]:
    """Extend every hypothesis by one choice, and keep each post's best. Also gives their parents' places."""
    banned = rules.not_now(stage, beam.paths[:, 1:-1, _TOKEN])
    spares = int((banned != NOTHING).sum(1).max())
    log_probs, ids = choice.top(width + spares, rules.never[stage])  # [B * K, candidates]
    log_probs = log_probs.masked_fill((ids[:, :, None] == banned[:, None]).any(2), -torch.inf)

    totals = (beam.log_probs.view(-1, 1) + log_probs).view(len(beam.posts), -1)
    totals, best = totals.topk(min(width, totals.shape[1]))
    best += torch.arange(len(best), device=best.device)[:, None] * (ids.numel() // len(best))
    parents = best // ids.shape[1]

    paths = beam.paths[parents.flatten()]
    paths[:, -1, _TOKEN if stage == "token" else _CUE] = ids.flatten()[best.flatten()]
    paths[:, -1, _SIZE] = choice.sizes[parents.flatten()]
    return _Beam(beam.posts, totals, paths), parents


def _hypotheses(beam: _Beam, wanted: Tensor, model: Seq2Seq, rules: Rules) -> list[tuple[int, Hypothesis]]:
    places = wanted.nonzero()[:, 0]
    paths, log_probs = beam.paths[places, 1:].mT.tolist(), beam.log_probs.flatten()[places].tolist()
    hypotheses = []
    for (tokens, cues, sizes), log_prob in zip(paths, log_probs, strict=True):
        ids = [token for token in tokens if token != EOS]
        score = log_prob / max(rules.divisor(tokens), 1)
        hypotheses.append(Hypothesis(ids, cues if "cue" in model.stages else [], sizes, log_prob, score, EOS in tokens))
    return list(zip(places.tolist(), hypotheses, strict=True))


def _best_unfinished(beam: _Beam, row: int, model: Seq2Seq, rules: Rules) -> Hypothesis:
    """The likeliest live hypothesis that has a whole word, cut after its last one."""
    wanted = torch.zeros_like(beam.log_probs, dtype=torch.bool)
    wanted[row] = beam.log_probs[row].isfinite()
    live = [hypothesis for _, hypothesis in _hypotheses(beam, wanted.flatten(), model, rules)]
    best = max(live, key=lambda each: (rules.whole_words(each.ids) > 0, each.log_prob))
    kept = rules.whole_words(best.ids) or len(best.ids)
    return replace(best, ids=best.ids[:kept], cues=best.cues[:kept], vocabulary_sizes=best.vocabulary_sizes[:kept])
