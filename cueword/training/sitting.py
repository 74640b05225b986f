"""What surrounds a run of the training loop: who trains, who watches, and for how long."""

import math
from dataclasses import dataclass
from pathlib import Path

from cueword.training.checkpoint import Progress, Record
from cueword.training.team import Team


class Observer:
    """Hears how training goes. Progress bars and DVCLive attach here, so the loop needs neither."""

    def stepped(self, phase: str, progress: Progress, batches: int) -> None: ...

    def validated(self, record: Record) -> None: ...


def describe(record: Record) -> str:
    figures = [f"{key} {record[key]:.4f}" for key in ("train_loss", "valid_loss", "recall") if key in record]
    return f"{record['phase']} epoch {record['epoch']}, {', '.join(figures)}{' (best)' * record['best']}"


@dataclass(frozen=True)
class Sitting:
    """One start of a run. The run may take several, and they need not be alike."""

    folder: Path  # for checkpoints of this very run
    team: Team
    observer: Observer
    checkpoint_seconds: float = 120.0
    budget_seconds: float = math.inf
