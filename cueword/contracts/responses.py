"""What a table of responses must hold."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from cueword.contracts.suite import Summary, between, enforce, has_rows, holds, require_schema
from cueword.core.tables import read_table
from cueword.search.settings import SearchSettings
from cueword.systems.responses import RESPONSES_SCHEMA
from cueword.text.vocabulary import UNK, Vocabulary


def check_responses(
    name: str, path: Path, post_ids: Sequence[str], vocabulary: Vocabulary, search: SearchSettings
) -> Summary:
    require_schema(name, path, RESPONSES_SCHEMA)
    rows = read_table(path).to_pylist()
    facts = pd.DataFrame(
        {
            "in_order": list(post_ids[place : place + 1]) == [row["post_id"]],
            "filled": bool(row["response"]),
            "known": (known := all(UNK < index < len(vocabulary) for index in row["ids"])),
            "whole": not (known and row["finished"] and vocabulary.continues[row["ids"][-1:]].any()),
            "spelt": "".join(row["spans"]) == row["response"],
            "length": len(row["ids"]),
            "scored": bool(-np.inf < row["score"] <= 1e-6),
        }
        for place, row in enumerate(rows)
    )
    expectations = [
        has_rows(len(post_ids), "each held-out post has one response"),
        holds("in_order", "responses come in the order of their posts"),
        holds("filled", "no response is empty"),
        holds("known", "every id is in the vocabulary, and none is UNK or EOS"),
        holds("whole", "no finished response ends on half a word"),
        holds("spelt", "the tokens spell the response"),
        between("length", None, search.max_length, f"no response has more than {search.max_length} tokens"),
        holds("scored", "a score is a finite log-probability"),
    ]
    return enforce(name, facts, expectations)
