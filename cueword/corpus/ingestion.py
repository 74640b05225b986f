"""From the user's files to three tables of turns, with an account of every pair read."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from tqdm import tqdm

from cueword.core.errors import CuewordError
from cueword.core.files import write_text
from cueword.core.settings import Language
from cueword.core.tables import BATCH_ROWS, SPLITS, split_file, write_batches
from cueword.corpus.cleaning import CleanSettings
from cueword.corpus.dialogue import Dialogue
from cueword.corpus.filtering import (
    SPARE_REFERENCE,
    FilterSettings,
    Ledger,
    capped,
    times_seen,
    usable,
    without_duplicates,
)
from cueword.corpus.held_out import read_held_out
from cueword.corpus.language import Sample
from cueword.corpus.preview import with_spacing
from cueword.corpus.reading import Reading
from cueword.corpus.settings import CorpusSettings
from cueword.corpus.sources import folder_sources, select_sources, starter_sources
from cueword.corpus.splitting import HELD_OUT, SplitSettings, first_alike, overlap, references, respelt, split_rows
from cueword.corpus.texts import Collector, Corpus, Origin
from cueword.corpus.turns import MOST_CONTEXT_TURNS, Numbers, turns_schema

SCHEMA = turns_schema(pa.string())
OWN_CHECKSUM = "own.sha256"  # of the splits less extra data, for a stage to depend on if extra data must not rerun it

_SAMPLE = 2000  # turns, over all files


@dataclass(frozen=True)
class Selection:
    rows: dict[str, Numbers]  # the corpus's examples, for each split
    account: dict[str, Any]
    ready_made: frozenset[str]  # the splits that the user brought, which are whole and may overlap one another


def corpus_readings(settings: CorpusSettings, raw: Path) -> list[tuple[Reading, Origin]]:
    if not (selected := select_sources(settings, raw)):
        return [(Reading(source, CorpusSettings()), Origin.FILES) for source in starter_sources()]
    return [(Reading(source, settings), Origin[key.upper()]) for key in selected for source in selected[key]]


def sample_texts(readings: list[tuple[Reading, Origin]]) -> list[str]:
    share = max(_SAMPLE // len(readings), 20)
    return [text for reading, _ in readings for text in islice((t for each in reading for t in each.turns), share)]


def read_corpus(
    data: Path, settings: CorpusSettings, language: Language, cleaning: CleanSettings, kept: bool = False
) -> Corpus:
    """Extra data comes last: filters keep the earliest rows, so it cannot displace the corpus's own."""
    readings = corpus_readings(settings, data / "raw")
    Sample.of(sample_texts(readings)).require(language)
    readings += [(Reading(source, settings), Origin.EXTRA) for source in folder_sources(data / "extra")]
    collector = Collector()
    for split in HELD_OUT if kept else ():
        collector.keep(_kept_dialogues(data / "held_out", split))
    for reading, origin in readings:
        dialogues, spaced = with_spacing(reading)
        counted = tqdm(dialogues, "reading", unit=" dialogues", unit_scale=True, disable=None, delay=1)
        collector.add(counted, origin, cleaning, spaced)
        if origin == Origin.EXTRA or settings.files or settings.train:
            print(reading.describe(), *["Its spaces between words or characters were removed"] * spaced, sep="\n")
    return collector.corpus()


def select(corpus: Corpus, filters: FilterSettings, settings: SplitSettings, cleaning: CleanSettings) -> Selection:
    ledger, read = Ledger(corpus.empty), len(corpus.response) + corpus.empty
    rows = usable(corpus, filters, ledger)
    ledger.refuse_heavy_loss(read, filters)  # here too, or the fault would be told as too few posts
    if not len(rows):
        raise CuewordError("No pair is left after cleaning and filtering. Check the `clean` and `filter` sections")
    if corpus.kept:
        kept, rows = rows[: corpus.kept], rows[corpus.kept :]
        rows = ledger.drop(rows, np.isin(corpus.origin[rows], list(HELD_OUT.values())), SPARE_REFERENCE)
        rows = np.concatenate([kept, ledger.drop(rows, respelt(corpus, rows, kept, cleaning), "held_out_post")])
    ready_made = frozenset(split for split in SPLITS if (corpus.source == Origin[split.upper()]).any())
    divided, splits = split_rows(corpus, rows, settings, ledger), {}
    for split in SPLITS:
        rows = divided[split]
        if split == "train":
            rows = capped(corpus, without_duplicates(corpus, rows, filters, ledger), filters, ledger)
        elif split in ready_made:  # in the file's order, with each post's references together
            rows = rows[np.argsort(first_alike(corpus.exact_thread[corpus.post[rows]]), kind="stable")]
        else:
            rows = references(corpus, without_duplicates(corpus, rows, filters, ledger), settings, ledger)
        if not len(rows):
            raise CuewordError(f"No pair is left for the {split} split. Check corpus.{split} and the `filter` section")
        splits[split] = rows
    ledger.refuse_heavy_loss(read, filters)
    posts = {split: _posts(corpus, splits[split], split, ready_made)[1] for split in SPLITS}
    account = {
        "read": read,
        "kept": sum(map(len, splits.values())),
        "dropped": dict(ledger.dropped),
        "edited": corpus.edited,
        "splits": {split: {"pairs": len(ids), "posts": len(np.unique(ids))} for split, ids in posts.items()},
        "overlap": overlap(corpus, splits),
    }
    return Selection(splits, account, ready_made)


