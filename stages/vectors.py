"""Read or train the word vectors, which start the embeddings and are the table of the embedding metrics."""

from pathlib import Path

import pyarrow as pa

from cueword.core.files import publishing_folder, write_json
from cueword.core.processes import while_importing
from cueword.core.settings import load
from cueword.core.tables import write_table
from cueword.text.vectors import VectorSettings, read_tables, train_tables
from cueword.text.vocabulary import Vocabulary
from cueword.workspace.stage import stage

WORDS = Path("data/words")


def make_tables() -> tuple[pa.Table, pa.Table]:
    settings, vocabulary = load("vectors", VectorSettings), Vocabulary.read(Path("data/ids"))
    if settings.file:
        return read_tables(Path("data/word_vectors") / settings.file, WORDS, vocabulary)
    return train_tables(WORDS, vocabulary, settings)


def main() -> None:
    vectors, embeddings = while_importing("great_expectations", make_tables)
    from cueword.contracts.vectors import check_vectors

    summary = check_vectors("vectors", vectors) + check_vectors("embeddings", embeddings)

    for name, table in (("vectors", vectors), ("embeddings", embeddings)):
        with publishing_folder(Path("data") / name) as draft:
            write_table(draft / f"{name}.parquet", table)
    write_json(Path("data/checks/vectors.json"), summary)


if __name__ == "__main__":
    with stage():
        main()
