"""ConvAI2, Persona-Chat and bAbI: lines numbered from 1 in each dialogue, with a tab between post and response."""

import re
from collections.abc import Iterator

from cueword.corpus.delimited import unquoted
from cueword.corpus.layout import Dialogue, Layout
from cueword.corpus.layouts.parlai import PERSONA, episode
from cueword.corpus.streams import refusal

_LINE = re.compile(r"(\d{1,9}) (.*)", re.DOTALL)


class ConvAI2(Layout):
    def recognises(self) -> bool:
        matches = [_LINE.fullmatch(line) for line in unquoted(self.document.sample) if line.strip()]
        if not (lines := [(int(match[1]), match[2]) for match in matches if match]) or len(lines) < len(matches):
            return False
        numbers = [number for number, _ in lines]
        counted = all(number in (1, before + 1) for before, number in zip([0, *numbers], numbers, strict=False))
        restarts = numbers.count(1) > 1 or lines[0][1].startswith(PERSONA) or "\t\t" in lines[0][1]
        return counted and restarts and any("\t" in text for _, text in lines)

    def dialogues(self) -> Iterator[Dialogue]:
        exchanges: list[tuple[str, list[str]]] = []
        for number, line in enumerate(unquoted(self.document.lines()), 1):
            if not line.strip():
                continue
            if not (match := _LINE.fullmatch(line)):
                raise refusal(self.document, number, "it does not start with a number. Join it to its line")
            if match[1] == "1":
                yield episode(exchanges)
                exchanges = []
            post, *rest = match[2].split("\t")  # then the response, a reward and the candidates
            if rest:
                exchanges.append((post, rest[:1]))
            else:
                self.unread.add("personas" if post.startswith(PERSONA) else "lines with no response")
            if any(rest[2:]):
                self.unread.add("candidates")
        yield episode(exchanges)
