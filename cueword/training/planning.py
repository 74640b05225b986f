"""Turns a budget of minutes into steps. The clock is read once and its answer kept, so that the run can be repeated."""

import time
from copy import deepcopy
from itertools import cycle
from pathlib import Path

from cueword.core.errors import CuewordError, note
from cueword.core.files import read_json, write_json
from cueword.models.batch import Examples
from cueword.models.methods.base import Method
from cueword.training.batches import shuffled_batches
from cueword.training.checkpoint import Progress
from cueword.training.loop import Run, Trainer
from cueword.training.settings import TrainingSettings

_FORMAT_VERSION = 1
_TIMED_SHARE, _MOST_SECONDS = 0.05, 30.0  # of the budget, which is spent on timing


def planned_steps(plan: Path, model: Method, train: Examples, settings: TrainingSettings, run: Run) -> int:
    """What the file `plan` says. If there is none, this machine is timed and it is written."""
    kept: int | None = run.group.gather(read_plan(plan))[0]
    if kept:
        return kept
    budget = settings.minutes * 60
    timed = min(budget * _TIMED_SHARE, _MOST_SECONDS)
    steps = max(
        round((budget - timed) / _step_seconds(Trainer(deepcopy(model), train, train, settings, run), timed)), 1
    )
    if run.group.is_main:
        write_plan(plan, settings.minutes, steps)
        note(f"{settings.minutes:g} minutes are {steps:,} steps here. Commit {plan}, and any machine will make as many")
    return steps


def write_plan(plan: Path, minutes: float, steps: int) -> None:
    write_json(plan, {"format_version": _FORMAT_VERSION, "minutes": minutes, "steps": steps})


def read_plan(plan: Path) -> int | None:
    if not plan.exists():
        return None
    try:
        kept = read_json(plan)
        if kept["format_version"] == _FORMAT_VERSION and type(kept["steps"]) is int and 0 < kept["steps"] < 2**53:
            return kept["steps"]
    except (KeyError, TypeError, ValueError):
        pass
    raise CuewordError(f"{plan} is damaged, or is of a later cueword. Delete it to time this machine again")


def _step_seconds(trainer: Trainer, timed: float) -> float:
    """By the main process's clock, so that all agree."""
    trainer.enter(Progress(phase=len(trainer.phases) - 1))
    trainer.model.train()
    batches = cycle(shuffled_batches(trainer.train, trainer.settings.batch_size, [0]))
    trainer.step(next(batches))  # the first is slow
    start, steps, seconds = time.monotonic(), 0, 0.0
    while seconds < timed:
        trainer.step(next(batches))
        steps, seconds = steps + 1, trainer.group.gather(time.monotonic() - start)[0]
    return seconds / steps
