"""Which weights stand behind a run, and so what a comparison of two systems can establish."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

# Why a difference is not established, and how to settle it.
DOUBTS = {
    "one seed": "separately trained models differ by the luck of their seeds, which one seed cannot measure. "
    "To settle it, set training.seeds to [1, 2, 3] for both",
    "same setting": "the two sides were trained alike, apart from their seeds. To compare them, give both the same",
    "few dialogues": "the posts come from too few dialogues to show how far dialogues differ, so the intervals are "
    "too narrow. To settle it, test on ten dialogues or more",
    "trained again": "the same training and search gave other responses, as they can on another machine, which is "
    "like another seed",
}


@dataclass(frozen=True)
class Origin:
    """Hashes of what one seed of a system was made from. The weights' own last digits would differ between CPUs."""

    seed: int | None = None
    weights: tuple[str, ...] = ()  # of its model, then of its reranker; none for a system that is not trained
    setting: str = ""  # the same without the seeds
    search: str = ""


class Match(NamedTuple):
    before: list[Origin]  # the seeds to compare
    after: list[Origin]
    paired: bool  # the nth of each side has the same model
    doubt: str | None  # a key of DOUBTS


def match(before: Collection[Origin], after: Collection[Origin]) -> Match:
    """Where the sides share models, only those are compared, so adding a seed is no change."""
    pairs = [(old, new) for old in before for new in after if old.weights[:1] == new.weights[:1]]
    olds, news = ([pair[side] for pair in pairs] for side in (0, 1)) if pairs else (list(before), list(after))
    # Adding a reranker is another search of the same model; swapping one for another is not.
    if pairs and all(ours == theirs for old, new in pairs for ours, theirs in zip(old.weights, new.weights)):  # noqa: B905
        doubt = None
    elif olds[0].setting and olds[0].setting == news[0].setting:
        doubt = "same setting"
    else:
        doubt = "one seed" if any(len(side) == 1 and side[0].weights for side in (olds, news)) else None
    return Match(olds, news, bool(pairs), doubt)
