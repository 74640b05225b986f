"""Byte pair encoding with subword-nmt, learned from word counts and applied once per word type."""

import io
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
from subword_nmt.apply_bpe import BPE
from subword_nmt.learn_bpe import get_pair_statistics, replace_pair, update_pair_statistics
from tqdm import tqdm

from cueword.core.limits import bounded
from cueword.corpus.turns import weighted_texts
from cueword.text.vocabulary import UNK, Subword
from cueword.text.words import SPACE

LEXICON_SCHEMA = pa.schema(
    {"word": pa.string(), "count": pa.int64(), "subwords": pa.list_(pa.string())}  # count: in the training split
)

# Prepared text has no control characters, so they can stand in for what subword-nmt gives a meaning:
# the space, the `<` of `</w>`, and the `@@` that marks a subword as unfinished.
_HIDE, _REVEAL = str.maketrans(" <", "\x01\x02"), str.maketrans("\x01\x02", " <")
_CONTINUES = "\x03"
_FEWEST_TO_MERGE = 2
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
    """The codes that `learn_bpe` gives, by its own steps. It seeks each merge among all pairs, and this in a heap."""
    hidden = ((word.translate(_HIDE), count) for word, count in word_counts.items())
    words = [((*word[:-1], f"{word[-1]}</w>"), count) for word, count in hidden]
    counts, places = get_pair_statistics(words)

    def entry(pair: tuple[str, str]) -> tuple[int, list[int], tuple[str, str]]:
        """The commonest pair is least, and of those the last in the alphabet."""
        return -counts[pair], [-ord(character) for character in f"{pair[0]}\0{pair[1]}\0"], pair

    heap = sorted(entry(pair) for pair, count in counts.items() if count >= _FEWEST_TO_MERGE)
    codes = ["#version: 0.2\n"]
    with tqdm(desc="merging", total=merges, delay=1) as bar:
        while heap and len(codes) <= merges:
            listed, _, pair = heappop(heap)
            fresh = {pair}
            if -listed == counts[pair]:  # else the count has changed since it was listed
                codes.append(f"{pair[0]} {pair[1]}\n")
                changes, merged = replace_pair(pair, words, places), "".join(pair)
                update_pair_statistics(pair, changes, counts, places)
                counts[pair] = 0
                fresh = {each for _, word, _, _ in changes for each in pairwise(word) if merged in each}
                bar.update()
            for each in fresh:
                if counts[each] >= _FEWEST_TO_MERGE:
                    heappush(heap, entry(each))
    return "".join(codes)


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
    """How often each word is in a post or a response, which is never for one that only contexts hold."""
    counts: Counter[str] = Counter()
    for texts, uses in weighted_texts(path):
        words = texts.flatten().dictionary_encode()
        tally = np.bincount(words.indices, np.repeat(uses, texts.value_lengths())).astype(np.int64)
        counts.update(dict(zip(words.dictionary.to_pylist(), tally.tolist(), strict=True)))
    return dict(sorted(counts.items()))
