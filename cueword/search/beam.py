"""The one search, batched across posts. A step is a list of stages: cue then token, or token alone."""

import torch
from torch import Tensor

from cueword.core.devices import on_host
from cueword.models.batch import Posts
from cueword.models.choice import Choice
from cueword.models.seq2seq import Latest, Seq2Seq, Stage
from cueword.search.harvest import Harvest, Hypothesis
from cueword.search.paths import CUE, FORCED, SIZE, TOKEN, Beam
from cueword.search.picks import Picks
from cueword.search.rules import Rules

_STEPS_UNSEEN = 4  # a GPU runs this far ahead before the host looks for finished posts


@torch.inference_mode()
def beam_search(model: Seq2Seq, posts: Posts, rules: Rules, width: int, picks: Picks) -> list[list[Hypothesis]]:
    """Each post's finished hypotheses, best first; or if it has none, its best unfinished one."""
    state, beam = model.start(posts), Beam.start(len(posts.ids), model.device)
    harvest = Harvest(beam, rules, width, cued="cue" in model.stages)
    ceilings = None if on_host(beam.paths) else torch.full((len(posts.ids),), model.size - 1)

    for step in range(rules.settings.max_length):
        beam = beam.next_step()
        for stage in model.stages:
            latest = Latest(beam.paths[:, -1, TOKEN], beam.paths[:, -1, CUE], beam.live, ceilings)
            state, choice = model.step(state, stage, latest)
            if (step, stage) == (0, picks.opening_stage):
                choice = rules.opening(choice)
            beam, parents = _branch(beam, stage, choice, rules, width, picks)
            state = model.reorder(state, parents)
        harvest.add(beam)
        beam = beam.without_ended
        if not _is_time_to_look(beam, step):
            continue
        if not (going := harvest.going()):
            break
        if len(going) < len(beam.posts):
            (beam, places), picks = beam.keep(going), picks.keep(going)
            state = model.reorder(state, places)
        if ceilings is not None:
            ceilings = (beam.paths[:, -1, CUE] * beam.live).view_as(beam.log_probs).amax(1).cpu()
    return harvest.results()


def _is_time_to_look(beam: Beam, step: int) -> bool:
    return on_host(beam.paths) or step % _STEPS_UNSEEN == 0


def _branch(beam: Beam, stage: Stage, choice: Choice, rules: Rules, width: int, picks: Picks) -> tuple[Beam, Tensor]:
    """Extend every hypothesis by one choice, and keep each post's best. Also gives their parents' places."""
    step = beam.paths.shape[1] - 2
    allowed = rules.candidates(stage, choice, beam.paths, picks.needs(step, stage, width))
    log_probs, ids = picks.narrow(step, stage, allowed)

    totals = (beam.log_probs.view(-1, 1) + log_probs).view(len(beam.posts), -1)
    per_post = totals.shape[1]
    totals, best = totals.topk(min(width, per_post))
    best += torch.arange(0, ids.numel(), per_post, device=best.device)[:, None]
    parents = best // ids.shape[1]

    paths = beam.paths.index_select(0, parents.view(-1))
    paths[:, -1, TOKEN if stage == "token" else CUE] = ids.take(best).view(-1)
    if stage == "token":
        paths[:, -1, SIZE] = choice.sizes.take(parents).view(-1)
        if rules.forced:
            paths[:, -1, FORCED] = rules.forced.progress(paths)
    return Beam(beam.posts, totals, paths), parents
