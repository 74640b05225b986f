"""What the fixed tables of S2SA-PMI and DVS2S must hold."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cueword.contracts.suite import Summary, between, enforce, has_rows, holds
from cueword.text.vocabulary import EOS

Arrays = Mapping[str, NDArray[Any]]


def check_pmi_table(table: Arrays, vocabulary_size: int, training_pairs: int) -> Summary:
    starts = table["row_starts"]
    filled = starts[:-1][np.diff(starts) > 0]
    facts = pd.DataFrame(index=range(len(starts) - 1), columns=["low", "high", "column"], data=0.0)
    if len(filled):
        extremes = [(np.minimum, "pmi"), (np.maximum, "pmi"), (np.maximum, "columns")]
        facts.loc[np.diff(starts) > 0] = np.stack([best.reduceat(table[name], filled) for best, name in extremes], 1)
    bound = float(np.log(training_pairs)) + 1e-3
    expectations = [
        has_rows(vocabulary_size, "every token has a row"),
        between("low", -bound, None, "no PMI is below -ln N"),
        between("high", None, bound, "no PMI is above ln N"),
        between("column", 0, len(table["eligible"]) - 1, "only eligible words have columns"),
    ]
    return enforce("pmi/table", facts, expectations)


def check_function_words(table: Arrays, vocabulary_size: int) -> Summary:
    function, content = table["function_words"], table["content_words"]
    kinds = np.bincount(np.concatenate([function, content]), minlength=vocabulary_size)
    facts = pd.DataFrame({"kinds": kinds, "can_end": EOS in function, "can_choose": len(content) > 0})
    expectations = [
        has_rows(vocabulary_size, "every token is there"),
        between("kinds", 1, 1, "a token is a function word or a content word, not both"),
        holds("can_end", "EOS is a function word"),
        holds("can_choose", "some token is a content word (else raise function_words.min_count)"),
    ]
    return enforce("function_words", facts, expectations)
