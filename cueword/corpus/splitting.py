"""Divides examples among train, valid and test, a whole conversation at a time."""

import hashlib
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from cueword.core.errors import CuewordError
from cueword.core.limits import bounded
from cueword.corpus.cleaning import CleanSettings, letters, prepare
from cueword.corpus.filtering import SPARE_REFERENCE, SPARE_TURN, Ledger, times_seen
from cueword.corpus.texts import Corpus, Origin, text_key
from cueword.corpus.turns import Numbers

HELD_OUT = {"test": Origin.TEST, "valid": Origin.VALID}

_STOCK = 5  # a turn or an opening that more conversations share is a stock phrase, such as 你好, and links none of them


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
    origin = corpus.origin
    splits = {split: rows[origin[rows] == kind] for split, kind in HELD_OUT.items() if (corpus.source == kind).any()}
    train = rows[~np.isin(origin[rows], list(HELD_OUT.values()))]
    leaks = _leaks(corpus, train, np.concatenate([rows[:0], *splits.values()]))
    train = ledger.drop(train, leaks & (origin[train] != Origin.TRAIN), "held_out_post")
    counts = {"test": settings.test_posts, "valid": settings.valid_posts}
    wanted = {split: count for split, count in counts.items() if split not in splits}
    if not wanted:
        return splits | {"train": train}

    pool = train[origin[train] != Origin.EXTRA]
    posts, conversation = len(np.unique(corpus.post_id[pool])), conversations(corpus)
    if posts < 2 * sum(wanted.values()):
        keys = " and ".join(f"split.{split}_posts ({count:,})" for split, count in wanted.items())
        raise CuewordError(
            f"The corpus has {posts:,} distinct posts, so {keys} would hold out more than they leave to train on. "
            "Lower them, or run `cueword configure --corpus FILE` with no preset, which chooses sizes that fit"
        )
    pool = _ranked(corpus, pool, conversation, settings)
    for split, count in wanted.items():
        pool = pool[~_leaks(corpus, pool, np.concatenate([rows[:0], *splits.values()]))]
        if not len(pool):
            break
        firsts = pool[times_seen(corpus.post_id[pool]) == 0][:count]
        taken = pool[: np.flatnonzero(conversation[pool] == conversation[firsts[-1]])[-1] + 1]
        splits[split] = ledger.drop(taken, ~np.isin(corpus.post_id[taken], corpus.post_id[firsts]), SPARE_TURN)
        pool, train = pool[len(taken) :], np.setdiff1d(train, taken, assume_unique=True)
        leaks = _leaks(corpus, train, splits[split]) | np.isin(conversation[train], conversation[taken])
        train = ledger.drop(train, leaks, "held_out_post")
    if not len(pool):
        raise CuewordError(
            "The corpus has too few separate dialogues to hold some out, and no dialogue may be in two splits. "
            "Break it into shorter dialogues, or give held-out files with `cueword configure --valid FILE --test FILE`"
        )
    return splits | {"train": train}


def conversations(corpus: Corpus) -> Numbers:
    """For each example, a hash that stands for its conversation.

    Dialogues are of one conversation if their file says so, or if they open alike: the responses to one post, or
    records that each repeat a longer history. A conversation's hash is that of its first turn past any stock opening.
    """
    start, turns = corpus.start, np.arange(len(corpus.thread), dtype=np.int32)
    last_post = np.maximum.reduceat(corpus.post, np.searchsorted(corpus.dialogue, np.arange(len(start))))
    dialogue = (np.searchsorted(start, turns, "right") - 1).astype(np.int32)
    own = corpus.source != Origin.EXTRA  # which must change no split
    in_context = (dialogue >= 0) & own[dialogue] & (turns < last_post[dialogue])
    ends = corpus.thread[last_post]
    longest = own & (times_seen(ends) == 0) & ~np.isin(ends, corpus.thread[in_context])
    openings, counts = np.unique(corpus.thread[in_context & longest[dialogue]], return_counts=True)
    telling = np.append(turns[~np.isin(corpus.thread, openings[counts > _STOCK])], turns[-1])
    last_turn = np.append(start[1:], np.int64(len(turns))) - 1
    hashes = corpus.thread[np.minimum(telling[np.searchsorted(telling[:-1], start)], last_turn)]

    named = np.flatnonzero(corpus.given_id)
    hashes[named] = hashes[named[first_alike(corpus.given_id[named])]]
    return _joined(corpus, hashes)[corpus.dialogue]


