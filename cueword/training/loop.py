"""The one training loop: each phase of a model runs until its validation loss stops falling."""

import math
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from cueword.errors import CuewordError
from cueword.models.batch import Batch, Examples
from cueword.models.seq2seq import Phase, Seq2Seq
from cueword.training.batches import scoring_batches, shuffled_batches
from cueword.training.checkpoint import Checkpoint, Progress, Record, random_states, restore_random_states
from cueword.training.settings import TrainingSettings


class Observer:
    """Hears how training goes. Progress bars and DVCLive attach here, so the loop needs neither."""

    def stepped(self, phase: str, progress: Progress, batches: int) -> None: ...

    def validated(self, record: Record) -> None: ...


def describe(record: Record) -> str:
    figures = [f"{key} {record[key]:.4f}" for key in ("train_loss", "valid_loss", "recall") if key in record]
    return f"{record['phase']} epoch {record['epoch']}, {', '.join(figures)}{' (best)' * record['best']}"


@dataclass(frozen=True)
class Sitting:
    """What may differ between two starts of one run without changing its result."""

    folder: Path  # for checkpoints of this very run
    observer: Observer
    checkpoint_seconds: float = 120.0
    budget_seconds: float = math.inf


class Trainer:
    def __init__(self, model: Seq2Seq, train: Examples, valid: Examples, settings: TrainingSettings, sitting: Sitting):
        self.model, self.train, self.valid, self.settings, self.sitting = model, train, valid, settings, sitting
        self.phases = model.phases()
        self.progress = Progress()
        self.best: dict[str, Tensor] = {}
        self.optimiser = self._new_optimiser()
        self._saved_at = time.monotonic()
        self._deadline = self._saved_at + sitting.budget_seconds
        self._bf16 = settings.precision == "bf16" and model.device.type == "cuda" and torch.cuda.is_bf16_supported(False)

    @property
    def phase(self) -> Phase:
        return self.phases[self.progress.phase]

    def run(self) -> bool:
        """Leave the best weights in the model. False if the time budget ended the run, which can then go on."""
        if not self._resume():
            self._validate()
        while True:
            if self.progress.epoch < self._epoch_limit() and self.progress.waited < self.settings.patience:
                if not self._run_epoch():
                    self._save()
                    self._validate(partial=True)
                    self.model.load_state_dict(self.best)
                    return False
                self._validate()
                continue
            self._save()  # kept at the end too, so that a higher epoch limit continues from here
            self.model.load_state_dict(self.best)
            if self.phase is self.phases[-1]:
                return True
            self.progress = Progress(phase=self.progress.phase + 1, history=self.progress.history)
            self.optimiser = self._new_optimiser()
            self._validate()

    def _run_epoch(self) -> bool:
        progress = self.progress
        seed = [self.settings.seed, progress.phase, progress.epoch]
        batches = shuffled_batches(self.train, self.settings.batch_size, seed)
        self.model.train()
        for pairs in batches[progress.batch :]:
            if time.monotonic() > self._deadline:
                return False
            if time.monotonic() - self._saved_at >= self.sitting.checkpoint_seconds:
                self._save()
            self._step(self.train.batch(pairs, self.model.device))
            self.sitting.observer.stepped(self.phase.name, progress, len(batches))
        progress.epoch += 1
        return True

    def _step(self, batch: Batch) -> None:
        self.optimiser.param_groups[0]["lr"] = self._learning_rate()
        self.optimiser.zero_grad()
        with torch.autocast(self.model.device.type, torch.bfloat16, enabled=self._bf16):
            loss = self.phase.loss(batch)
        loss.backward()
        norm = torch.nn.utils.clip_grad_norm_(self.phase.parameters, self.settings.clip_norm)
        self._require_finite((loss + norm).item())
        self.optimiser.step()
        self.progress.step += 1
        self.progress.batch += 1
        self.progress.loss_sum += loss.item() * len(batch.tokens)
        self.progress.tokens += len(batch.tokens)

    @torch.no_grad()
    def _validate(self, partial: bool = False) -> None:
        self.model.eval()
        sums: dict[str, float] = defaultdict(float)
        counts: dict[str, float] = defaultdict(float)
        for batch in scoring_batches(self.valid, self.model.device):
            for name, (total, count) in self.phase.validate(batch).items():
                sums[name] += float(total)
                counts[name] += float(count)
        means = {name: sums[name] / max(counts[name], 1) for name in sums}
        loss, progress = means.pop("loss"), self.progress
        self._require_finite(loss)

        best = all(loss < earlier["valid_loss"] for earlier in progress.history if earlier["phase"] == self.phase.name)
        record: Record = {"phase": self.phase.name, "epoch": progress.epoch + partial, "step": progress.step}
        record |= {"learning_rate": self._learning_rate(), "valid_loss": loss, "best": best, **means}
        if progress.tokens:
            record["train_loss"] = progress.loss_sum / progress.tokens
        progress.history.append(record)
        progress.batch, progress.loss_sum, progress.tokens = 0, 0.0, 0
        progress.waited = 0 if best else progress.waited + 1
        progress.plateaus += not best
        if best:
            self.best = {name: tensor.to("cpu", copy=True) for name, tensor in self.model.state_dict().items()}
        self.sitting.observer.validated(record)

    def _learning_rate(self) -> float:
        settings, progress = self.settings, self.progress
        halvings = progress.step / settings.half_life if settings.half_life else 0
        return settings.learning_rate * self.phase.rate_scale * settings.decay**progress.plateaus * math.exp2(-halvings)

    def _epoch_limit(self) -> int:
        return self.phase.max_epochs or self.settings.max_epochs

    def _new_optimiser(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.phase.parameters, weight_decay=self.settings.weight_decay, fused=True)

    def _require_finite(self, value: float) -> None:
        if not math.isfinite(value):
            raise CuewordError(
                f"training diverged: the loss or its gradient is {value} at step {self.progress.step + 1}. "
                "Lower training.learning_rate or training.clip_norm"
            )

    def _save(self) -> None:
        weights, moments = self.model.state_dict(), self.optimiser.state_dict()["state"]
        Checkpoint(self.progress, weights, self.best, moments, random_states(self.model.device)).save(self.sitting.folder)
        self._saved_at = time.monotonic()

    def _resume(self) -> bool:
        if not (saved := Checkpoint.load(self.sitting.folder)):
            return False
        limit = self.phases[saved.progress.phase].max_epochs or self.settings.max_epochs
        if saved.progress.epoch + bool(saved.progress.batch) > limit:  # the limit was lowered to before this point
            return False
        self.progress, self.best = saved.progress, saved.best_weights
        self.model.load_state_dict(saved.weights)
        self.optimiser = self._new_optimiser()
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": saved.optimiser})
        restore_random_states(saved.random_states, self.model.device)
        for record in self.progress.history:
            self.sitting.observer.validated(record)
        return True
