"""Words that remember their spacing, so that text comes back exactly in any language.

A space between two letters of a spaced script goes without saying. One beside a Han character stands for
punctuation, and is a word of its own. Any other is kept on the punctuation or symbol beside it: `Hi, you (two)`
is `Hi`, `, `, `you`, ` (`, `two`, `)`. A word is thus spelt one way wherever it stands.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate, pairwise

import regex

SPACED_LETTER = r"[[\p{L}\p{N}\p{M}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\ufe0f\u20e3ー]]"
SPACE = " "
_HAN = regex.compile(r"\p{Han}")
_SPACING = regex.compile(f" |{SPACED_LETTER}{{2}}", regex.VERSION1)


def cut_words(text: str, lengths: Sequence[int]) -> list[str]:
    """Cut a text into words, given the lengths of a segmenter's pieces, which have lost the text's spaces."""
    if not _SPACING.search(text):  # most Chinese texts
        return [text[start:end] for start, end in pairwise(accumulate(lengths, initial=0))]
    words: list[str] = []
    position = 0
    for length in lengths:
        spaced = text[position] == " "
        position += spaced + length
        piece = text[position - length : position]
        if not words:
            words.append(piece)
        elif _implies_space(words[-1], piece):
            if spaced:
                words.append(piece)
            else:
                words[-1] += piece  # a cut inside `iPhone15` would come back as a space
        elif spaced and _HAN.search(words[-1][-1] + piece[0]):
            words += [SPACE, piece]
        elif spaced and _is_spaced_letter(words[-1][-1]):
            words.append(" " + piece)
        else:
            words[-1] += " " * spaced
            words.append(piece)
    return words


def join_words(words: Iterable[str]) -> str:
    text = ""
    for word in words:
        text += " " + word if text and _implies_space(text, word) else word
    return " ".join(text.split())


def _implies_space(left: str, right: str) -> bool:
    return _is_spaced_letter(left[-1]) and _is_spaced_letter(right[0])


@cache
def _is_spaced_letter(character: str) -> bool:
    return bool(regex.match(SPACED_LETTER, character, regex.VERSION1))
