"""The one search, batched across posts. A step is a list of stages: cue then token, or token alone."""

import torch
from torch import Tensor

from cueword.core.devices import on_host
from cueword.models.batch import Posts
from cueword.models.distributions import Distribution
from cueword.models.methods.base import Latest, Method, Stage
from cueword.search.constraints import Constraints
from cueword.search.hypotheses import FinishedHypotheses, Hypothesis
from cueword.search.paths import CUE, FORCED, SIZE, TOKEN, Beam
from cueword.search.pausing import pausing
from cueword.search.sampling import Sampler

STEPS_UNSEEN = 4  # a GPU runs this far ahead before the host looks for finished posts


@torch.inference_mode()
def beam_search(
    model: Method, posts: Posts, constraints: Constraints, width: int, sampler: Sampler
) -> list[list[Hypothesis]]:
    """Each post's finished hypotheses, best first; or if it has none, its best unfinished one."""
    state, beam = model.start(posts), Beam.start(len(posts.ids), model.device)
    finished = FinishedHypotheses(beam, constraints, width, cued="cue" in model.stages)
    ceilings = None if on_host(beam.paths) else torch.full((len(posts.ids),), model.size - 1)

    for step in pausing(range(constraints.settings.max_length)):
        beam = beam.next_step()
        for stage in model.stages:
            latest = Latest(beam.paths[:, -1, TOKEN], beam.paths[:, -1, CUE], beam.live, ceilings)
            state, distribution = model.step(state, stage, latest)
            if (step, stage) == (0, sampler.opening_stage):
                distribution = constraints.opening(distribution)
            beam, parents = _branch(beam, stage, distribution, constraints, width, sampler)
            state = model.reorder(state, parents)
        finished.add(beam)
        beam = beam.without_ended
        if not _is_time_to_look(beam, step):
            continue
        if not (going := finished.going()):
            break
        if len(going) < len(beam.posts):
            (beam, places), sampler = beam.keep(going), sampler.keep(going)
            state = model.reorder(state, places)
        if ceilings is not None:
            ceilings = (beam.paths[:, -1, CUE] * beam.live).view_as(beam.log_probs).amax(1).cpu()
    return finished.results()


def _is_time_to_look(beam: Beam, step: int) -> bool:
    return on_host(beam.paths) or step % STEPS_UNSEEN == 0


def _branch(
    beam: Beam, stage: Stage, distribution: Distribution, constraints: Constraints, width: int, sampler: Sampler
) -> tuple[Beam, Tensor]:
    """Extend every hypothesis by one choice, and keep each post's best. Also gives their parents' places."""
    step = beam.paths.shape[1] - 2
    allowed = constraints.candidates(stage, distribution, beam.paths, sampler.needs(step, stage, width))
    log_probs, ids = sampler.narrow(step, stage, allowed)

    totals = (beam.log_probs.view(-1, 1) + log_probs).view(len(beam.posts), -1)
    per_post = totals.shape[1]
    totals, best = totals.topk(min(width, per_post))
    best += torch.arange(0, ids.numel(), per_post, device=best.device)[:, None]
    parents = best // ids.shape[1]

    paths = beam.paths.index_select(0, parents.view(-1))
    paths[:, -1, TOKEN if stage == "token" else CUE] = ids.take(best).view(-1)
    if stage == "token":
        paths[:, -1, SIZE] = distribution.sizes.take(parents).view(-1)
        if constraints.forced:
            paths[:, -1, FORCED] = constraints.forced.progress(paths)
    return Beam(beam.posts, totals, paths), parents
