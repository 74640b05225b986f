"""DailyDialog and XDailyDialog: a dialogue on each line, with __eou__ after each turn."""

from collections.abc import Iterator

from cueword.corpus.chats import marked_turns
from cueword.corpus.delimited import unquoted
from cueword.corpus.junk import has_letters
from cueword.corpus.layout import Dialogue, Layout


class DailyDialog(Layout):
    def recognises(self) -> bool:
        """A table may hold the marks too, but under a header or in several columns."""
        marked = [
            "__eou__" in line and "__eou__" not in line.partition("\t")[2]
            for line in self.document.sample
            if line.strip()
        ]
        return self.document.suffix != ".csv" and marked[:1] == [True] and 2 * sum(marked) > len(marked)

    def dialogues(self) -> Iterator[Dialogue]:
        for line in unquoted(self.document.lines()):
            last = max(line.rfind("__eou__"), 0)
            tail, _, labels = line[last:].partition("\t")  # XDailyDialog's topic, acts and emotions
            if has_letters(labels):
                self.unread.add("the columns after the dialogue")
            yield Dialogue(marked_turns(line[:last] + tail))
