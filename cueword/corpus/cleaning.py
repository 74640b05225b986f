"""Prepares text, for training and for responding alike."""

from dataclasses import dataclass

import regex

from cueword.corpus.spacing import normalise_spacing

_INVISIBLE = regex.compile(r"[[\p{Cc}\p{Cs}\u200b\ufeff]--[\s\x1c-\x1f]]", regex.V1)


@dataclass(frozen=True)
class CleanSettings:
    reposts: bool = True
    emails: bool = True
    links: bool = True
    mentions: bool = True
    phones: bool = True
    boilerplate: bool = True


def prepare(text: str, settings: CleanSettings) -> str:
    return normalise_spacing(_INVISIBLE.sub("", text))
