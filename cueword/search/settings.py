from dataclasses import dataclass
from typing import Literal

from cueword.core.limits import bounded

MAX_BEAM = 1000


@dataclass(frozen=True)
class SearchSettings:
    beam: int = bounded(10, ge=1, le=MAX_BEAM)
    min_length: int = bounded(1, ge=1)
    max_length: int = bounded(30, ge=2, le=1000)
    max_post_length: int = bounded(256, ge=1)
    block_ngram: int = bounded(3, ge=0)
    banned_words: tuple[str, ...] = ()
    sampling: bool = False
    top_k: int = bounded(0, ge=0)
    top_p: float = bounded(1.0, ge=1e-6, le=1)
    temperature: float = bounded(1.0, ge=0.01, le=100)
    seed: int = bounded(1, ge=0, lt=2**32)
    distinct_openings: bool = False
    opening_discount: float = bounded(0.0, ge=0, le=2)
    normalise_by: Literal["length", "distinct_ids"] = "length"
    max_cue_idf: float | None = bounded(None, gt=0)
    mmi_weight: float = bounded(1.0, ge=0, le=1)  # λ; it counts only where there is a reverse model
    precision: Literal["float32", "int8", "bf16"] = "float32"

    def __post_init__(self) -> None:
        if self.min_length >= self.max_length:
            raise ValueError(f"min_length must be below max_length, {self.max_length}, which counts the end as a step")
        if not all(map(str.strip, self.banned_words)):
            raise ValueError("a banned word must not be empty")

    @property
    def samples(self) -> bool:
        """Whoever shapes the distribution means to draw from it."""
        return self.sampling or self.top_k > 0 or self.top_p < 1 or self.temperature != 1
