"""Parquet: a record on each row."""

from collections.abc import Iterator
from typing import Any

from cueword.corpus.layout import Dialogue, Layout
from cueword.corpus.records import Records
from cueword.corpus.streams import refusal

_BATCH_ROWS = 2_000


class Parquet(Layout):
    def recognises(self) -> bool:
        return self.document.head.startswith(b"PAR1") or self.document.suffix == ".parquet"

    def dialogues(self) -> Iterator[Dialogue]:
        return Records(self, unit="row").dialogues(enumerate(self._rows(), 1))

    def _rows(self) -> Iterator[Any]:
        import pyarrow as pa  # slow to import
        import pyarrow.parquet as pq

        try:
            with self.document.binary() as file, pq.ParquetFile(file) as table:
                # Pictures, sounds and embeddings can be far larger than the text.
                names = [
                    field.name
                    for field in table.schema_arrow
                    if not field.name.startswith("__index_level_")
                    and not (field.type.num_fields and ("binary" in str(field.type) or "string" not in str(field.type)))
                ]
                unnamed = len(names) == 2 and all(name[-1:].isdigit() for name in names)  # 0 and 1, f0 and f1
                for batch in table.iter_batches(_BATCH_ROWS, columns=names):
                    rows = batch.to_pylist()
                    yield from (list(row.values()) for row in rows) if unnamed else rows
        except (pa.ArrowException, UnicodeDecodeError) as error:
            cause = f"it is damaged or cut short ({error}). Copy or download it again"
            raise refusal(self.document, None, cause) from None
