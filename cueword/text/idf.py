"""Ranks subwords by inverse document frequency, and writes the corpus in those ranks."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from tqdm import tqdm

from cueword.core.errors import CuewordError
from cueword.core.limits import bounded
from cueword.corpus.turns import weighted_texts
from cueword.text.ragged import Ragged
from cueword.text.subwords import count_subwords, word_ids
from cueword.text.vocabulary import SPECIALS, VOCABULARY_SCHEMA, Subword, Vocabulary


@dataclass(frozen=True)
class IdfSettings:
    max_unknown_rate: float = bounded(0.05, ge=0, le=1)


class WordEncoder:
    """Lists of words to lists of ids, by looking each word up in the lexicon."""

    def __init__(self, lexicon: pa.Table, ids: Mapping[Subword, int]) -> None:
        self._words = lexicon["word"].combine_chunks()
        self._ids = Ragged.from_lists([word_ids(pieces, ids) for pieces in lexicon["subwords"].to_pylist()])

    def __call__(self, texts: pa.ListArray) -> Ragged:
        words = Ragged.from_arrow(texts, lambda flat: pc.index_in(flat, self._words))
        by_word = self._ids.take(words.values)
        return Ragged(by_word.values, by_word.offsets[words.offsets])


def build_vocabulary(lexicon: pa.Table, train: Path, min_count: int) -> Vocabulary:
    """idf = ln(N / df), where each pair is two documents. Ids follow falling df, then the token's text."""
    entries = list(zip(lexicon["subwords"].to_pylist(), lexicon["count"].to_pylist(), strict=True))
    counts = count_subwords(entries)
    subwords = sorted(subword for subword, count in counts.items() if count >= min_count)
    if not subwords:
        raise CuewordError(f"bpe.min_count: no subword occurs {min_count} times in the training split; lower it")

    encode = WordEncoder(lexicon, {subword: index for index, subword in enumerate(subwords, len(SPECIALS))})
    tally, documents = np.zeros(len(SPECIALS) + len(subwords), np.int64), 0
    for texts, uses in tqdm(weighted_texts(train), "counting", unit=" batches", delay=1):
        tokens = encode(texts).distinct()
        tally += np.bincount(tokens.values, uses[tokens.rows], len(tally)).astype(np.int64)
        documents += int(uses.sum())

    ranked = sorted(zip(subwords, tally[len(SPECIALS) :].tolist(), strict=True), key=lambda entry: -entry[1])
    whole = {Subword(pieces[0], False) for pieces, count in entries if count and len(pieces) == 1}
    rows = [(text, False, False, 0, documents, 0.0) for text in SPECIALS]
    rows += [(*subword, subword in whole, counts[subword], df, np.log(documents / df)) for subword, df in ranked]
    return Vocabulary(pa.table(list(zip(*rows, strict=True)), schema=VOCABULARY_SCHEMA))
