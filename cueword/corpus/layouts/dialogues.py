"""A turn on each line, and blank lines between dialogues."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from cueword.corpus.layout import Dialogue, Layout

_MEAN_TURNS = 100  # with fewer blank lines than one in this many, they are strays in a list of sentences


class BlankLines(Layout):
    def recognises(self) -> bool:
        lengths = list(map(len, _paragraphs(self.document.sample)))
        other_kind = self.document.suffix in (".csv", ".tsv", ".md", ".rst")
        return not other_kind and len(lengths) > 1 and len(lengths) < sum(lengths) <= _MEAN_TURNS * len(lengths)

    def dialogues(self) -> Iterator[Dialogue]:
        return map(Dialogue, _paragraphs(self.document.lines()))


def _paragraphs(lines: Iterable[str]) -> Iterator[list[str]]:
    return (list(run) for blank, run in groupby(lines, lambda line: not line.strip()) if not blank)
