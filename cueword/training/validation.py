from collections import defaultdict
from itertools import chain, islice

import torch

from cueword.models.batch import Examples
from cueword.models.seq2seq import Phase, Seq2Seq
from cueword.training.batches import scoring_batches
from cueword.training.team import Team


@torch.no_grad()
def validate(model: Seq2Seq, phase: Phase, examples: Examples, team: Team) -> dict[str, float]:
    """The means of what the phase measures. Every member of the team gets the same, so all stop together."""
    model.eval()
    mine = islice(scoring_batches(examples, team.device), team.rank, None, team.size)
    found = [
        (name, float(total), float(count)) for batch in mine for name, (total, count) in phase.validate(batch).items()
    ]
    sums: dict[str, float] = defaultdict(float)
    counts: dict[str, float] = defaultdict(float)
    for name, total, count in chain.from_iterable(team.gather(found)):
        sums[name] += total
        counts[name] += count
    return {name: sums[name] / max(counts[name], 1) for name in sums}
