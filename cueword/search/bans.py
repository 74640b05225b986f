"""Banned words, matched on the text that tokens spell, since a word can be put together from other tokens.

Letters that have a case, and digits, match as whole words: banning "no" spares "know". Other scripts
match anywhere. Case, width and spaces are ignored.
"""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cueword.text.vocabulary import UNK, Vocabulary

_OPEN, _CLOSE = "\x02", "\x03"  # around a run of letters; prepared text has no control characters


class Bans:
    def __init__(self, words: Iterable[str], vocabulary: Vocabulary) -> None:
        self._words = {_outline(word) for word in words}
        self._longest = max(map(len, self._words))
        self._pieces, self._after_gap, self._mid_run = _outlines(vocabulary)
        self._rests: dict[str, list[str]] = {}  # by how a banned word begins
        for word in self._words:
            for cut in range(1, len(word)):
                self._rests.setdefault(word[:cut], []).append(word[cut:])
        self._completing: dict[tuple[str, bool], NDArray[np.int64]] = {}
        # Tokens that hold a banned word by themselves.
        self.always = np.array([self._holds(piece) for piece in self._pieces])

    def after(self, said: Sequence[int]) -> NDArray[np.int64]:
        """The tokens that would complete a word that `said` has begun."""
        text = self._spell(said)
        beginnings = (text[-size:] for size in range(1, min(len(text), self._longest) + 1))
        found = [self._completions(each, _is_mid_run(text)) for each in beginnings if each in self._rests]
        return np.concatenate([np.empty(0, np.int64), *found])

    def occur_in(self, ids: Sequence[int]) -> bool:
        text = self._spell(ids)
        return self._holds(text + _CLOSE * _is_mid_run(text))

    def _holds(self, text: str) -> bool:
        sizes = range(1, min(len(text), self._longest) + 1)
        return any(text[at : at + size] in self._words for size in sizes for at in range(len(text) - size + 1))

    def _spell(self, ids: Sequence[int]) -> str:
        text = ""
        for index in ids:
            text += _going_on(self._pieces[index]) if _is_mid_run(text) else self._pieces[index]
        return text

    def _completions(self, beginning: str, mid_run: bool) -> NDArray[np.int64]:
        if (beginning, mid_run) not in self._completing:
            pieces = self._mid_run if mid_run else self._after_gap
            matches = [pc.starts_with(pieces, rest).to_numpy(False) for rest in self._rests[beginning]]
            self._completing[beginning, mid_run] = np.flatnonzero(np.any(matches, axis=0))
        return self._completing[beginning, mid_run]


@lru_cache(maxsize=8)
def _outlines(vocabulary: Vocabulary) -> tuple[list[str], pa.Array, pa.Array]:
    """Every token's outline; and as arrays, the same and its form after an unfinished run of letters."""
    pairs = zip(vocabulary.texts[UNK + 1 :], vocabulary.continues[UNK + 1 :], strict=True)
    pieces = ["", "", *(_outline(text, continues) for text, continues in pairs)]
    return pieces, pa.array(pieces), pa.array(map(_going_on, pieces))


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
