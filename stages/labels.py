"""Make what each model in use learns from besides ids: cue labels, PMI or function words."""

import shutil
from pathlib import Path

from cueword.contracts.cues import check_cue_labels, check_pmi_cues
from cueword.contracts.suite import Summary
from cueword.contracts.tables import check_function_words, check_pmi_table
from cueword.core.files import publishing_folder, write_json
from cueword.core.settings import load
from cueword.core.tables import SPLITS, row_count, split_file, write_batches
from cueword.text.arrays import TABLES, save_arrays
from cueword.text.cues import CUES_SCHEMA, cue_labels, cues_batch
from cueword.text.function_words import FunctionWordSettings, function_words
from cueword.text.pmi import PmiSettings, PmiTable, eligible_cues
from cueword.text.ragged import Ragged
from cueword.text.vocabulary import Vocabulary
from cueword.workspace.lineup import read_lineup
from cueword.workspace.stage import stage

IDS = Path("data/ids")


def write_cues(folder: Path) -> Summary:
    for split in SPLITS:
        cues = map(cue_labels, Ragged.stream(split_file(IDS, split), "response"))
        write_batches(split_file(folder, split), CUES_SCHEMA, map(cues_batch, cues))
    return check_cue_labels(folder, IDS)


def write_pmi(folder: Path) -> Summary:
    vocabulary, train = Vocabulary.read(IDS), split_file(IDS, "train")
    eligible = eligible_cues(vocabulary, load("pmi", PmiSettings).min_df)
    table = PmiTable(train, len(vocabulary), eligible)
    for split in SPLITS:
        write_batches(split_file(folder, split), CUES_SCHEMA, map(cues_batch, table.label(split_file(IDS, split))))
    arrays = table.arrays()
    del table  # at the paper's size, each copy takes a gigabyte
    save_arrays(arrays, folder / TABLES)
    return check_pmi_table(arrays, len(vocabulary), row_count(train)) + check_pmi_cues(folder, IDS, eligible)


def write_function_words(folder: Path) -> Summary:
    vocabulary = Vocabulary.read(IDS)
    words = function_words(vocabulary, load("function_words", FunctionWordSettings))
    save_arrays(words, folder / TABLES)
    return check_function_words(words, len(vocabulary))


LABELLERS = {"cwdsv": write_cues, "s2sa_pmi": write_pmi, "dvs2s": write_function_words}


def main() -> None:
    lineup, summary = read_lineup(), Summary()
    with publishing_folder(Path("data/labels")) as draft:
        made: dict[str, Path] = {}
        for name, model in lineup.models.items():
            labels = model.method if name in lineup.used_models and model.method in LABELLERS else None
            write_json(draft / name / "labels.json", {"labels": labels})  # DVC keeps no empty folder
            if labels in made:
                shutil.copytree(made[labels], draft / name, dirs_exist_ok=True)
            elif labels:
                summary += LABELLERS[labels](made.setdefault(labels, draft / name))
    write_json(Path("data/checks/labels.json"), summary)


if __name__ == "__main__":
    with stage():
        main()
