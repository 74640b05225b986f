from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

from cueword.core.limits import bounded


@dataclass(frozen=True)
class NetworkSettings:
    """What every model has. A method or a backbone with more to set extends it, as its `Settings`."""

    backbone: str = "recurrent"
    context_turns: int = bounded(0, ge=0)
    cell: Literal["lstm", "gru"] = "lstm"
    embedding: int = bounded(128, ge=1)
    hidden: int = bounded(256, ge=1)
    decoder_layers: int = bounded(1, ge=1)
    dropout: float = bounded(0.1, ge=0, lt=1)

    @classmethod
    def among(cls, values: Mapping[str, Any]) -> Self:
        """From its own keys among a model's, which may have come through JSON."""
        own = {field.name: values[field.name] for field in fields(cls) if field.name in values}
        own |= {key: tuple(value) for key, value in own.items() if isinstance(value, list)}
        return cls(**own)
