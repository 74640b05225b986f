import math
from dataclasses import dataclass
from typing import Literal

from cueword.core.limits import bounded


@dataclass(frozen=True)
class TrainingSettings:
    seed: int = bounded(1, ge=0, lt=2**32)
    batch_size: int = bounded(128, ge=1)
    optimiser: Literal["adamw", "muon"] = "adamw"
    learning_rate: float = bounded(0.002, gt=0, le=1)
    warmup: float = bounded(0.0, ge=0, le=1)
    cooldown: float = bounded(0.0, ge=0, le=1)
    half_life: int = bounded(0, ge=0)
    decay: float = bounded(0.5, gt=0, le=1)
    weight_decay: float = bounded(1e-7, ge=0)
    clip_norm: float = bounded(10.0, gt=0)
    max_epochs: int = bounded(10, ge=1)
    minutes: float = bounded(0.0, ge=0, le=1e6)
    patience: int = bounded(2, ge=1)
    precision: Literal["float32", "bf16"] = "float32"

    @property
    def is_planned(self) -> bool:
        """Whether the learning rate depends on where the run will end. If not, a finished run can be extended."""
        return bool(self.warmup or self.cooldown)

    def rate(self, step: int, steps: int, plateaus: int) -> float:
        """The learning rate once `step` of a phase's `steps` have been made. Timing a budget goes past them."""
        rising = (step + 1) / (self.warmup * steps) if self.warmup else 1
        falling = max(steps - step, 0) / (self.cooldown * steps) if self.cooldown else 1
        halvings = step / self.half_life if self.half_life else 0
        return self.learning_rate * min(rising, 1, falling) * self.decay**plateaus * math.exp2(-halvings)
