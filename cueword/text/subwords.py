"""Byte pair encoding with subword-nmt, learned from word counts and applied once per word type."""

import io
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from subword_nmt.apply_bpe import BPE
from subword_nmt.learn_bpe import learn_bpe

from cueword.core.limits import bounded
from cueword.core.tables import read_batches
from cueword.text.vocabulary import UNK, Subword
from cueword.text.words import SPACE

LEXICON_SCHEMA = pa.schema(
    {"word": pa.string(), "count": pa.int64(), "subwords": pa.list_(pa.string())}  # count: in the training split
)

# Prepared text has no control characters, so they can stand in for what subword-nmt gives a meaning:
# the space, the `<` of `</w>`, and the `@@` that marks a subword as unfinished.
_HIDE, _REVEAL = str.maketrans(" <", "\x01\x02"), str.maketrans("\x01\x02", " <")
_CONTINUES = "\x03"
_WORDS_REMEMBERED = 100_000


@dataclass(frozen=True)
class BpeSettings:
    merges: int = bounded(8000, ge=0)
    min_count: int = bounded(5, ge=1)


class Splitter:
    """Splits words by the codes, and further wherever that gives a subword outside `known`."""

    def __init__(self, codes: str, known: Iterable[Subword] | None = None) -> None:
        vocabulary = {text.translate(_HIDE) + _CONTINUES * continues for text, continues in known or ()}
        if known is not None:
            vocabulary.add(_CONTINUES)  # subword-nmt takes an empty vocabulary for none at all
        # subword-nmt exits on codes without merges, so they end in one that no word can use.
        self._bpe = BPE(io.StringIO(f"{codes}{_CONTINUES} {_CONTINUES}\n"), separator=_CONTINUES, vocab=vocabulary)

    def __call__(self, word: str) -> list[str]:
        if len(self._bpe.cache) > _WORDS_REMEMBERED:  # a server meets new words for ever
            self._bpe.cache.clear()
        pieces = self._bpe.segment_tokens([word.translate(_HIDE)])
        return [piece.removesuffix(_CONTINUES).translate(_REVEAL) for piece in pieces]


def learn_codes(word_counts: Mapping[str, int], merges: int) -> str:
    if all(len(word) == 1 for word in word_counts):  # subword-nmt fails when there is nothing to merge
        return "#version: 0.2\n"
    codes = io.StringIO()
    learn = FunctionType(learn_bpe.__code__, learn_bpe.__globals__ | {"max": _max}, argdefs=learn_bpe.__defaults__)
    learn((f"{word.translate(_HIDE)} {count}" for word, count in word_counts.items()), codes, merges, is_dict=True)
    return codes.getvalue()


def _max(values: Any, key: Callable[[Any], Any] | None = None) -> Any:
    """Most of subword-nmt's time goes on calling a key for every pair. Only the commonest pairs can win."""
    if key is None:
        return max(values)
    counts = np.fromiter(values.values(), np.int64, len(values))
    return max(compress(values, (counts == counts.max()).tobytes()), key=key)


def build_lexicon(codes: str, word_counts: Mapping[str, int], other_words: Iterable[str], min_count: int) -> pa.Table:
    """Every word's subwords, with those that training has under `min_count` times split further."""
    unfiltered = Splitter(codes)
    counts = count_subwords((unfiltered(word), count) for word, count in word_counts.items())
    split = Splitter(codes, [subword for subword, count in counts.items() if count >= min_count])
    words = sorted({*word_counts, *other_words})
    columns = [words, [word_counts.get(word, 0) for word in words], [split(word) for word in words]]
    return pa.table(columns, schema=LEXICON_SCHEMA)


def marked(pieces: list[str]) -> list[Subword]:
    """One word's pieces, all but the last marked as continuing."""
    return [Subword(piece, index < len(pieces) - 1) for index, piece in enumerate(pieces)]


def word_ids(pieces: list[str], ids: Mapping[Subword, int]) -> list[int]:
    """A space that training never saw is left out: it is no unknown word."""
    found = [ids.get(subword, UNK) for subword in marked(pieces)]
    return [] if pieces == [SPACE] and found == [UNK] else found


def count_subwords(split_words: Iterable[tuple[list[str], int]]) -> Counter[Subword]:
    counts: Counter[Subword] = Counter()
    for pieces, count in split_words:
        for subword in marked(pieces):
            counts[subword] += count
    return counts


def count_words(path: Path) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for batch in read_batches(path, ["post", "response"]):
        tally = pc.value_counts(pa.concat_arrays([side.flatten() for side in batch.columns]))
        counts.update(dict(zip(tally.field("values").to_pylist(), tally.field("counts").to_pylist(), strict=True)))
    return dict(sorted(counts.items()))
