"""Banned words, matched on the text that tokens spell, since a word can be put together from other tokens.

Letters that have a case, and digits, match as whole words: banning "no" spares "know". Other scripts
match anywhere. Case, width and spaces are ignored.
"""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from cueword.search.pausing import pausing
from cueword.text.vocabulary import UNK, Vocabulary

_OPEN, _CLOSE = "\x02", "\x03"  # around a run of letters; prepared text has no control characters
_IDS_REMEMBERED = 200_000


class BannedWords:
    def __init__(self, words: Iterable[str], vocabulary: Vocabulary) -> None:
        # Sorted, and none begins with another, so only one of them can begin a given text.
        self._words: list[str] = []
        for word in sorted(map(_outline, pausing(words))):
            if not (self._words and word.startswith(self._words[-1])):
                self._words.append(word)
        self._longest = max(map(len, self._words))
        self._pieces, self._after_gap, self._mid_run = _outlines(vocabulary)
        self._completing: dict[tuple[str, bool], NDArray[np.int64]] = {}
        self._remembered = 0
        # Tokens that hold a banned word by themselves.
        self.always = np.array([self._holds(piece) for piece in self._pieces])

    def after(self, said: Sequence[int]) -> NDArray[np.int64]:
        """The tokens that would complete a word that `said` has begun."""
        text = self._spell(said)
        endings = (text[-size:] for size in range(1, min(len(text), self._longest) + 1))
        found = [self._completions(each, _is_mid_run(text)) for each in endings if self._begins_word(each)]
        return np.concatenate([np.empty(0, np.int64), *found])

    def occur_in(self, ids: Sequence[int]) -> bool:
        text = self._spell(ids)
        return self._holds(text + _CLOSE * _is_mid_run(text))

    def _holds(self, text: str) -> bool:
        words = self._words
        return any(text.startswith(words[bisect_right(words, text[at:]) - 1], at) for at in range(len(text)))

    def _begins_word(self, text: str) -> bool:
        at = bisect_right(self._words, text)
        return at < len(self._words) and self._words[at].startswith(text)

    def _spell(self, ids: Sequence[int]) -> str:
        text = ""
        for index in ids:
            text += _going_on(self._pieces[index]) if _is_mid_run(text) else self._pieces[index]
        return text

    def _completions(self, beginning: str, mid_run: bool) -> NDArray[np.int64]:
        if (ids := self._completing.get((beginning, mid_run))) is None:
            pieces, order = self._mid_run if mid_run else self._after_gap
            rests = (word[len(beginning) :] for word in self._words[_beginning_with(beginning, self._words)])
            ids = np.concatenate([order[_beginning_with(rest, pieces)] for rest in rests])
            if self._remembered > _IDS_REMEMBERED:  # a server keeps this object between requests
                self._completing, self._remembered = {}, 0
            self._completing[beginning, mid_run] = ids
            self._remembered += len(ids) + len(beginning)
        return ids


def text_ban(words: Iterable[str]) -> Callable[[str], bool]:
    """Tells whether a finished text holds one of the words."""
    outlines = [*map(_outline, pausing(words))]
    return lambda text: bool(outlines) and any(map(_outline(text).__contains__, outlines))


_Sorted = tuple[list[str], NDArray[np.int64]]  # outlines in order, and the token of each


@lru_cache(maxsize=8)
def _outlines(vocabulary: Vocabulary) -> tuple[list[str], _Sorted, _Sorted]:
    """Every token's outline; and sorted, the same and its form after an unfinished run of letters."""
    pairs = zip(vocabulary.texts[UNK + 1 :], vocabulary.continues[UNK + 1 :], strict=True)
    pieces = ["", "", *(_outline(text, continues) for text, continues in pairs)]
    return pieces, _sorted(pieces), _sorted([*map(_going_on, pieces)])


def _sorted(pieces: list[str]) -> _Sorted:
    return sorted(pieces), np.array(sorted(range(len(pieces)), key=pieces.__getitem__))


def _beginning_with(start: str, ordered: list[str]) -> slice:
    return slice(bisect_left(ordered, start), bisect_right(ordered, start, key=lambda each: each[: len(start)]))


def _outline(text: str, continues: bool = False) -> str:
    runs = [(letters, "".join(run)) for letters, run in groupby(_fold(text), _is_letter)]
    outline = "".join(f"{_OPEN}{run}{_CLOSE}" if letters else "".join(run.split()) for letters, run in runs)
    return outline.removesuffix(_CLOSE) if continues and runs and runs[-1][0] else outline


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _is_letter(character: str) -> bool:
    return character.isdigit() or character.lower() != character.upper()


def _is_mid_run(outline: str) -> bool:
    return bool(outline) and _is_letter(outline[-1])


def _going_on(piece: str) -> str:
    return piece[1:] if piece.startswith(_OPEN) else _CLOSE + piece