def write_splits(corpus: Corpus, selection: Selection, folder: Path) -> None:
    for split, rows in selection.rows.items():
        posts, post_ids = _posts(corpus, rows, split, selection.ready_made)
        write_batches(split_file(folder, split), SCHEMA, _turn_batches(corpus, rows, posts, post_ids))
    write_text(folder / OWN_CHECKSUM, f"{_own_checksum(corpus, selection)}\n")


def describe(account: dict[str, Any]) -> str:
    """The account in a few lines, for the terminal."""
    dropped = ", ".join(f"{count:,} {reason}" for reason, count in account["dropped"].items() if count)
    lines = [f"Read {account['read']:,} pairs and kept {account['kept']:,}. Dropped: {dropped or 'none'}."]
    lines += [f"{split}: {size['pairs']:,} pairs, {size['posts']:,} posts" for split, size in account["splits"].items()]
    for splits, count in account["overlap"].items():
        if count:
            lines.append(f"warning: the given {splits.replace('-', ' and ')} splits share {count:,} of their posts")
    return "\n".join(lines)


def _kept_dialogues(folder: Path, split: str) -> Iterator[Dialogue]:
    if not split_file(folder, split).is_file():
        raise CuewordError(f"split.kept: there is no {split_file(folder, split)}. Run `dvc pull`, or set it to false")
    held_out = read_held_out(folder, split)
    for context, post, responses in zip(held_out.contexts, held_out.posts, held_out.references, strict=True):
        yield Dialogue([*context, post], [], {len(context) + 1: responses}, split=split)


def _posts(corpus: Corpus, rows: Numbers, split: str, ready_made: frozenset[str]) -> tuple[Numbers, Numbers]:
    """Each example's post and its id. A held-out post gets one response, so an id must stand for one wording."""
    posts, ids = corpus.post[rows], corpus.post_id[rows]
    if split == "train":
        return posts, ids
    if split not in ready_made:
        return posts[first_alike(ids)], ids
    firsts, place = np.unique(first_alike(corpus.exact_thread[posts]), return_inverse=True)
    return posts, ids + times_seen(ids[firsts])[place].astype(np.uint64)


def _own_checksum(corpus: Corpus, selection: Selection) -> str:
    """Extra data's turns come last, so all else is a prefix of each array."""
    own = [rows[corpus.origin[rows] != Origin.EXTRA] for rows in selection.rows.values()]
    turns = max(corpus.response[rows].max(initial=0) for rows in own) + 1
    _, offsets, text = corpus.texts.buffers()
    ends = np.frombuffer(offsets, np.int64)[: turns + 1]
    digest = hashlib.sha256(text[: ends[-1]])
    for numbers in (
        ends,
        corpus.previous[:turns],
        np.array([len(rows) for rows in own]),
        *(corpus.response[rows] for rows in own),
    ):
        digest.update(numbers.data)
    return digest.hexdigest()


def _turn_batches(corpus: Corpus, rows: Numbers, posts: Numbers, post_ids: Numbers) -> Iterator[pa.Table]:
    """The turns that the examples need. Records that repeat a history share its turns."""
    needed, reached = np.zeros(len(corpus.previous), bool), posts
    for _ in range(MOST_CONTEXT_TURNS + 1):
        needed[reached] = True
        reached = corpus.previous[reached]
        reached = reached[(reached >= 0) & ~needed[reached]]
    turns = np.concatenate([corpus.response[rows], np.flatnonzero(needed).astype(np.int32)])
    threads, first = np.unique(corpus.exact_thread[turns], return_index=True)
    others = np.sort(first[first >= len(rows)])  # turns that are no example's response
    row_of = np.where(first < len(rows), first + len(others), np.searchsorted(others, first)).astype(np.int32)

    def batch(turns: Numbers, previous: Numbers, post_id: Any) -> pa.Table:
        thread = corpus.exact_thread[previous]
        place = np.searchsorted(threads, thread).clip(max=len(threads) - 1)
        links = np.where((previous >= 0) & (threads[place] == thread), row_of[place], -1)
        extra = corpus.source[np.searchsorted(corpus.start, turns, "right") - 1] == Origin.EXTRA
        return pa.table([corpus.texts.take(turns), links, post_id, extra], SCHEMA.names)

    for start in range(0, len(others), BATCH_ROWS):
        part = turns[others[start : start + BATCH_ROWS]]
        yield batch(part, corpus.previous[part], pa.nulls(len(part), pa.string()))
    for start in range(0, len(rows), BATCH_ROWS):
        at = slice(start, start + BATCH_ROWS)
        yield batch(corpus.response[rows[at]], posts[at], [f"{each:016x}" for each in post_ids[at].tolist()])
