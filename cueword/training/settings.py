from dataclasses import dataclass
from typing import Literal

from cueword.core.limits import bounded


@dataclass(frozen=True)
class TrainingSettings:
    """Nothing here makes the learning rate depend on `max_epochs`, so a finished run can be extended."""

    seed: int = bounded(1, ge=0, lt=2**32)
    batch_size: int = bounded(128, ge=1)
    learning_rate: float = bounded(0.002, gt=0, le=1)
    half_life: int = bounded(0, ge=0)
    decay: float = bounded(0.5, gt=0, le=1)
    weight_decay: float = bounded(1e-7, ge=0)
    clip_norm: float = bounded(10.0, gt=0)
    max_epochs: int = bounded(10, ge=1)
    patience: int = bounded(2, ge=1)
    precision: Literal["float32", "bf16"] = "float32"
