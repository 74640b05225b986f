"""Keeps a writer's spaces, and undoes those that a corpus put between Chinese words or characters."""

from collections.abc import Iterable

import regex

_LATIN = r"[\p{Latin}\p{Nd}]"
_HAN = regex.compile(r"\p{Han}")
_NEEDLESS_SPACE = regex.compile(rf" (?:(?!{_LATIN})|(?<!{_LATIN} ))")
_GAP = regex.compile(r"(?<=\p{Han})( ?)(?=\p{Han})")
_STRAY = regex.compile(r"(?<=\p{Han})[\r\v\f\x1c-\x1f\x85\u2028\u2029]+(?=\p{Han})")

# Of the gaps between Han characters, writers put a space in one of fifty, and a segmenter in over half.
_SPACED_SOURCE, _SPACED_TEXT = 0.35, 0.5
_TELLING_SPACES = 5  # with fewer, one text alone could be a writer's 嗯 好 走吧


def is_spaced(texts: Iterable[str]) -> bool:
    """Whether these texts, a sample of one source, were spaced by word or by character."""
    gaps = [gap for text in texts for gap in _GAP.findall(" ".join(text.split()))]
    return gaps.count(" ") > max(_SPACED_SOURCE * len(gaps), 1)


def single_spaced(text: str) -> str:
    """Runs of whitespace become one space. A separator that no key types is no space between Han characters."""
    return " ".join((text if text.isprintable() else _STRAY.sub("", text)).split())


def normalise_spacing(text: str, spaced: bool = False) -> str:
    """In Chinese from a `spaced` source, or plainly spaced itself, only spaces between Latin letters or digits stay."""
    text = single_spaced(text)
    if " " in text and _HAN.search(text) and (spaced or _is_plainly_spaced(text)):
        text = _NEEDLESS_SPACE.sub("", text)
    return text


def _is_plainly_spaced(text: str) -> bool:
    if text.count(" ") < _TELLING_SPACES:
        return False
    gaps: list[str] = _GAP.findall(text)
    return gaps.count(" ") >= max(_SPACED_TEXT * len(gaps), _TELLING_SPACES)
