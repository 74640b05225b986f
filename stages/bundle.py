"""Gather all that one entry of `systems` needs into a folder that works anywhere."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from cueword.core.settings import load
from cueword.corpus.cleaning import CleanSettings
from cueword.systems.bundle import OPENINGS, write_bundle
from cueword.workspace.lineup import read_lineup
from cueword.workspace.stage import stage
from cueword.workspace.systems import search_settings

DATA = Path("data")


def main(name: str) -> None:
    system = read_lineup().systems[name]
    search = search_settings(name, system)
    parts = {
        "model": DATA / "weights" / system.model,
        "segmenter": DATA / "segmenter",
        "codes.txt": DATA / "subwords/codes.txt",
        "vocabulary.parquet": DATA / "ids/vocabulary.parquet",
    }
    if system.reranker:
        parts["reverse"] = DATA / "weights" / system.reranker
    with TemporaryDirectory() as scratch:
        if search.opening_discount:
            parts[OPENINGS] = write_openings(parts["model"], Path(scratch, OPENINGS))
        write_bundle(DATA / "models" / name, parts, load("clean", CleanSettings), search)


def write_openings(weights: Path, path: Path) -> Path:
    # torch takes seconds to import, which other systems are spared.
    from cueword.core.devices import choose_device, one_thread
    from cueword.models.kinds import load_model, save_tensors
    from cueword.search.openings import usual_openings

    with one_thread():
        usual = usual_openings(load_model(weights, choose_device("cpu")), DATA / "ids/train.parquet")
    save_tensors({"usual": usual}, path)
    return path


if __name__ == "__main__":
    with stage():
        main(sys.argv[1])
