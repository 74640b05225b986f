"""Raw text to ids, one text at a time, exactly as the pipeline's stages made the training ids."""

from pathlib import Path

from cueword.corpus.cleaning import CleanSettings, prepare
from cueword.text.segmenter import Segmenter
from cueword.text.subwords import Splitter, marked
from cueword.text.vocabulary import UNK, Vocabulary


class Tokenizer:
    def __init__(self, cleaning: CleanSettings, segmenter: Path, codes: str, vocabulary: Vocabulary) -> None:
        self._cleaning = cleaning
        self._segment = Segmenter(segmenter)
        self._split = Splitter(codes, vocabulary.ids)
        self._ids = vocabulary.ids

    def __call__(self, text: str) -> list[int]:
        words = self._segment(prepare(text, self._cleaning))
        return [self._ids.get(subword, UNK) for word in words for subword in marked(self._split(word))]
