"""Make what the methods in use learn from besides ids: cue labels, PMI or function words."""

import shutil
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from safetensors.numpy import load_file

from cueword.core.files import publishing_folder, write_json
from cueword.core.settings import load
from cueword.core.tables import SPLITS, row_count, split_file, write_batches
from cueword.models.methods import LABELS, METHODS
from cueword.text.arrays import TABLES, save_arrays
from cueword.text.cues import CUES_SCHEMA, cue_labels, cues_batch
from cueword.text.function_words import FunctionWordSettings, function_words
from cueword.text.ids import stream_side
from cueword.text.pmi import PmiSettings, PmiTable, eligible_cues
from cueword.text.ragged import Ragged
from cueword.text.vocabulary import Vocabulary
from cueword.workspace.lineup import read_lineup
from cueword.workspace.stage import stage

IDS = Path("data/ids")


def write_cues(folder: Path, label: Callable[[Path], Iterable[Ragged]]) -> None:
    for split in SPLITS:
        write_batches(split_file(folder, split), CUES_SCHEMA, map(cues_batch, label(split_file(IDS, split))))


def write_pmi(folder: Path) -> None:
    vocabulary = Vocabulary.read(IDS)
    eligible = eligible_cues(vocabulary, load("pmi", PmiSettings).min_df)
    table = PmiTable(split_file(IDS, "train"), len(vocabulary), eligible)
    write_cues(folder, table.label)
    save_arrays(table.arrays(), folder / TABLES)


def write_function_words(folder: Path) -> None:
    save_arrays(function_words(Vocabulary.read(IDS), load("function_words", FunctionWordSettings)), folder / TABLES)


WRITERS: dict[str, Callable[[Path], None]] = {
    "cues": partial(write_cues, label=lambda pairs: map(cue_labels, stream_side(pairs, "response"))),
    "pmi": write_pmi,
    "function_words": write_function_words,
}


def labels_of(method: str, model: str) -> str | None:
    return LABELS[method] if method in LABELS else METHODS.load(method, f"models.{model}.method").labels


def write_labels(root: Path) -> dict[str, Path]:
    """A folder for each model. Gives the first of each kind, of which the others are copies."""
    lineup = read_lineup()
    made: dict[str, Path] = {}
    for name, model in lineup.models.items():
        kind = labels_of(model.method, name) if name in lineup.used_models else None
        write_json(root / name / "labels.json", {"labels": kind})  # DVC keeps no empty folder
        if kind in made:
            shutil.copytree(made[kind], root / name, dirs_exist_ok=True)
        elif kind:
            WRITERS[kind](made.setdefault(kind, root / name))
    return made


def check(kind: str, folder: Path) -> list[dict[str, Any]]:
    # Great Expectations takes seconds to import, which is spared where no model has labels.
    from cueword.contracts.cues import check_cue_labels, check_pmi_cues
    from cueword.contracts.tables import check_function_words, check_pmi_table

    if kind == "cues":
        return check_cue_labels(folder, IDS)
    table, size = load_file(folder / TABLES), row_count(IDS / "vocabulary.parquet")
    if kind == "function_words":
        return check_function_words(table, size)
    pairs = row_count(split_file(folder, "train"))
    return check_pmi_table(table, size, pairs) + check_pmi_cues(folder, IDS, table["eligible"])


def main() -> None:
    with publishing_folder(Path("data/labels")) as draft:
        summary = [entry for kind, folder in sorted(write_labels(draft).items()) for entry in check(kind, folder)]
    write_json(Path("data/checks/labels.json"), summary)


if __name__ == "__main__":
    with stage():
        main()
