from dataclasses import dataclass
from typing import Literal

from cueword.limits import bounded

MAX_BEAM = 1000


@dataclass(frozen=True)
class SearchSettings:
    beam: int = bounded(10, ge=1, le=MAX_BEAM)
    min_length: int = bounded(1, ge=1)
    max_length: int = bounded(30, ge=2)
    max_post_length: int = bounded(256, ge=1)
    block_ngram: int = bounded(3, ge=0)
    normalise_by: Literal["length", "distinct_ids"] = "length"
    max_cue_idf: float | None = bounded(None, gt=0)
    mmi_weight: float = bounded(1.0, ge=0, le=1)  # λ; it counts only where there is a reverse model

    def __post_init__(self) -> None:
        if self.min_length >= self.max_length:
            raise ValueError("min_length must be below max_length, which counts the end as a step")
