"""Tells a corpus's language, as far as `language` in params.yaml does: Chinese, English or another."""

from collections.abc import Iterable
from typing import NamedTuple

import regex

from cueword.core.errors import CuewordError
from cueword.core.settings import Language

NAMES = {"zh": "Chinese", "en": "English", "other": "neither Chinese nor English"}

# Everyday English words that are not everyday words of its neighbours.
_ENGLISH = r"(?i)\b(?:the|you|your|and|that|this|what|how|have|with|are|it|not|can|yes|thanks?|they)\b"
_UNSPACED = r"[\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"


class Sample(NamedTuple):
    """The shares of a corpus's texts that hold each sign of a language."""

    han: float
    unspaced: float  # another script that is written without spaces
    english: float
    foreign: float  # letters that English lacks

    @classmethod
    def of(cls, texts: Iterable[str]) -> Sample:
        worded = [text for text in texts if any(map(str.isalpha, text))]
        signs = map(regex.compile, (r"\p{Han}", _UNSPACED, _ENGLISH, r"[^\P{L}A-Za-z]"))
        return cls(*(sum(bool(sign.search(text)) for text in worded) / max(len(worded), 1) for sign in signs))

    @property
    def unspaced_script(self) -> bool:
        return self.unspaced > 0.3

    @property
    def language(self) -> Language:
        if self.unspaced_script:
            return "other"
        if self.han > 0.4:
            return "zh"
        return "en" if self.english > 0.2 and self.foreign < 0.4 else "other"

    def require(self, language: Language) -> None:
        """A mixed or doubtful corpus may go by either name, and English by `other`."""
        fits = {
            "zh": self.han > 0.2 and not self.unspaced_script,
            "en": self.language == "en" or self.foreign < 0.05 or (self.english > 0.2 and self.han <= 0.6),
            "other": self.language != "zh" or self.han <= 0.6,
        }
        if not fits[language]:
            raise CuewordError(
                f"language: it is {language}, but the corpus is {NAMES[self.language]}, so the wrong segmenter and "
                f"scoring models would be used. Set `language: {self.language}`, "
                "or run `cueword configure --corpus FILE`"
            )
