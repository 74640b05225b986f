"""How well a model predicts the reference responses, given each one's true beginning."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from cueword.models.batch import Examples
from cueword.models.methods.base import Method
from cueword.training.batches import pair_log_probs, scoring_batches


def likelihood(model: Method, examples: Examples, post_ids: Sequence[str]) -> dict[str, Any]:
    """Nats and target tokens for each post, summed over its references. `post_ids` has an id for each pair."""
    places = {post_id: place for place, post_id in enumerate(dict.fromkeys(post_ids))}
    owners = [places[post_id] for post_id in post_ids]
    return {
        "post_ids": list(places),
        "loss": np.bincount(owners, -pair_log_probs(model, examples)).round(4).tolist(),
        "tokens": np.bincount(owners, examples.responses.lengths + 1).astype(int).tolist(),
    }


@torch.no_grad()
def accuracy_by_step(model: Method, examples: Examples) -> list[dict[str, float]]:
    """A step is right only if both its cue and its token are. A copied cue is certain, so it is always right."""
    totals = torch.zeros(int(examples.responses.lengths.max()) + 1, 3, dtype=torch.long)
    nothing_banned = torch.zeros(model.size, dtype=torch.bool, device=model.device)
    for batch in scoring_batches(examples, model.device):
        right = torch.ones(len(batch.tokens), 3, dtype=torch.bool, device=model.device)  # counted, top 1, top 5
        for choice, gold in model.force(batch):
            log_probs, ids = choice.top(5, nothing_banned)
            hits = (ids == gold[:, None]) & log_probs.isfinite()
            right[:, 1] &= hits[:, 0]
            right[:, 2] &= hits.any(1)
        totals.index_add_(0, batch.steps.cpu(), right.long().cpu())
    return [
        {"step": step, "top1": round(top1 / count, 6), "top5": round(top5 / count, 6), "count": count}
        for step, (count, top1, top5) in enumerate(totals.tolist(), 1)
    ]
