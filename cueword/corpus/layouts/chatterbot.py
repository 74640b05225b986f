"""chatterbot's YAML: a list of turns for each dialogue, under `conversations`."""

import re
from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent, MappingStartEvent, ScalarEvent

from cueword.corpus.layout import Dialogue, Layout
from cueword.corpus.streams import refusal


class Chatterbot(Layout):
    def recognises(self) -> bool:
        named = self.document.suffix in (".yml", ".yaml")
        return named or any(re.fullmatch(r"conversations:\s*", line) for line in self.document.sample[:50])

    def dialogues(self) -> Iterator[Dialogue]:
        """By the parser's events, which stream, and leave `no` and `007` as they were typed."""
        self.columns = {"turns": "conversations"}
        depth, key, turns = 0, "", list[str]()
        for event in self._events():
            depth += isinstance(event, CollectionStartEvent) - isinstance(event, CollectionEndEvent)
            if depth == 1 and isinstance(event, ScalarEvent):
                key = event.value
            elif key != "conversations" or depth < 2:
                continue
            elif depth > 3 or isinstance(event, MappingStartEvent | AliasEvent):
                cause = "a turn must be one text. Quote any that holds a colon or starts with a bracket or a star"
                raise refusal(self.document, event.start_mark.line + 1, cause)
            elif depth == 3 and isinstance(event, ScalarEvent):
                turns.append(event.value)
            elif isinstance(event, ScalarEvent):
                yield Dialogue([event.value])
            elif isinstance(event, CollectionEndEvent):
                yield Dialogue(turns)
                turns = []

    def _events(self) -> Iterator[Any]:
        try:
            yield from YAML(typ="safe").parse(_Stream(self.document.blocks()))
        except YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            cause = getattr(error, "problem", None) or getattr(error, "reason", "")
            raise refusal(self.document, mark and mark.line + 1, f"this is not valid YAML ({cause})") from None


class _Stream:
    def __init__(self, blocks: Iterator[str]) -> None:
        self._blocks = blocks

    def read(self, size: int) -> str:
        return next(self._blocks, "")
