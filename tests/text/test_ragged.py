import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cueword.core import tables
from cueword.text.ragged import ID_LIST, Ragged


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.integers(0, 9), max_size=5), min_size=1, max_size=6), st.data())
def test_each_operation_equals_its_plain_loop(rows, data):
    ragged = Ragged.from_lists(rows)
    chosen = data.draw(st.lists(st.integers(0, len(rows) - 1)))
    assert ragged.take(np.array(chosen, int)).to_lists() == [rows[index] for index in chosen]
    assert ragged.append(7).to_lists() == [[*row, 7] for row in rows]
    assert ragged.distinct().to_lists() == [sorted(set(row)) for row in rows]
    assert ragged.count(ragged.values > 4).tolist() == [sum(value > 4 for value in row) for row in rows]
    assert Ragged.from_arrow(ragged.to_arrow()[1:]).to_lists() == rows[1:]


@pytest.mark.parametrize(("largest", "width"), [(255, 1), (256, 2), (70_000, 4)])
def test_a_column_is_read_in_the_narrowest_integers_that_hold_all_its_batches(tmp_path, monkeypatch, largest, width):
    monkeypatch.setattr(tables, "BATCH_ROWS", 2)
    rows = [[1, 2], [], [3], [largest, 4], [5]]
    tables.write_table(tmp_path / "ids", pa.table({"ids": pa.array(rows, ID_LIST)}))
    ragged = Ragged.read(tmp_path / "ids", "ids")
    assert (ragged.to_lists(), ragged.values.itemsize) == (rows, width)
