"""The posts and pairs on which both toolkits are timed, as ids of a vocabulary of the paper's size."""

import sys
from pathlib import Path

import numpy as np

from benchmarks.measuring import run
from benchmarks.models.untrained import PAPER
from benchmarks.projects import CACHE, new_project
from cueword.core.files import read_json, sha256, write_json
from cueword.core.tables import row_count
from cueword.models.batch import Examples
from cueword.text.ids import read_ids, read_sources
from cueword.text.ragged import Integers, Ragged
from cueword.text.vocabulary import UNK

_POSTS, _SINGLES, _REPLAYED = 256, 24, 5_000
_BATCHES, _BATCH_SIZE = 12, 128


def workload(corpus: Path, share: float, target: Path) -> None:
    """Write a share of the work as JSON. The whole is kept for the next run on this corpus."""
    path = CACHE / f"workload-{sha256(corpus)[:16]}.json"
    if not path.exists():
        print("Making a vocabulary of the paper's size for this corpus, once", file=sys.stderr)
        project = new_project(CACHE / "vocabulary", corpus, "cpu", {"bpe": {"merges": 45_000, "min_count": 1}})
        run(["dvc", "repro", "idf"], project)
        write_workload(project / "data/ids", path)
    work = read_json(path) | PAPER
    count = max(round(_BATCHES * share), 1)
    batches = [work["batches"][int((band + 0.5) * _BATCHES / count)] for band in range(count)]
    posts, singles = work["posts"][: max(round(_POSTS * share), 1)], max(round(_SINGLES * share), 8)
    write_json(target, work | {"posts": posts, "singles": singles, "batches": batches})


def write_workload(ids: Path, path: Path) -> None:
    scale = (PAPER["size"] - 2) / (row_count(ids / "vocabulary.parquet") - 2)

    def resized(texts: Ragged) -> Ragged:
        """A token keeps its place in the ranking, however many tokens the corpus has."""
        return Ragged(((texts.values.astype(int) - UNK - 1).clip(0) * scale).astype(int) + UNK + 1, texts.offsets)

    pairs = Examples(*map(resized, read_ids(ids, "train")))
    posts = resized(Ragged.from_lists(list(read_sources(ids, "test").values())[:_POSTS]))
    batches = [[side.take(rows).to_lists() for side in (pairs.posts, pairs.responses)] for rows in _batches(pairs)]
    replayed = pairs.responses.take(np.random.default_rng(1).choice(len(pairs), _REPLAYED)).to_lists()
    write_json(path, {"posts": posts.to_lists(), "batches": batches, "replay": replayed})


def _batches(pairs: Examples) -> list[Integers]:
    """Bucketed by length as fairseq does it. From each band of sizes comes a middling batch with little padding."""

    def tokens(rows: Integers) -> int:
        return sum(side.take(rows).values.size for side in (pairs.posts, pairs.responses))

    def padding(rows: Integers) -> float:
        return sum(side.take(rows).lengths.max() for side in (pairs.posts, pairs.responses)) * len(rows) / tokens(rows)

    order = np.lexsort([pairs.responses.lengths, pairs.posts.lengths])
    epoch = sorted(np.split(order, range(_BATCH_SIZE, len(order), _BATCH_SIZE)), key=tokens)
    middles = (int((band + 0.5) * len(epoch) / _BATCHES) for band in range(_BATCHES))
    return [min(epoch[middle : middle + 3], key=padding) for middle in middles]
