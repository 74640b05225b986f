"""One spacing rule, so that raw, word-spaced and character-spaced Chinese read alike."""

import regex

LATIN = r"[\p{Latin}\p{Nd}]"

_HAN = regex.compile(r"\p{Han}")
_NEEDLESS_SPACE = regex.compile(rf" (?:(?!{LATIN})|(?<!{LATIN} ))")


def normalise_spacing(text: str) -> str:
    """Runs of whitespace become one space. In a text with Han characters, it stays only between two `LATIN`."""
    text = " ".join(text.split())
    return _NEEDLESS_SPACE.sub("", text) if " " in text and _HAN.search(text) else text
