"""Build the PMI table of S2SA-PMI, and give each response its cue."""

from pathlib import Path

from cueword.contracts.cues import check_pmi_cues
from cueword.contracts.tables import check_pmi_table
from cueword.errors import plain_errors
from cueword.files import publishing_folder, write_json
from cueword.settings import load
from cueword.tables import SPLITS, row_count, split_file, write_batches
from cueword.text.arrays import TABLES, save_arrays
from cueword.text.cues import CUES_SCHEMA, cues_batch
from cueword.text.pmi import PmiSettings, PmiTable, eligible_cues
from cueword.text.vocabulary import Vocabulary

IDS = Path("data/ids")


def main() -> None:
    vocabulary, train = Vocabulary.read(IDS), split_file(IDS, "train")
    eligible = eligible_cues(vocabulary, load("pmi", PmiSettings).min_df)
    table = PmiTable(train, len(vocabulary), eligible)

    with publishing_folder(Path("data/labels/s2sa_pmi")) as draft:
        for split in SPLITS:
            cues = table.label(split_file(IDS, split))
            write_batches(split_file(draft, split), CUES_SCHEMA, map(cues_batch, cues))
        arrays = table.arrays()
        del table  # at the paper's size, each copy takes a gigabyte
        save_arrays(arrays, draft / TABLES)
        summary = check_pmi_table(arrays, len(vocabulary), row_count(train)) + check_pmi_cues(draft, IDS, eligible)
    write_json(Path("data/checks/pmi.json"), summary)


if __name__ == "__main__":
    with plain_errors():
        main()
