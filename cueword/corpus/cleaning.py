"""Prepares text, for training and for responding alike: cleaning, then spacing."""

import re
import unicodedata
from dataclasses import dataclass
from functools import partial

from cueword.corpus.patterns import RULES
from cueword.corpus.spacing import normalise_spacing, single_spaced

EDITS = ("invisible", *RULES)

# Colour codes, controls that are not whitespace, halves of emoji, zero-width spaces, direction marks. Joiners stay.
_INVISIBLE = re.compile(
    r"\x1b\[[0-9;]{0,20}m|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ud800-\udfff"
    r"\xad\u200b\u2060\ufeff\u200e\u200f\u202a-\u202e\u2066-\u2069]"
)
_ANY_HINT = re.compile("|".join(rule.hint.pattern for rule in RULES.values()))
_MOST_PASSES = 5  # one cut can bare another, as in `图片评论 http`
_SPELT_OUT = re.compile(r"(?<![!-~])[!-~](?: [!-~](?![!-~])){5,}")
_NOT_LETTER_OR_DIGIT = re.compile(r"[\W_]+")
_SHORTEST_QUOTE, _LONG_QUOTE = 15, 60  # bytes; 15 are five Han characters, or about three English words


@dataclass(frozen=True)
class CleanSettings:
    reposts: bool = True
    emails: bool = True
    links: bool = True
    mentions: bool = True
    phones: bool = True
    boilerplate: bool = True


UNCLEANED = CleanSettings(**dict.fromkeys(RULES, False))


def prepare(text: str, settings: CleanSettings, spaced: bool = False) -> str:
    """`spaced` says that the text's source has spaces between Chinese words or characters."""
    return prepare_and_report(text, settings, spaced)[0]


def prepare_and_report(text: str, settings: CleanSettings, spaced: bool = False) -> tuple[str, set[str]]:
    """The prepared text, and the `EDITS` that changed it."""
    text, removed = _INVISIBLE.subn("", text)
    edits = {"invisible"} if removed else set()
    text = _cleaned(single_spaced(text), settings, edits)  # while a space still ends a mention or a link
    if " " in text and (closed := normalise_spacing(text, spaced)) != text:
        text = normalise_spacing(_cleaned(closed, settings, edits), spaced=True)  # closing up can rejoin an address
    return text, edits


def letters(text: str) -> str:
    """What is left of a text when punctuation, spacing and case are set aside."""
    return _NOT_LETTER_OR_DIGIT.sub("", unicodedata.normalize("NFKC", text)).casefold()


def only_quotes(post: str, response: str) -> bool:
    """Of two texts' `letters`: whether the response is a stretch of the post, too long for a greeting or a choice.

    A long one may open with a little else, such as the name of the post's writer.
    """
    size = len(response.encode())
    return size >= _SHORTEST_QUOTE and response[len(response) // 5 * (size >= _LONG_QUOTE) :] in post


def _cleaned(text: str, settings: CleanSettings, edits: set[str]) -> str:
    if text.count(" ") > 4:
        text = _SPELT_OUT.sub(partial(_joined_if_contact, settings), text)
    for _ in range(_MOST_PASSES if _ANY_HINT.search(text) else 0):
        before = text
        for name, rule in RULES.items():
            if getattr(settings, name) and rule.hint.search(text):
                cut, count = rule.pattern.subn(rule.replacement, text)
                if count:
                    text = " ".join(cut.split())
                    edits.add(name)
        if text == before:
            break
    return text


def _joined_if_contact(settings: CleanSettings, spelt: re.Match[str]) -> str:
    """An address or a number that is spelt out, a character at a time, is joined for its rule to cut."""
    joined = spelt[0].replace(" ", "")
    near = spelt.string[max(spelt.start() - 16, 0) : spelt.start()] + joined  # with a label, such as QQ号
    rules = (RULES[name] for name in ("emails", "links", "phones") if getattr(settings, name))
    return joined if any(rule.pattern.search(near) for rule in rules) else spelt[0]
