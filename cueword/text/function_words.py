"""The words that DVS2S can say whatever the post."""

from dataclasses import dataclass

import numpy as np
import regex
import rjieba
from numpy.typing import NDArray

from cueword.core.limits import bounded
from cueword.text.vocabulary import EOS, UNK, Vocabulary

# First letters of jieba's tags for conjunctions, interjections, locatives, affixes, numerals, onomatopoeia,
# prepositions, classifiers, pronouns and particles. Its other tags are kinds of noun, verb, adjective or adverb.
_FUNCTION_TAGS = tuple("cefhkmopqruy")
_FOREIGN = "eng"  # any word in Latin letters, not a kind of interjection


@dataclass(frozen=True)
class FunctionWordSettings:
    min_count: int = bounded(11, ge=1)
    most_frequent: int = bounded(700, ge=0)


def function_words(vocabulary: Vocabulary, settings: FunctionWordSettings) -> dict[str, NDArray[np.intp]]:
    """The ids of the function words, and of all other tokens."""
    common = np.flatnonzero(vocabulary.whole & (vocabulary.counts >= settings.min_count)).tolist()
    if _is_chinese(vocabulary):
        chosen = [index for index in common if _is_function_word(vocabulary.texts[index])]
    else:  # no tagger covers the language
        chosen = sorted(common, key=lambda index: -vocabulary.counts[index])[: settings.most_frequent]
    marks = np.zeros(len(vocabulary), bool)
    marks[[EOS, UNK, *chosen]] = True
    return {"function_words": np.flatnonzero(marks), "content_words": np.flatnonzero(~marks)}


def _is_chinese(vocabulary: Vocabulary) -> bool:
    han = [bool(regex.search(r"\p{Han}", text)) for text in vocabulary.texts]
    return bool(np.average(han, weights=vocabulary.counts) > 0.5)


def _is_function_word(word: str) -> bool:
    is_punctuation = not any(map(str.isalnum, word))
    return is_punctuation or all(tag.startswith(_FUNCTION_TAGS) and tag != _FOREIGN for _, tag in rjieba.tag(word))
