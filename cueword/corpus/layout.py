"""The layout seam: a layout is given a file, and gives dialogues."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator

from cueword.corpus.dialogue import Dialogue
from cueword.corpus.settings import CorpusSettings
from cueword.corpus.streams import Document

__all__ = ["WRONG_REPLIES", "Dialogue", "Layout"]

WRONG_REPLIES = "replies marked as wrong"


class Layout(ABC):
    """One is made for each pass over a file. It fills in the last three attributes as it reads, to be printed."""

    def __init__(self, document: Document, settings: CorpusSettings) -> None:
        self.document = document
        self.settings = settings
        self.columns: dict[str, str] = {}  # the column or key that each part was taken from, by part
        self.unread: set[str] = set()  # the fields that hold text and were not used
        self.left_out: Counter[str] = Counter()  # how many of what

    def recognises(self) -> bool:
        """Whether `layout: auto` should choose it for this file. Only built-in layouts are asked."""
        return False

    @abstractmethod
    def dialogues(self) -> Iterator[Dialogue]:
        """One at a time, since a corpus may be larger than memory."""
