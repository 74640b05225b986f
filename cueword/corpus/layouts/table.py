"""TSV, CSV and their kin."""

from collections.abc import Iterator
from functools import cached_property

from cueword.corpus.delimited import delimited_rows, find_separator
from cueword.corpus.layout import Dialogue, Layout
from cueword.corpus.rows import table_dialogues


class Table(Layout):
    def recognises(self) -> bool:
        return not any(map(str.strip, self.document.sample)) or self._separator is not None

    def dialogues(self) -> Iterator[Dialogue]:
        separator = self._separator or "\t"
        return table_dialogues(self, self.document, delimited_rows(self.document, separator), separator == "\t")

    @cached_property
    def _separator(self) -> str | None:
        surely_table = self.settings.layout != "auto" or self.document.suffix in (".csv", ".tsv")
        return find_separator(self.document.sample, self.settings, surely_table)
