"""Time and memory of building `retrieval`'s index, and of answering from it, on made-up pairs.

python -m benchmarks.retrieval DIR --pairs 4300000 --per-post 20
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

import cueword
from benchmarks.measuring import run
from cueword.core.tables import split_file, write_table
from cueword.corpus.cleaning import CleanSettings
from cueword.corpus.held_out import read_held_out
from cueword.corpus.turns import turns_schema
from cueword.systems.bundle import write_manifest
from cueword.systems.retrieval import RetrievalSettings, RetrievalSystem

_HELD_OUT = 100  # posts


def make(folder: Path, pairs: int, per_post: int) -> None:
    from benchmarks.scale import write_corpus  # it imports torch, which retrieval does not need

    held_out = _HELD_OUT * per_post
    write_corpus(corpus := folder / "corpus.tsv", pairs + held_out, per_post)
    plain = csv.ParseOptions(delimiter="\t", quote_char=False)
    table = csv.read_csv(corpus, csv.ReadOptions(autogenerate_column_names=True), plain)
    (folder / "pairs").mkdir()
    for split, rows in {"train": table[held_out:], "valid": table[:held_out], "test": table[:held_out]}.items():
        posts, owners = rows[0].take(np.arange(0, len(rows), per_post)), np.arange(len(rows)) // per_post
        columns = [
            pa.chunked_array([*posts.chunks, *rows[1].chunks]),
            np.concatenate([np.full(len(posts), -1), owners]),
            pa.concat_arrays([pa.nulls(len(posts), pa.string()), pa.array(owners).cast(pa.string())]),
            np.zeros(len(posts) + len(rows), bool),
        ]
        write_table(split_file(folder / "pairs", split), pa.table(columns, schema=turns_schema(pa.string())))


def build(folder: Path) -> None:
    (bundle := folder / "bundle").mkdir()
    RetrievalSystem.write_files(folder, bundle, RetrievalSettings())
    write_manifest(bundle, "retrieval", CleanSettings(), RetrievalSettings(), False)
    print(f"a bundle of {sum(path.stat().st_size for path in bundle.rglob('*')) / 1e9:.2f} GB")


def answer(folder: Path) -> None:
    system, loaded = cueword.load(folder / "bundle"), time.process_time()
    system.respond(read_held_out(folder / "pairs", "test").posts)
    print(f"{loaded:.1f} s to load, then {1000 * (time.process_time() - loaded) / _HELD_OUT:.1f} ms a post")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder for the pairs and the bundle")
    parser.add_argument("--pairs", type=int, default=4_300_000)
    parser.add_argument("--per-post", type=int, default=20, help="responses to each post")
    parser.add_argument("--only", choices=["make", "build", "answer"])
    given = parser.parse_args()
    if given.only == "make":
        given.folder.mkdir(parents=True)
        make(given.folder, given.pairs, given.per_post)
    elif given.only:
        (build if given.only == "build" else answer)(given.folder)
    else:
        for step in ("make", "build", "answer"):  # a process each, for its own peak of memory
            usage = run([sys.executable, "-m", "benchmarks.retrieval", *sys.argv[1:], "--only", step])
            print(
                f"{step:8}{usage.cpu_seconds:5.0f} s of CPU {usage.gigabytes:5.2f} GB  {usage.output.strip()}",
                flush=True,
            )


if __name__ == "__main__":
    main()
