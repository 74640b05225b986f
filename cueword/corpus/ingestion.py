"""From the user's files to three tables of pairs, with an account of every pair read."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from cueword.core.errors import CuewordError
from cueword.core.tables import BATCH_ROWS, split_file, write_batches
from cueword.corpus.filtering import FilterSettings, Ledger, capped, within_lengths, without_duplicates
from cueword.corpus.reading import read_pairs
from cueword.corpus.settings import CorpusSettings
from cueword.corpus.sources import folder_sources, select_sources, starter_pairs
from cueword.corpus.splitting import HELD_OUT, SplitSettings, overlap, references, split_rows
from cueword.corpus.texts import Corpus, Numbers, Origin

SCHEMA = pa.schema({"post_id": pa.string(), "post": pa.string(), "response": pa.string(), "extra": pa.bool_()})


@dataclass(frozen=True)
class Selection:
    rows: dict[str, Numbers]  # of the corpus, for each split
    account: dict[str, Any]
    ready_made: frozenset[str]  # the splits that the user brought, which may overlap one another


def read_corpus(settings: CorpusSettings, raw: Path, extra: Path) -> Iterator[tuple[str, str, Origin]]:
    """Extra pairs come last: filters keep the earliest rows, so these cannot displace the corpus's own."""
    selected = select_sources(settings, raw)
    if not selected:
        yield from ((post, response, Origin.FILES) for post, response, _ in starter_pairs())
    origins = {origin.name.lower(): origin for origin in Origin}
    for key, sources in selected.items():
        for source in sources:
            yield from (
                (post, response, origins[split or key]) for post, response, split in read_pairs(source, settings)
            )
    for source in folder_sources(extra):
        yield from ((post, response, Origin.EXTRA) for post, response, _ in read_pairs(source, settings))


def select(corpus: Corpus, filters: FilterSettings, settings: SplitSettings) -> Selection:
    ledger, read = Ledger(), len(corpus.post)
    usable = within_lengths(corpus, filters, ledger)
    ledger.refuse_heavy_loss(read, filters)  # here too, or the fault would be told as too few posts
    splits = {}
    for split, rows in split_rows(corpus, usable, settings, ledger).items():
        rows = without_duplicates(corpus, rows, filters, ledger)
        splits[split] = (
            references(corpus, rows, settings, ledger) if split in HELD_OUT else capped(corpus, rows, filters, ledger)
        )
        if not len(splits[split]):
            raise CuewordError(f"No pair is left for the {split} split. Check corpus.{split} and the `filter` section")
    ledger.refuse_heavy_loss(read, filters)
    account = {
        "read": read,
        "kept": sum(map(len, splits.values())),
        "dropped": dict(ledger.dropped),
        "edited": corpus.edited,
        "splits": {
            split: {"pairs": len(rows), "posts": len(np.unique(corpus.post_id[rows]))} for split, rows in splits.items()
        },
        "overlap": overlap(corpus, splits),
    }
    ready_made = frozenset(split for split in splits if (corpus.origin == Origin[split.upper()]).any())
    return Selection(splits, account, ready_made)


def write_splits(corpus: Corpus, selection: Selection, folder: Path) -> None:
    for split, rows in selection.rows.items():
        worded_as = rows
        if split in HELD_OUT:  # one wording of each post, since it gets one response
            _, first, place = np.unique(corpus.post_id[rows], return_index=True, return_inverse=True)
            worded_as = rows[first[place]]
        parts = (slice(start, start + BATCH_ROWS) for start in range(0, len(rows), BATCH_ROWS))
        write_batches(split_file(folder, split), SCHEMA, (_batch(corpus, rows[at], worded_as[at]) for at in parts))


def describe(account: dict[str, Any]) -> str:
    """The account in a few lines, for the terminal."""
    dropped = ", ".join(f"{count:,} {reason}" for reason, count in account["dropped"].items() if count)
    lines = [f"Read {account['read']:,} pairs and kept {account['kept']:,}. Dropped: {dropped or 'none'}."]
    lines += [f"{split}: {size['pairs']:,} pairs, {size['posts']:,} posts" for split, size in account["splits"].items()]
    for splits, count in account["overlap"].items():
        if count:
            lines.append(f"warning: the given {splits.replace('-', ' and ')} splits share {count:,} of their posts")
    return "\n".join(lines)


def _batch(corpus: Corpus, rows: Numbers, worded_as: Numbers) -> pa.Table:
    return pa.table(
        {
            "post_id": [f"{each:016x}" for each in corpus.post_id[rows].tolist()],
            "post": corpus.texts.take(corpus.post[worded_as]),
            "response": corpus.texts.take(corpus.response[rows]),
            "extra": corpus.origin[rows] == Origin.EXTRA,
        }
    )
