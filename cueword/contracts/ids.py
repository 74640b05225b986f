"""What the vocabulary and the tables of ids must hold."""

from pathlib import Path

import great_expectations.expectations as gxe
import numpy as np
import pandas as pd
import pyarrow as pa

from cueword.contracts.suite import Summary, between, enforce, gathered, has_rows, holds, require_schema
from cueword.core.tables import SPLITS, read_batches, read_table, row_count, split_file
from cueword.text.idf import IDS_SCHEMA
from cueword.text.ragged import Ragged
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
        require_schema(name, path, IDS_SCHEMA)
        facts = gathered(_facts(batch, size) for batch in read_batches(path))
        if len(facts):  # so that the mean over pairs is the rate over tokens
            facts["unknown"] /= facts.pop("tokens").mean()
        remedy = "else lower bpe.min_count, or raise idf.max_unknown_rate"
        expectations = [
            has_rows(row_count(split_file(words, split)), "every pair is there"),
            holds("filled", "no post or response is empty"),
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
    sides = [Ragged.from_arrow(batch[side]) for side in ("post", "response")]
    return pd.DataFrame(
        {
            "filled": np.all([side.lengths > 0 for side in sides], axis=0),
            "in_range": ~np.any([side.any((side.values <= EOS) | (side.values >= size)) for side in sides], axis=0),
            "unknown": np.sum([side.count(side.values == UNK) for side in sides], axis=0, dtype=np.float32),
            "tokens": np.sum([side.lengths for side in sides], axis=0, dtype=np.int32),
        }
    )
