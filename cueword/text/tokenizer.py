"""Raw text to ids, one text at a time, exactly as the pipeline's stages made the training ids."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from cueword.core.errors import CuewordError
from cueword.corpus.cleaning import CleanSettings, prepare
from cueword.corpus.spacing import normalise_spacing
from cueword.text.ids import SOURCE_LIMIT, join_turns, latest
from cueword.text.segmenter import Segmenter
from cueword.text.subwords import Splitter, word_ids
from cueword.text.vocabulary import UNK, Subword, Vocabulary
from cueword.text.words import SPACE, join_words

_LONGEST_WORD = 100

Text = str | Sequence[str]  # as it was written, or as words that are already cleaned and cut


class Tokenizer:
    """`old_spacing` is for a model of version 0.1, which closed up every Chinese text that it read or wrote."""

    def __init__(
        self, cleaning: CleanSettings, segmenter: Path, codes: str, vocabulary: Vocabulary, old_spacing: bool = False
    ) -> None:
        self._cleaning, self._old_spacing = cleaning, old_spacing
        self._segment = Segmenter(segmenter)
        self._split = Splitter(codes, vocabulary.ids)
        self._ids = vocabulary.ids
        # A model that knows Chinese, but has no token for a space in it, learnt from text that was closed up.
        chinese = any("一" <= token.text[0] <= "鿿" for token in self._ids)
        self._closes_up = old_spacing or (chinese and Subword(SPACE, False) not in self._ids)
        self.known: Mapping[str, Sequence[str]] = {}  # the words of prepared texts that have been cut already

    def __call__(self, text: Text) -> list[int]:
        if isinstance(text, str):
            text = self.known.get(text) or self._words(prepare(text, self._cleaning, self._closes_up))
        return [index for word in text for index in word_ids(self._split(word), self._ids)]

    def source(
        self, post: Text, context: Sequence[Text] = (), context_turns: int = 0, limit: int = SOURCE_LIMIT
    ) -> list[int]:
        """What a model reads. As in training, a turn that cleaning empties is not one of the `context_turns`."""
        turns: list[list[int]] = []
        for text in reversed(latest(context, len(context))):
            if len(turns) == context_turns or sum(map(len, turns)) > limit:
                break
            if ids := self(text):
                turns.insert(0, ids)
        return join_turns([*turns, self(post)], limit)

    def text(self, words: Iterable[str]) -> str:
        """A response's words as they are written."""
        return normalise_spacing(join_words(words), spaced=True) if self._old_spacing else join_words(words)

    def exactly(self, word: str) -> list[int]:
        """Ids that spell this very word, for a response to say: as training spelt it, or else in the fewest tokens."""
        if len(word.split()) != 1 or len(word) > _LONGEST_WORD:
            raise CuewordError(f"a cue must be one word, with no spaces and at most {_LONGEST_WORD} characters")
        word = word.strip()
        # Punctuation carries the spaces beside it.
        for text in (word, f"{word} ", f" {word}", f" {word} "):
            if Subword(text, False) in self._ids:
                return [self._ids[Subword(text, False)]]
        if (word.isprintable() or "\u200d" in word) and UNK not in (usual := self(self._segment(word))):
            return usual
        spellings = self._spellings(word)
        if len(word) not in spellings:
            raise CuewordError(f"the model cannot say {word!r}: its vocabulary lacks {word[max(spellings)]!r}")
        return spellings[len(word)]

    def _words(self, prepared: str) -> Sequence[str]:
        return self.known.get(prepared) or self._segment(prepared)

    def _spellings(self, word: str) -> dict[int, list[int]]:
        """The shortest spelling of each start of the word that has one, by that start's length.

        The last token may leave its word unfinished, or run on past it, as 张伟 lies in 张@@ 伟@@ 家 or in 张@@ 伟家.
        """
        spellings: dict[int, list[int]] = {0: []}
        tokens = sorted(self._ids.items(), key=lambda entry: entry[0].continues)  # on a tie, a word that ends
        near = [(token, index) for token, index in tokens if token.text[0] in word]
        for runs_on in (False, True):
            for start in range(len(word)):
                for (text, continues), index in near if start in spellings else ():
                    end = min(start + len(text), len(word))
                    fits = text.startswith(word[start:]) if runs_on else word.startswith(text, start)
                    parted = not continues and end < len(word) and join_words([text, word[end]]) != text + word[end]
                    shorter = end not in spellings or (not runs_on and len(spellings[start]) + 1 < len(spellings[end]))
                    if fits and shorter and not parted:
                        spellings[end] = [*spellings[start], index]
        return spellings
