"""Prepares text, for training and for responding alike: cleaning, then spacing."""

import re
from dataclasses import dataclass

from cueword.corpus.patterns import RULES
from cueword.corpus.spacing import normalise_spacing

EDITS = ("invisible", *RULES)

# Colour codes, controls that are not whitespace, halves of emoji, zero-width spaces, direction marks. Joiners stay.
_INVISIBLE = re.compile(
    r"\x1b\[[0-9;]{0,20}m|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ud800-\udfff"
    r"\xad\u200b\u2060\ufeff\u200e\u200f\u202a-\u202e\u2066-\u2069]"
)
_ANY_HINT = re.compile("|".join(rule.hint.pattern for rule in RULES.values()))
_MOST_PASSES = 5  # one cut can bare another, as in `图片评论 http`


@dataclass(frozen=True)
class CleanSettings:
    reposts: bool = True
    emails: bool = True
    links: bool = True
    mentions: bool = True
    phones: bool = True
    boilerplate: bool = True


def prepare(text: str, settings: CleanSettings) -> str:
    return prepare_and_report(text, settings)[0]


def prepare_and_report(text: str, settings: CleanSettings) -> tuple[str, set[str]]:
    """The prepared text, and the `EDITS` that changed it. Spacing is last, because a space ends a mention or a link."""
    text, removed = _INVISIBLE.subn("", text)
    edits = {"invisible"} if removed else set()
    text = " ".join(text.split())
    for _ in range(_MOST_PASSES if _ANY_HINT.search(text) else 0):
        before = text
        for name, rule in RULES.items():
            if getattr(settings, name) and rule.hint.search(text):
                cut, count = rule.pattern.subn(" ", text)
                if count:
                    text = " ".join(cut.split())
                    edits.add(name)
        if text == before:
            break
    return normalise_spacing(text), edits