def _joined(corpus: Corpus, hashes: Numbers) -> Numbers:
    """A record may hold only the last few turns. It goes on from the record whose post and response they end with."""
    own = np.flatnonzero(corpus.source != Origin.EXTRA)
    response = corpus.response[np.searchsorted(corpus.dialogue, own)]
    post = corpus.previous[response]
    if not (later := corpus.previous[post] >= 0).any():
        return hashes
    given, ending = (corpus.key[corpus.previous[turns]] * 3 + corpus.key[turns] for turns in (response, post[later]))
    _, first, place, counts = np.unique(np.append(given, ending), True, True, True)
    exchange = place[len(own) :]
    linked = (first[exchange] < len(own)) & (counts[exchange] <= _STOCK)
    names, name = np.unique(hashes, return_inverse=True)
    links = (name[own[later][linked]], name[own[first[exchange[linked]]]])
    _, group = connected_components(coo_array((np.ones(linked.sum()), links), (len(names), len(names))))
    joined: Numbers = names[first_alike(group)][name]
    return joined


def references(corpus: Corpus, rows: Numbers, settings: SplitSettings, ledger: Ledger) -> Numbers:
    """The first few distinct responses of each post that was drawn, with the posts in seeded order."""
    rows = np.sort(rows)
    repeated = times_seen(corpus.post_id[rows], corpus.exact_key[corpus.response[rows]]) > 0
    rows = ledger.drop(rows, repeated, SPARE_REFERENCE)
    rows = ledger.drop(rows, times_seen(corpus.post_id[rows]) >= settings.max_references, SPARE_REFERENCE)
    return rows[np.argsort(_seeded_hashes(corpus.post_id[rows], settings.seed), kind="stable")]


def respelt(corpus: Corpus, rows: Numbers, kept: Numbers, cleaning: CleanSettings) -> NDArray[np.bool_]:
    """Which rows have the post of one of the `kept` examples, whose texts an earlier version cleaned.

    Cleaning a kept post again finds it where the rules now cut more. Where they cut less, it is known by a response.
    """

    def keys(turn: int) -> set[int]:
        return {corpus.key.item(turn), text_key(prepare(corpus.text(turn), cleaning))}

    barred: set[int] = set()
    answered: dict[int, set[str]] = {}
    for post, response in zip(corpus.post[kept].tolist(), corpus.response[kept].tolist(), strict=True):
        barred |= keys(post)
        for key in keys(response):
            answered.setdefault(key, set()).add(letters(prepare(corpus.text(post), cleaning)))
    for row in rows[np.isin(corpus.key[corpus.response[rows]], np.array(list(answered), np.uint64))].tolist():
        post = corpus.post.item(row)
        spelling = letters(corpus.text(post))
        if any(_is_cut_from(old, spelling) for old in answered[corpus.key.item(corpus.response[row])]):
            barred.add(corpus.key.item(post))
    return np.isin(corpus.key[corpus.post[rows]], np.array(list(barred), np.uint64))


def overlap(corpus: Corpus, splits: dict[str, Numbers]) -> dict[str, int]:
    """How many posts each two splits share."""
    posts = {split: np.unique(corpus.post_id[rows]) for split, rows in splits.items()}
    return {f"{a}-{b}": len(np.intersect1d(posts[a], posts[b], assume_unique=True)) for a, b in combinations(posts, 2)}


def first_alike(keys: Numbers) -> Numbers:
    """For each key, the place where it first occurs."""
    _, first, place = np.unique(keys, return_index=True, return_inverse=True)
    return first[place]


def _leaks(corpus: Corpus, rows: Numbers, held_out: Numbers) -> NDArray[np.bool_]:
    """Which rows have a held-out post. One that is a stock phrase counts only with its context."""
    keys = corpus.key[corpus.post]
    alike = np.flatnonzero(np.isin(keys, keys[held_out]) & (corpus.origin != Origin.EXTRA))
    posts, contexts = np.unique(keys[alike][times_seen(corpus.post_id[alike]) == 0], return_counts=True)
    return np.isin(keys[rows], posts[contexts <= _STOCK]) | np.isin(corpus.post_id[rows], corpus.post_id[held_out])


def _ranked(corpus: Corpus, pool: Numbers, conversation: Numbers, settings: SplitSettings) -> Numbers:
    """By conversation, in seeded order, starting with those where some post has `min_references`."""
    hashes, place = np.unique(conversation[pool], return_inverse=True)
    lacking = np.zeros(len(hashes), bool)
    if settings.min_references > 1:
        distinct = np.flatnonzero(times_seen(corpus.post_id[pool], corpus.exact_key[corpus.response[pool]]) == 0)
        enough = distinct[times_seen(corpus.post_id[pool[distinct]]) + 1 >= settings.min_references]
        lacking = np.bincount(place[enough], minlength=len(hashes)) == 0
    return pool[np.lexsort((_seeded_hashes(hashes, settings.seed)[place], lacking[place]))]


def _seeded_hashes(ids: Numbers, seed: int) -> Numbers:
    digests = (hashlib.blake2b(b"%d %016x" % (seed, each), digest_size=8).digest() for each in map(int, ids))
    return np.fromiter(map(int.from_bytes, digests), np.uint64, len(ids))


def _is_cut_from(part: str, whole: str) -> bool:
    remaining = iter(whole)
    return all(letter in remaining for letter in part)
