"""What the segmented tables must hold."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cueword.contracts.suite import Summary, enforce, gathered, has_rows, holds, require_schema
from cueword.core.tables import SPLITS, read_batches, row_count, split_file
from cueword.corpus.turns import turns_schema
from cueword.text.ragged import Ragged


def check_words(folder: Path, pairs: Path) -> Summary:
    summary: Summary = []
    for split in SPLITS:
        name, path, source = f"words/{split}", split_file(folder, split), split_file(pairs, split)
        require_schema(name, path, turns_schema(pa.list_(pa.string())))
        expectations = [
            has_rows(row_count(source), "every turn is there"),
            holds("same_text", "the words spell the text that they came from"),
            holds("same_place", "each turn keeps its place in its example"),
            holds("no_blank", "no word is empty"),
        ]
        summary += enforce(
            name, gathered(map(_facts, read_batches(path), read_batches(source), strict=False)), expectations
        )
    return summary


def _facts(words: pa.RecordBatch, pairs: pa.RecordBatch) -> pd.DataFrame:
    if len(words) != len(pairs):
        return pd.DataFrame({"same_text": False, "same_place": False, "no_blank": True}, index=range(len(words)))
    spelt, text = (pc.replace_substring(each, " ", "") for each in (pc.binary_join(words["text"], ""), pairs["text"]))
    lengths = Ragged.from_arrow(words["text"], pc.binary_length)
    return pd.DataFrame(
        {
            "same_text": pc.equal(spelt, text).to_pandas(),
            "same_place": words.drop_columns("text").equals(pairs.drop_columns("text")),
            "no_blank": ~lengths.any(lengths.values == 0),
        }
    )
