from dataclasses import dataclass
from typing import Literal

from cueword.core.limits import bounded


@dataclass(frozen=True)
class NetworkSettings:
    """What every kind of model has. A kind with more to set extends it."""

    backbone: str = "recurrent"
    context_turns: int = bounded(0, ge=0)
    cell: Literal["lstm", "gru"] = "lstm"
    embedding: int = bounded(128, ge=1)
    hidden: int = bounded(256, ge=1)
    decoder_layers: int = bounded(1, ge=1)
    dropout: float = bounded(0.1, ge=0, lt=1)
