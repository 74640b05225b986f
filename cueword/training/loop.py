"""The one training loop: each phase of a model runs to its limit, or until its validation loss stops falling."""

import math
import os
import time
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from cueword.core.devices import has_bf16, keep_freed_memory
from cueword.core.errors import CuewordError
from cueword.models.batch import Examples
from cueword.models.methods.base import Method, Phase
from cueword.text.ragged import Integers
from cueword.training.batches import scoring_batches, shuffled_batches
from cueword.training.callbacks import Callback
from cueword.training.checkpoint import Checkpoint, Progress, Record
from cueword.training.distributed import ProcessGroup
from cueword.training.optimiser import Optimiser, inner_matrices
from cueword.training.settings import TrainingSettings


@dataclass(frozen=True)
class Run:
    """One start of a training, which may take several. Nothing here decides its result."""

    checkpoints: Path
    group: ProcessGroup
    callback: Callback
    checkpoint_seconds: float = 120.0
    budget_seconds: float = math.inf


class Trainer:
    def __init__(
        self, model: Method, train: Examples, valid: Examples, settings: TrainingSettings, run: Run, steps: int = 0
    ):
        """`steps`, if given, takes the place of the settings' `max_epochs`."""
        self.model, self.train, self.valid, self.settings, self.run = model, train, valid, settings, run
        self._steps, self._batches = steps, math.ceil(len(train) / settings.batch_size)  # of an epoch
        keep_freed_memory()
        # Each batch has new shapes, for which oneDNN compiles new kernels. Keeping its usual 1,024 takes gigabytes.
        os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "128")
        self.phases, self.group = model.phases(), run.group
        self.best: dict[str, Tensor] = {}
        self._targets = train.responses.lengths + 1
        self._mean_targets = min(settings.batch_size, len(train)) * float(self._targets.mean())  # of a batch
        stored = model.state_dict()
        self._statistics = [each for name, each in model.named_buffers() if name in stored and each.is_floating_point()]
        self._folder: Path | None = None  # where checkpoints go
        self._saved_at = time.monotonic()
        self._deadline = self._saved_at + run.budget_seconds

    @property
    def phase(self) -> Phase:
        return self.phases[self.progress.phase]

    def fit(self) -> bool:
        """Leave the best weights in the model. False if the time budget ended the run, which can then go on."""
        if not self._resume(self.run.checkpoints):
            self.enter(Progress())
            self._validate()
        while True:
            # By epochs, since a run that stopped at its last step has still to validate.
            while self.progress.epoch < self._epochs(self.phase) and self.progress.waited < self.settings.patience:
                if not self._run_epoch():
                    self._save()
                    self._validate()
                    self.model.load_state_dict(self.best)
                    return False
                self._validate()
            self._save()  # kept at the end too, so that a higher epoch limit continues from here
            self.model.load_state_dict(self.best)
            if self.phase is self.phases[-1]:
                return True
            self.enter(Progress(phase=self.progress.phase + 1, history=self.progress.history))
            self._validate()

    def enter(self, progress: Progress) -> None:
        self.progress = progress
        matrices = inner_matrices(self.model.backbone) if self.settings.optimiser == "muon" else []
        self.optimiser = Optimiser(self.phase.parameters, self.settings.weight_decay, matrices)
        self._loss = self.group.loss_of(self.phase)

    def _run_epoch(self) -> bool:
        progress = self.progress
        seed = [self.settings.seed, progress.phase, progress.epoch]
        batches = shuffled_batches(self.train, self.settings.batch_size, seed)
        batches = batches[: self._limit(self.phase) - progress.epoch * self._batches]
        self.model.train()
        for pairs in batches[progress.batch :]:
            if time.monotonic() - self._saved_at >= self.run.checkpoint_seconds:
                self._save()
            self.step(pairs)
            self.run.callback.stepped(self.phase.name, progress, len(batches))
            if self._deadline < math.inf and any(self.group.gather(time.monotonic() > self._deadline)):
                return False
        progress.epoch, progress.batch = progress.epoch + 1, 0
        return True

    def step(self, pairs: Integers) -> None:
        """Each member of the group takes its part of the batch, and all make the step that one alone would."""
        group, progress = self.group, self.progress
        weights = self._targets[pairs] if self.phase.per_token else np.ones(len(pairs), int)
        mine, terms = slice(group.rank, None, group.size), int(weights.sum())
        share = int(weights[mine].sum()) / terms
        # Batches hold responses of like length, so a plain mean would make the short ones' tokens count for more.
        scale = terms / self._mean_targets if self.phase.per_token else 1.0

        seed = np.random.SeedSequence([self.settings.seed, progress.phase, progress.step, group.rank])
        torch.manual_seed(int(seed.generate_state(1)[0]))
        self.model.zero_grad()
        with group.averaging(self._statistics, share):
            with self._precision():
                loss = share * self._loss(self.train.batch(pairs[mine] if share else pairs[:1], group.device))
            (loss * scale * group.size).backward()
        norm = torch.nn.utils.clip_grad_norm_(self.phase.parameters, self.settings.clip_norm)
        mean_loss, gradient_norm = torch.stack([group.total(loss.detach()), norm]).tolist()
        self._require_finite(mean_loss + gradient_norm)
        with self._precision():
            self.optimiser.step(self._learning_rate())
        progress.step, progress.batch = progress.step + 1, progress.batch + 1
        progress.loss_sum, progress.terms = progress.loss_sum + mean_loss * terms, progress.terms + terms

    def _validate(self) -> None:
        means, progress = _validation_means(self.model, self.phase, self.valid, self.group), self.progress
        self._require_finite(loss := means.pop("loss"))
        best = all(loss < earlier["valid_loss"] for earlier in progress.history if earlier["phase"] == self.phase.name)
        record: Record = {"phase": self.phase.name, "epoch": progress.epochs_begun, "step": progress.step}
        record |= {"learning_rate": self._learning_rate(), "valid_loss": loss, "best": best, **means}
        if progress.terms:
            record["train_loss"] = progress.train_loss
        progress.history.append(record)
        progress.loss_sum, progress.terms = 0.0, 0
        progress.waited = 0 if best else progress.waited + 1
        progress.plateaus += not best
        if best:
            self.best = {name: tensor.to("cpu", copy=True) for name, tensor in self.model.state_dict().items()}
        self.run.callback.validated(record)

    def _precision(self) -> torch.autocast:
        device = self.group.device
        return torch.autocast(device.type, torch.bfloat16, self.settings.precision == "bf16" and has_bf16(device))

    def _learning_rate(self) -> float:
        step, plateaus = self.progress.step, self.progress.plateaus
        return self.phase.rate_scale * self.settings.rate(step, self._limit(self.phase), plateaus)

    def _limit(self, phase: Phase) -> int:
        """In steps."""
        return (phase.max_epochs or 0) * self._batches or self._steps or self.settings.max_epochs * self._batches

    def _epochs(self, phase: Phase) -> int:
        """The last may be cut short."""
        return math.ceil(self._limit(phase) / self._batches)

    def _require_finite(self, value: float) -> None:
        if not math.isfinite(value):
            raise CuewordError(
                f"training diverged: the loss or its gradient is {value} at step {self.progress.step + 1}. "
                "Lower training.learning_rate"
            )

    def _save(self) -> None:
        if self.group.is_main and self._folder:
            Checkpoint(self.progress, self.model.state_dict(), self.best, self.optimiser.state).save(self._folder)
        self._saved_at = time.monotonic()

    def _resume(self, folder: Path) -> bool:
        saved, self._folder = Checkpoint.load(folder), folder
        if len(set(self.group.gather(saved and (saved.progress.phase, saved.progress.step)))) > 1:
            raise CuewordError(f"the training processes find different checkpoints: all must share {folder}")
        if not saved:
            return False
        progress, phase = saved.progress, self.phases[saved.progress.phase]
        if progress.epochs_begun > (limit := self._epochs(phase)):
            # The limit was lowered. The checkpoint is left whole, in case it is raised again.
            later = [record for record in progress.history if record["phase"] == phase.name and record["epoch"] > limit]
            if any(record["best"] for record in later):  # the best weights within the limit are gone
                return self._resume(folder / f"up-to-epoch-{limit}")
            progress = replace(progress, history=[record for record in progress.history if record not in later])
            self._folder = None
        self.model.load_state_dict(saved.weights)
        self.best = saved.best_weights
        self.enter(progress)
        self.optimiser.load(saved.moments)
        self.run.callback.resumed(phase.name, progress)
        for record in progress.history:
            self.run.callback.validated(record)
        return True


@torch.no_grad()
def _validation_means(model: Method, phase: Phase, examples: Examples, group: ProcessGroup) -> dict[str, float]:
    """The means of what the phase measures. Every member of the group gets the same, so all stop together."""
    model.eval()
    mine = islice(scoring_batches(examples, group.device), group.rank, None, group.size)
    found = [
        (name, float(total), float(count)) for batch in mine for name, (total, count) in phase.validate(batch).items()
    ]
    sums: dict[str, float] = defaultdict(float)
    counts: dict[str, float] = defaultdict(float)
    for name, total, count in chain.from_iterable(group.gather(found)):
        sums[name] += total
        counts[name] += count
    return {name: sums[name] / max(counts[name], 1) for name in sums}
