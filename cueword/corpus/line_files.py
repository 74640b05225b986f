"""Reads layouts that have one turn on each line: parallel files, .conv, and dialogues between blank lines."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest

from cueword.corpus.streams import Document, refusal

_CONV_LINE = re.compile(r"E\s*|M(?:\s(.*))?", re.DOTALL)
_SLASHED_CHARACTERS = re.compile(r"[^/](?:/[^/])+")
_MEAN_TURNS = 100  # with fewer blank lines than one in this many, they are strays in a list of sentences


def parallel_dialogues(posts: Document, responses: Document) -> Iterator[list[str]]:
    counts = [0, 0]  # up to the last line with text, so blank lines at the end do not matter
    ended = False
    for number, (post, response) in enumerate(zip_longest(posts.lines(), responses.lines()), 1):
        texts = [post or "", response or ""]
        for side, text in enumerate(texts):
            if text.strip():
                counts[side] = number
                ended = ended or post is None or response is None
        if not ended:
            yield texts
    if ended:
        cause = f"it has {counts[0]:,} lines, but {responses} has {counts[1]:,}"
        raise refusal(posts, None, f"{cause}. Each response must be on the same line as its post")


def looks_like_conv(sample: Sequence[str]) -> bool:
    lines = [line for line in sample if line.strip()][:3]
    return len(lines) > 1 and all(map(_CONV_LINE.fullmatch, lines))


def conv_dialogues(document: Document) -> Iterator[list[str]]:
    turns: list[str] = []
    for number, line in enumerate(document.lines(), 1):
        if not line.strip():
            continue
        if not (match := _CONV_LINE.fullmatch(line)):
            cause = "a line of a .conv file is E, or M and a turn. Join it to its turn, or delete it"
            raise refusal(document, number, cause)
        if line[0] == "E":
            yield turns
            turns = []
        else:
            text = match[1] or ""
            # Some copies of these corpora put a slash between every two characters.
            turns.append(text[::2] if not text.isascii() and _SLASHED_CHARACTERS.fullmatch(text) else text)
    yield turns


def looks_like_dialogues(sample: Sequence[str]) -> bool:
    lengths = [len(list(lines)) for spoken, lines in groupby(sample, _has_text) if spoken]
    return len(lengths) > 1 and len(lengths) < sum(lengths) <= _MEAN_TURNS * len(lengths)


def blank_line_dialogues(document: Document) -> Iterator[list[str]]:
    return (list(lines) for spoken, lines in groupby(document.lines(), _has_text) if spoken)


def _has_text(line: str) -> bool:
    return bool(line.strip())
