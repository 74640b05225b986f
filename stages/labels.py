"""Make what the methods in use learn from besides ids: cue labels, PMI or function words."""

import shutil
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from safetensors.numpy import load_file

from cueword.core.files import publishing_folder, write_json
from cueword.core.processes import while_importing
from cueword.core.settings import load
from cueword.core.tables import SPLITS, row_count, split_file, write_batches
from cueword.models.methods import METHODS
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


def write_labels(root: Path) -> dict[str, Path]:
    """A folder for each model. Gives the first of each kind, of which the others are copies."""
    lineup = read_lineup()
    made: dict[str, Path] = {}
    for name, model in lineup.models.items():
        kind = METHODS.load(model.method, f"models.{name}.method").labels if name in lineup.used_models else None
        write_json(root / name / "labels.json", {"labels": kind})  # DVC keeps no empty folder
        if kind in made:
            shutil.copytree(made[kind], root / name, dirs_exist_ok=True)
        elif kind:
            WRITERS[kind](made.setdefault(kind, root / name))
    return made


def main() -> None:
    with publishing_folder(Path("data/labels")) as draft:
        made = while_importing("cueword.contracts.suite", partial(write_labels, draft))
        from cueword.contracts.cues import check_cue_labels, check_pmi_cues
        from cueword.contracts.tables import check_function_words, check_pmi_table

        size, summary = row_count(IDS / "vocabulary.parquet"), []
        if folder := made.get("cues"):
            summary += check_cue_labels(folder, IDS)
        if folder := made.get("pmi"):
            table = load_file(folder / TABLES)
            summary += check_pmi_table(table, size, row_count(split_file(folder, "train")))
            summary += check_pmi_cues(folder, IDS, table["eligible"])
        if folder := made.get("function_words"):
            summary += check_function_words(load_file(folder / TABLES), size)
    write_json(Path("data/checks/labels.json"), summary)


if __name__ == "__main__":
    with stage():
        main()
