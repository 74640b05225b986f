"""Douban, E-commerce and Ubuntu v1: 1 or 0, the earlier turns, and a right or a wrong response, between tabs."""

import re
from collections.abc import Iterator

from cueword.corpus.delimited import unquoted
from cueword.corpus.layout import WRONG_REPLIES, Dialogue, Layout
from cueword.corpus.streams import refusal

_LINE = re.compile(r"[01]\t[^\t]*\t")


class Douban(Layout):
    def recognises(self) -> bool:
        lines = [line for line in unquoted(self.document.sample) if line.strip()]
        return (
            not self.settings.post_column
            and bool(lines)
            and sum(1 for line in lines if _LINE.match(line)) > 0.99 * len(lines)
        )

    def dialogues(self) -> Iterator[Dialogue]:
        self.columns = {"label": "column 1", "response": "the last column"}
        for number, line in enumerate(unquoted(self.document.lines()), 1):
            label, *turns = line.rstrip("\t").split("\t")
            if label == "1":
                if "__eo" in line:
                    turns = [" ".join(turn.replace("__eou__", " ").replace("__eot__", " ").split()) for turn in turns]
                yield Dialogue(turns, [len(turns) - 1])
            elif label == "0":
                self.left_out[WRONG_REPLIES] += 1
            elif line.strip():
                raise refusal(self.document, number, "a line starts with 1 or 0 and a tab here. Mend or delete it")
