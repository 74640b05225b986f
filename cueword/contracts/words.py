"""What the segmented tables must hold."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cueword.contracts.suite import Summary, enforce, gathered, has_rows, holds, require_schema
from cueword.core.tables import SPLITS, read_batches, row_count, split_file
from cueword.text.ragged import Ragged
from cueword.text.segmenting import WORDS_SCHEMA


def check_words(folder: Path, pairs: Path) -> Summary:
    summary: Summary = []
    for split in SPLITS:
        name, path, source = f"words/{split}", split_file(folder, split), split_file(pairs, split)
        require_schema(name, path, WORDS_SCHEMA)
        expectations = [
            has_rows(row_count(source), "every pair is there"),
            holds("same_text", "the words spell the text that they came from"),
            holds("no_blank", "no word is empty"),
        ]
        summary += enforce(name, gathered(map(_facts, read_batches(path), read_batches(source))), expectations)
    return summary


def _facts(words: pa.RecordBatch, pairs: pa.RecordBatch) -> pd.DataFrame:
    if len(words) != len(pairs):
        return pd.DataFrame({"same_text": False, "no_blank": True}, index=range(len(words)))
    same, blank = pc.equal(words["post_id"], pairs["post_id"]), np.zeros(len(words), bool)
    for side in ("post", "response"):
        spelt, text = (pc.replace_substring(each, " ", "") for each in (pc.binary_join(words[side], ""), pairs[side]))
        same = pc.and_(same, pc.equal(spelt, text))
        lengths = Ragged.from_arrow(words[side], pc.binary_length)
        blank |= lengths.any(lengths.values == 0)
    return pd.DataFrame({"same_text": same.to_pandas(), "no_blank": ~blank})
