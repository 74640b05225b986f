"""Parquet tables, streamed in batches so that memory does not grow with the corpus."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

SPLITS = ("train", "valid", "test")
BATCH_ROWS = 100_000


def split_file(folder: Path, split: str) -> Path:
    return folder / f"{split}.parquet"


def read_batches(path: Path, columns: list[str] | None = None) -> Iterator[pa.RecordBatch]:
    with pq.ParquetFile(path) as file:
        yield from file.iter_batches(BATCH_ROWS, columns=columns)


def read_table(path: Path, columns: list[str] | None = None) -> pa.Table:
    with pq.ParquetFile(path) as file:
        return file.read(columns)


def write_batches(path: Path, schema: pa.Schema, batches: Iterable[pa.RecordBatch | pa.Table]) -> None:
    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        for batch in batches:
            writer.write(batch.select(schema.names).cast(schema), BATCH_ROWS)


def write_table(path: Path, table: pa.Table) -> None:
    write_batches(path, table.schema, [table])


def row_count(path: Path) -> int:
    return int(pq.read_metadata(path).num_rows)
