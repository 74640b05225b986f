"""Answers each line of a file or of standard input."""

import json
import sys
from codecs import utf_8_decode
from collections.abc import Iterator
from io import BufferedReader
from itertools import count, islice
from pathlib import Path
from typing import Any, cast

from tqdm import tqdm

from cueword.core.errors import CuewordError
from cueword.corpus.streams import Document
from cueword.systems.system import Response, System

_POSTS_AT_ONCE = 512
_BYTES_AT_ONCE = 2**20  # also the most that is kept of a line
# JSON allows these raw, but some readers end a line at them.
_LINE_ENDS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def generate(system: System, source: Path | None, as_json: bool, choices: dict[str, Any]) -> None:
    system.respond([], **choices)  # a bad choice is refused before any input is waited for
    with tqdm(desc="responding", unit=" posts", delay=2, disable=True if sys.stdout.isatty() else None) as bar:
        for arrived in [_file(source)] if source else _standard_input():
            while posts := list(islice(arrived, _POSTS_AT_ONCE)):
                output = "".join(f"{_line(response, as_json)}\n" for response in system.respond(posts, **choices))
                sys.stdout.buffer.write(output.encode())
                sys.stdout.buffer.flush()
                bar.update(len(posts))


def _file(path: Path) -> Iterator[str]:
    """A line too long for a corpus is a post all the same: its first piece stands for it."""
    begins_line = True
    for piece in Document(path).pieces():
        if begins_line:
            yield _trimmed(piece)
        begins_line = piece.endswith("\n")


def _standard_input() -> Iterator[Iterator[str]]:
    """The whole lines that have arrived, so that a program which awaits each answer gets it."""
    numbers, begun = count(1), b""
    while (chunk := cast(BufferedReader, sys.stdin.buffer).read1(_BYTES_AT_ONCE)) or begun:
        *lines, begun = (begun + (chunk or b"\n")).split(b"\n")
        posts: list[str] = []
        for line, number in zip(lines, numbers, strict=False):
            try:  # not to the very end of a line that was cut, which may be half a character
                posts.append(utf_8_decode(line[:_BYTES_AT_ONCE], None, len(line) < _BYTES_AT_ONCE)[0])
            except UnicodeDecodeError:
                yield map(_trimmed, posts)
                raise CuewordError(
                    f"standard input, line {number}: this is not UTF-8. Give the file with --input"
                ) from None
        yield map(_trimmed, posts)
        begun = begun[:_BYTES_AT_ONCE]


def _trimmed(line: str) -> str:
    return line.removeprefix("\ufeff").removesuffix("\n").removesuffix("\r")


def _line(response: Response, as_json: bool) -> str:
    if not as_json:
        return "\t".join(map(str, [response, *response.alternatives]))
    record = {"post": response.post, **_fields(response)}
    if response.alternatives:
        record["alternatives"] = list(map(_fields, response.alternatives))
    return json.dumps(record, ensure_ascii=False).translate(_LINE_ENDS)


def _fields(response: Response) -> dict[str, Any]:
    fields = {name: getattr(response, name) for name in ("response", "tokens", "cues", "score")}
    return fields if response.finished else fields | {"finished": False}
