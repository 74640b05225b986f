"""What the vocabulary and the tables of ids must hold."""

from pathlib import Path

import great_expectations.expectations as gxe
import numpy as np
import pandas as pd
import pyarrow as pa

from cueword.contracts.suite import Summary, between, enforce, gathered, has_rows, holds, require_schema
from cueword.core.tables import SPLITS, read_batches, read_table, row_count, split_file
from cueword.corpus.turns import Links, turns_schema
from cueword.text.ragged import ID_LIST, Ragged
from cueword.text.vocabulary import EOS, SPECIALS, UNK, VOCABULARY_SCHEMA


def check_vocabulary(path: Path, min_count: int, training_pairs: int) -> Summary:
    require_schema("vocabulary", path, VOCABULARY_SCHEMA)
    tokens = read_table(path).to_pandas()[len(SPECIALS) :]
    documents = 2 * training_pairs
    facts = tokens[["df", "count"]].assign(
        once=~tokens.duplicated(["text", "continues"]),
        idf=np.isclose(np.exp(tokens["idf"]) * tokens["df"], documents),
    )
    expectations = [
        gxe.ExpectColumnValuesToBeDecreasing(column="df", description="ids follow falling df"),
        between("df", 1, documents, "df is from 1 to the number of training documents"),
        holds("idf", "idf is ln(N / df)"),
        between("count", min_count, None, f"each token occurs at least {min_count} times"),
        holds("once", "no token comes twice"),
    ]
    return enforce("vocabulary", facts, expectations)


def check_ids(folder: Path, words: Path, max_unknown_rate: float) -> Summary:
    size = row_count(folder / "vocabulary.parquet")
    summary: Summary = []
    for split in SPLITS:
        name, path = f"ids/{split}", split_file(folder, split)
        require_schema(name, path, turns_schema(ID_LIST))
        facts = gathered(_facts(batch, size) for batch in read_batches(path))
        if len(facts):  # so that the mean over turns is the rate over the tokens of posts and responses
            uses = Links.read(path).uses
            facts["unknown"] *= uses / (facts.pop("tokens") * uses).mean()
        remedy = (
            "else the training split is too small for these settings: run `cueword configure --corpus FILE` with no "
            "preset, lower bpe.min_count, or raise idf.max_unknown_rate"
        )
        expectations = [
            has_rows(row_count(split_file(words, split)), "every turn is there"),
            holds("filled", "no turn is empty"),
            holds("in_range", "every id is in the vocabulary, and none is EOS"),
            gxe.ExpectColumnMeanToBeBetween(
                column="unknown",
                max_value=max_unknown_rate,
                description=f"the share of unknown tokens is at most {max_unknown_rate:g} ({remedy})",
            ),
        ]
        summary += enforce(name, facts, expectations)
    return summary


def _facts(batch: pa.RecordBatch, size: int) -> pd.DataFrame:
    ids = Ragged.from_arrow(batch["text"])
    return pd.DataFrame(
        {
            "filled": ids.lengths > 0,
            "in_range": ~ids.any((ids.values <= EOS) | (ids.values >= size)),
            "unknown": ids.count(ids.values == UNK).astype(np.float32),
            "tokens": ids.lengths.astype(np.int32),
        }
    )
