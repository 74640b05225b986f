"""What a table of vectors must hold."""

import numpy as np
import pandas as pd
import pyarrow as pa

from cueword.contracts.suite import Summary, enforce, holds


def check_vectors(name: str, table: pa.Table) -> Summary:
    """The first column names each row, and `vector` holds it."""
    column = table["vector"].combine_chunks()
    vectors = column.flatten().to_numpy().reshape(-1, column.type.list_size)
    facts = pd.DataFrame(
        {"once": ~table[0].to_pandas().duplicated(), "finite": np.isfinite(vectors).all(1), "varied": vectors.any()}
    )
    expectations = [
        holds("once", "nothing has two vectors"),
        holds("finite", "every value is finite"),
        holds("varied", "not every value is zero"),
    ]
    return enforce(name, facts, expectations)
