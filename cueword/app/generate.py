"""Answers each line of a file or of standard input."""

import json
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from tqdm import tqdm

from cueword.corpus.streams import Document
from cueword.errors import CuewordError
from cueword.systems.system import Response, System

_POSTS_AT_ONCE = 512
_LINE_ENDS = {
    code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)
}  # JSON allows them raw; some readers split there


def generate(system: System, source: Path | None, as_json: bool, choices: dict[str, Any]) -> None:
    system.respond([], **choices)  # a bad choice is refused before any input is waited for
    lines = iter(Document(source).lines() if source else _standard_input())
    typed = not source and sys.stdin.isatty()
    with tqdm(desc="responding", unit=" posts", delay=2, disable=True if sys.stdout.isatty() else None) as bar:
        while posts := list(islice(lines, 1 if typed else _POSTS_AT_ONCE)):
            output = "".join(f"{_line(response, as_json)}\n" for response in system.respond(posts, **choices))
            sys.stdout.buffer.write(output.encode())
            sys.stdout.buffer.flush()
            bar.update(len(posts))


def _standard_input() -> Iterator[str]:
    for number, line in enumerate(sys.stdin.buffer, 1):
        try:
            yield line.decode("utf-8-sig").removesuffix("\n").removesuffix("\r")
        except UnicodeDecodeError:
            raise CuewordError(
                f"standard input, line {number}: this is not UTF-8. Give the file with --input"
            ) from None


def _line(response: Response, as_json: bool) -> str:
    if not as_json:
        return "\t".join(map(str, [response, *response.alternatives]))
    record = {"post": response.post, **_fields(response)}
    if response.alternatives:
        record["alternatives"] = list(map(_fields, response.alternatives))
    return json.dumps(record, ensure_ascii=False).translate(_LINE_ENDS)


def _fields(response: Response) -> dict[str, Any]:
    return {name: getattr(response, name) for name in ("response", "tokens", "cues", "score")}
