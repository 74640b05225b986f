from dataclasses import dataclass
from typing import Literal

from cueword.core.limits import bounded
from cueword.systems.prompting import PromptSettings


@dataclass(frozen=True)
class ModelSettings(PromptSettings):
    """Which model, and what it reads. A fine-tuned one responds with those that it was trained with."""

    model: str = ""
    revision: str = ""
    max_post_length: int = bounded(256, ge=8)

    def __post_init__(self) -> None:
        if not self.model:
            raise ValueError("set model to a Hugging Face name or a folder")


@dataclass(frozen=True)
class FinetuningSettings(ModelSettings):
    lora_rank: int = bounded(0, ge=0)
    learning_rate: float | None = bounded(None, gt=0, le=1)
    batch_size: int = bounded(16, ge=1)
    micro_batch_size: int = bounded(8, ge=1)
    max_epochs: int = bounded(1, ge=1)
    max_steps: int = bounded(0, ge=0)
    precision: Literal["float32", "bf16"] = "float32"

    @property
    def peak_rate(self) -> float:
        return self.learning_rate or (5e-4 if self.lora_rank else 5e-5)
