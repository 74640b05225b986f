"""What the lexicon of words and their subwords must hold."""

from pathlib import Path

import pandas as pd

from cueword.contracts.suite import Summary, between, enforce, has_rows, holds, require_schema
from cueword.core.tables import read_table
from cueword.text.subwords import LEXICON_SCHEMA


def check_lexicon(path: Path, word_types: int) -> Summary:
    require_schema("lexicon", path, LEXICON_SCHEMA)
    lexicon = read_table(path).to_pydict()
    entries = list(zip(lexicon["word"], lexicon["subwords"], strict=True))
    facts = pd.DataFrame(
        {
            "once": ~pd.Series(lexicon["word"], dtype=str).duplicated(),
            "spelt": [bool(pieces) and all(pieces) and "".join(pieces) == word for word, pieces in entries],
            "count": lexicon["count"],
        }
    )
    expectations = [
        has_rows(word_types, "every word of the corpus is there"),
        holds("once", "no word comes twice"),
        holds("spelt", "a word's subwords spell it"),
        between("count", 0, None, "no count is negative"),
    ]
    return enforce("lexicon", facts, expectations)
