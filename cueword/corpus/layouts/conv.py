"""The .conv files of subtitle and chat-bot corpora: `E` starts a dialogue, and `M ` a turn."""

import re
from collections.abc import Iterator

from cueword.corpus.layout import Dialogue, Layout
from cueword.corpus.streams import refusal

_LINE = re.compile(r"E\s*|M(?:\s(.*))?", re.DOTALL)
_SLASHED_CHARACTERS = re.compile(r"[^/](?:/[^/])+")


class Conv(Layout):
    def recognises(self) -> bool:
        lines = [line for line in self.document.sample if line.strip()][:3]
        return self.document.suffix == ".conv" or (len(lines) > 1 and all(map(_LINE.fullmatch, lines)))

    def dialogues(self) -> Iterator[Dialogue]:
        turns: list[str] = []
        for number, line in enumerate(self.document.lines(), 1):
            if not line.strip():
                continue
            if not (match := _LINE.fullmatch(line)):
                cause = "a line of a .conv file is E, or M and a turn. Join it to its turn, or delete it"
                raise refusal(self.document, number, cause)
            if line[0] == "E":
                yield Dialogue(turns)
                turns = []
            else:
                text = match[1] or ""
                # Some copies of these corpora put a slash between every two characters.
                turns.append(text[::2] if not text.isascii() and _SLASHED_CHARACTERS.fullmatch(text) else text)
        yield Dialogue(turns)
