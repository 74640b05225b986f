"""Divides pairs among train, valid and test, by post."""

import hashlib
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from cueword.core.errors import CuewordError
from cueword.core.limits import bounded
from cueword.corpus.filtering import SPARE_REFERENCE, Ledger, times_seen
from cueword.corpus.texts import Corpus, Numbers, Origin

HELD_OUT = {"test": Origin.TEST, "valid": Origin.VALID}


@dataclass(frozen=True)
class SplitSettings:
    seed: int = bounded(1, ge=0)
    test_posts: int = bounded(45, ge=1)
    valid_posts: int = bounded(45, ge=1)
    min_references: int = bounded(1, ge=1)
    max_references: int = bounded(4, ge=1)
    kept: bool = False


def split_rows(corpus: Corpus, rows: Numbers, settings: SplitSettings, ledger: Ledger) -> dict[str, Numbers]:
    """Ready-made splits stay as they are, overlap and all. A missing one is drawn from the corpus, never from extra."""
    ids, origin = corpus.post_id, corpus.origin
    given = {split: rows[origin[rows] == kind] for split, kind in HELD_OUT.items() if (origin == kind).any()}
    train = rows[~np.isin(origin[rows], list(HELD_OUT.values()))]
    given_ids = ids[np.setdiff1d(rows, train, assume_unique=True)]

    pool = train[(origin[train] != Origin.EXTRA) & ~np.isin(ids[train], given_ids)]
    wanted = {"test": settings.test_posts, "valid": settings.valid_posts}
    drawn = _draw(corpus, pool, {split: count for split, count in wanted.items() if split not in given}, settings)
    for taken in drawn.values():
        train = np.setdiff1d(train, taken, assume_unique=True)

    drawn_ids = np.concatenate([ids[:0], *(ids[taken] for taken in drawn.values())])
    leaks = np.isin(ids[train], drawn_ids) | (np.isin(ids[train], given_ids) & (origin[train] != Origin.TRAIN))
    held_out = given | drawn
    return {"train": ledger.drop(train, leaks, "held_out_post"), "valid": held_out["valid"], "test": held_out["test"]}


def references(corpus: Corpus, rows: Numbers, settings: SplitSettings, ledger: Ledger) -> Numbers:
    """The first few distinct responses of each held-out post, with the posts in seeded order."""
    rows = ledger.drop(rows, times_seen(corpus.post_id[rows], corpus.response[rows]) > 0, SPARE_REFERENCE)
    rows = ledger.drop(rows, times_seen(corpus.post_id[rows]) >= settings.max_references, SPARE_REFERENCE)
    return rows[np.argsort(_seeded_hashes(corpus.post_id[rows], settings.seed), kind="stable")]


def overlap(corpus: Corpus, splits: dict[str, Numbers]) -> dict[str, int]:
    """How many posts each two splits share."""
    posts = {split: np.unique(corpus.post_id[rows]) for split, rows in splits.items()}
    return {f"{a}-{b}": len(np.intersect1d(posts[a], posts[b], assume_unique=True)) for a, b in combinations(posts, 2)}


def _draw(corpus: Corpus, pool: Numbers, wanted: dict[str, int], settings: SplitSettings) -> dict[str, Numbers]:
    """Take posts in seeded order, starting with those that have a full set of references."""
    if not wanted:
        return {}
    ids = corpus.post_id[pool]
    posts, replies = np.unique(ids[times_seen(ids, corpus.response[pool]) == 0], return_counts=True)
    if len(posts) <= sum(wanted.values()):
        keys = " and ".join(f"split.{split}_posts ({count:,})" for split, count in wanted.items())
        raise CuewordError(
            f"The corpus has {len(posts):,} distinct posts, so {keys} would leave none to train on. Lower them"
        )
    ranked = posts[np.lexsort((_seeded_hashes(posts, settings.seed), replies < settings.max_references))]
    shares = np.split(ranked, np.cumsum(list(wanted.values())))
    return {split: pool[np.isin(ids, share)] for split, share in zip(wanted, shares, strict=False)}


def _seeded_hashes(ids: Numbers, seed: int) -> Numbers:
    digests = (hashlib.blake2b(b"%d %016x" % (seed, each), digest_size=8).digest() for each in ids.tolist())
    return np.fromiter(map(int.from_bytes, digests), np.uint64, len(ids))
