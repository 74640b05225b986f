"""Raw text to ids, one text at a time, exactly as the pipeline's stages made the training ids."""

from pathlib import Path

from cueword.core.errors import CuewordError
from cueword.corpus.cleaning import CleanSettings, prepare
from cueword.text.segmenter import Segmenter
from cueword.text.subwords import Splitter, marked
from cueword.text.vocabulary import UNK, Subword, Vocabulary

_LONGEST_WORD = 100


class Tokenizer:
    def __init__(self, cleaning: CleanSettings, segmenter: Path, codes: str, vocabulary: Vocabulary) -> None:
        self._cleaning = cleaning
        self._segment = Segmenter(segmenter)
        self._split = Splitter(codes, vocabulary.ids)
        self._ids = vocabulary.ids

    def __call__(self, text: str) -> list[int]:
        return [self._ids.get(subword, UNK) for subword in self._subwords(prepare(text, self._cleaning))]

    def exactly(self, word: str) -> list[int]:
        """Ids that spell this very word, for a response to say."""
        if len(word.split()) != 1 or len(word) > _LONGEST_WORD:
            raise CuewordError(f"a cue must be one word, with no spaces and at most {_LONGEST_WORD} characters")
        word = word.strip()
        # Punctuation carries the spaces beside it.
        for text in (word, f"{word} ", f" {word}", f" {word} "):
            if Subword(text, False) in self._ids:
                return [self._ids[Subword(text, False)]]
        subwords = self._subwords(word) if word.isprintable() or "\u200d" in word else [Subword(word, False)]
        if unknown := [subword.text for subword in subwords if subword not in self._ids]:
            raise CuewordError(f"the model cannot say {word!r}: its vocabulary lacks {', '.join(map(repr, unknown))}")
        return [self._ids[subword] for subword in subwords]

    def _subwords(self, text: str) -> list[Subword]:
        return [subword for word in self._segment(text) for subword in marked(self._split(word))]
