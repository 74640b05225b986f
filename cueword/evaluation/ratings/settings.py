"""The `ratings` section of params.yaml."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from cueword.core.errors import CuewordError
from cueword.core.files import fingerprint
from cueword.core.limits import bounded
from cueword.corpus.held_out import HeldOut


@dataclass(frozen=True)
class RatingSettings:
    raters: tuple[str, ...] = bounded(("rater1", "rater2", "rater3"), min_length=1)
    posts: int = bounded(100, ge=1)
    seed: int = bounded(1, ge=0)
    beam: int | None = None
    min_coverage: float = bounded(0.9, gt=0, le=1)
    columns: tuple[str, ...] = ()  # of an imported table, those that hold the ratings; with none, their names tell

    def __post_init__(self) -> None:
        for name in self.raters:
            if not re.fullmatch(r"\w[\w-]{0,39}", name):
                raise ValueError(f"raters: {name!r} names a file, so it must be up to 40 letters, digits, _ or -")
        if len({name.casefold() for name in self.raters}) < len(self.raters):
            raise ValueError("raters: the names must differ, and by more than case")

    def rated_beam(self, beams: Sequence[int]) -> int:
        if self.beam is not None and self.beam not in beams:
            raise CuewordError(f"ratings.beam: must be null or one of `beams`, not {self.beam}")
        return self.beam or max(beams)

    def sample(self, test: HeldOut) -> list[int]:
        """The places of the posts to rate. Each post draws its own lot, so a larger sample holds the smaller."""
        lots = [fingerprint(self.seed, post, *context) for post, context in zip(test.posts, test.contexts, strict=True)]
        return sorted(range(len(lots)), key=lots.__getitem__)[: self.posts]
