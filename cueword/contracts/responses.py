"""What a table of responses must hold."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from cueword.contracts.suite import Summary, between, enforce, has_rows, holds, require_schema
from cueword.core.tables import read_table
from cueword.systems.bundle import VOCABULARY, Bundle
from cueword.systems.responses import RESPONSES_SCHEMA
from cueword.text.vocabulary import UNK, Vocabulary


def check_responses(name: str, path: Path, post_ids: Sequence[str], bundle: Bundle) -> Summary:
    table = read_table(path)
    columns = {"post_id", "response", *table.column_names}
    require_schema(name, path, pa.schema(field for field in RESPONSES_SCHEMA if field.name in columns))
    rows = table.to_pylist()
    facts = {
        "in_order": [list(post_ids[place : place + 1]) == [row["post_id"]] for place, row in enumerate(rows)],
        "response": [row["response"] for row in rows],
    }
    expectations = [
        has_rows(len(post_ids), "each held-out post has one response"),
        holds("in_order", "responses come in the order of their posts"),
    ]

    def each_row(description: str, results: list[bool]) -> None:
        facts[column := f"check{len(facts)}"] = results
        expectations.append(holds(column, description))

    if "spans" in columns:
        each_row("the tokens spell the response", ["".join(row["spans"]) == row["response"] for row in rows])
    if "ids" in columns and bundle.has(VOCABULARY):
        vocabulary, longest = Vocabulary.read(bundle.folder), bundle.settings["max_length"]
        known = [all(UNK < index < len(vocabulary) for index in row["ids"]) for row in rows]
        cut = [ok and vocabulary.continues[row["ids"][-1:]].any() for ok, row in zip(known, rows, strict=True)]
        each_row("no response is empty", [bool(row["response"]) for row in rows])
        each_row("every id is in the vocabulary, and none is UNK or EOS", known)
        each_row(
            "no finished response ends on half a word",
            [not (half and row["finished"]) for half, row in zip(cut, rows, strict=True)],
        )
        if bundle.type != "best":
            each_row("a score is a finite log-probability", [-np.inf < row["score"] <= 1e-6 for row in rows])
        facts["length"] = [len(row["ids"]) for row in rows]
        expectations.append(between("length", None, longest, f"no response has more than {longest} tokens"))
    return enforce(name, pd.DataFrame(facts), expectations)
