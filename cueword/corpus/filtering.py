"""Drops examples, and counts every one under its reason. They are handled as arrays of row numbers."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from cueword.core.errors import CuewordError
from cueword.core.limits import bounded
from cueword.corpus.texts import Corpus, Origin
from cueword.corpus.turns import Numbers

SPARE_REFERENCE, SPARE_TURN = "spare_reference", "spare_turn"

_REMEDIES = {
    "empty": "check the columns with `cueword pairs`, and the rules under `clean`",
    "too_short": "lower filter.min_characters",
    "too_long": "raise filter.max_characters",
    "quote": "set filter.quotes to false",
    "held_out_post": "remove the copies of held-out posts",
    "duplicate": "set filter.duplicates to false",
    "frequent_response": "raise filter.max_per_response",
    "frequent_post": "raise filter.max_per_post",
}


@dataclass(frozen=True)
class FilterSettings:
    """A limit of 0 is no limit."""

    duplicates: bool = True
    quotes: bool = True
    min_characters: int = bounded(1, ge=0)
    max_characters: int = bounded(200, ge=0)
    max_per_response: int = bounded(50, ge=0)
    max_per_post: int = bounded(50, ge=0)
    max_dropped_share: float = bounded(0.5, ge=0, le=1)

    def __post_init__(self) -> None:
        if 0 < self.max_characters < self.min_characters:
            raise ValueError("min_characters must not exceed max_characters")


class Ledger:
    def __init__(self, empty: int) -> None:
        self.dropped = Counter(dict.fromkeys([*_REMEDIES, SPARE_REFERENCE, SPARE_TURN], 0) | {"empty": empty})

    def drop(self, rows: Numbers, unwanted: NDArray[np.bool_], reason: str) -> Numbers:
        self.dropped[reason] += int(unwanted.sum())
        return rows[~unwanted]

    def refuse_heavy_loss(self, read: int, settings: FilterSettings) -> None:
        """Spare references and turns do not count: what is held out is meant to lose them."""
        lost = sum(self.dropped[reason] for reason in _REMEDIES)
        if lost / read > settings.max_dropped_share:
            reason = max(_REMEDIES, key=self.dropped.__getitem__)
            raise CuewordError(
                f"{lost:,} of the {read:,} pairs read would be dropped, {self.dropped[reason]:,} of them as {reason}. "
                f"To keep them, {_REMEDIES[reason]}; to go on without them, raise filter.max_dropped_share"
            )


def usable(corpus: Corpus, settings: FilterSettings, ledger: Ledger) -> Numbers:
    """A held-out set that the user gives is not filtered."""
    lengths = pc.utf8_length(corpus.texts).cast("int32").to_numpy()
    posts, responses = lengths[corpus.post], lengths[corpus.response]
    faults = {
        "too_short": np.minimum(posts, responses) < settings.min_characters,
        "too_long": np.maximum(posts, responses) > (settings.max_characters or np.inf),
        "quote": corpus.quotes & settings.quotes,
    }
    rows: Numbers = np.arange(len(posts), dtype=np.int32)
    filtered = ~np.isin(corpus.origin, [Origin.VALID, Origin.TEST])
    for reason, faulty in faults.items():
        rows = ledger.drop(rows, (faulty & filtered)[rows], reason)
    return rows


def without_duplicates(corpus: Corpus, rows: Numbers, settings: FilterSettings, ledger: Ledger) -> Numbers:
    if not settings.duplicates:
        return rows
    return ledger.drop(rows, times_seen(corpus.exact_thread[corpus.response[rows]]) > 0, "duplicate")


def capped(corpus: Corpus, rows: Numbers, settings: FilterSettings, ledger: Ledger) -> Numbers:
    """The earliest rows stay, so data added later never displaces any."""
    if settings.max_per_response:
        responses = corpus.exact_key[corpus.response[rows]]
        rows = ledger.drop(rows, times_seen(responses) >= settings.max_per_response, "frequent_response")
    if settings.max_per_post:
        rows = ledger.drop(rows, times_seen(corpus.post_id[rows]) >= settings.max_per_post, "frequent_post")
    return rows


def times_seen(*keys: Numbers) -> Numbers:
    """For each row, how many earlier rows have the same keys."""
    order = np.lexsort(keys)
    places = np.arange(len(order))
    starts = np.zeros(len(order), bool)
    for key in keys:
        starts[1:] |= np.diff(key[order]) != 0
    seen = np.empty_like(places)
    seen[order] = places - np.maximum.accumulate(places * starts)
    return seen
