"""Answers each line of a file or of standard input."""

import json
import sys
from collections.abc import Iterator
from dataclasses import asdict
from itertools import islice
from pathlib import Path

from tqdm import tqdm

from cueword.corpus.streams import Document
from cueword.errors import CuewordError
from cueword.systems.system import Response, System

_POSTS_AT_ONCE = 512


def generate(system: System, source: Path | None, beam: int | None, n_best: int, as_json: bool) -> None:
    lines = iter(Document(source).lines() if source else _standard_input())
    typed = not source and sys.stdin.isatty()
    with tqdm(desc="responding", unit=" posts", delay=2, disable=True if sys.stdout.isatty() else None) as bar:
        while posts := list(islice(lines, 1 if typed else _POSTS_AT_ONCE)):
            output = "".join(f"{_line(response, as_json)}\n" for response in system.respond(posts, beam, n_best))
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
    record = asdict(response)
    for alternative in record["alternatives"]:
        del alternative["post"], alternative["alternatives"]
    return json.dumps(
        {key: value for key, value in record.items() if key != "alternatives" or value}, ensure_ascii=False
    )
