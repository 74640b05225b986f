"""The system that writes nothing: it gives a person's reply to the most similar training post."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from cueword.core.errors import CuewordError
from cueword.core.limits import bounded
from cueword.search.bans import text_ban
from cueword.systems.bundle import Bundle
from cueword.systems.index import CONTEXT_TURNS, MOST_CHARACTERS, Index, write_index
from cueword.systems.system import Request, Response, System

_POSTS = 200  # whose replies are looked through, for those that are new and hold no banned word


@dataclass(frozen=True)
class RetrievalSettings:
    context_weight: float = bounded(0.3, ge=0, le=1)  # the context's share of the similarity
    banned_words: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not all(map(str.strip, self.banned_words)):
            raise ValueError("a banned word must not be empty")


class RetrievalSystem(System):
    Settings = RetrievalSettings

    def __init__(self, bundle: Bundle, device: str = "auto") -> None:
        super().__init__(bundle, device)
        self.index = Index(self.folder)
        self.context_turns = CONTEXT_TURNS if self.index.has_contexts and self.settings.context_weight else 0

    @classmethod
    def write_files(cls, data: Path, folder: Path, settings: Any) -> None:
        write_index(data / "pairs", folder)

    def cuts(self, post: str) -> bool:
        return len(post) > MOST_CHARACTERS

    def generate(self, request: Request) -> Iterator[Response]:
        is_banned = text_ban(self.settings.banned_words + request.settings.banned_words)  # a caller can only add
        for post, context in zip(request.posts, request.contexts, strict=True):
            replies = self._replies(post, context, request.settings.context_weight)
            if not (found := [*islice((each for each in replies if not is_banned(each.response)), request.n_best)]):
                raise CuewordError(f"every reply to the {_POSTS} most similar posts holds a banned word")
            yield replace(found[0], alternatives=found[1:])

    def _replies(self, post: str, context: list[str], context_weight: float) -> Iterator[Response]:
        seen = set()
        for similarity, rows in self.index.nearest(post, context, _POSTS, context_weight):
            for text in self.index.replies["response"][rows.start : rows.stop].to_pylist():
                if text not in seen:
                    seen.add(text)
                    yield Response(post, text, score=round(similarity, 4), retrieved=True)
