"""Gather all that one entry of `systems` needs into a folder that works anywhere."""

import sys
from pathlib import Path

from cueword.corpus.cleaning import CleanSettings
from cueword.errors import plain_errors
from cueword.settings import load
from cueword.systems.bundle import write_bundle
from cueword.systems.system_table import load_system

DATA = Path("data")


def main(name: str) -> None:
    system = load_system(name)
    parts = {
        "model": DATA / "weights" / system.model,
        "segmenter": DATA / "segmenter",
        "codes.txt": DATA / "subwords/codes.txt",
        "vocabulary.parquet": DATA / "ids/vocabulary.parquet",
    }
    if system.reverse:
        parts["reverse"] = DATA / "weights" / system.reverse
    write_bundle(DATA / "models" / name, parts, load("clean", CleanSettings), system.search)


if __name__ == "__main__":
    with plain_errors():
        main(sys.argv[1])
