import json
import sys
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cueword.cli.posts import corpus_keys
from cueword.corpus.layouts import LAYOUTS

if TYPE_CHECKING:
    from cueword.corpus.dialogue import Example

_LAYOUT = f"auto, {', '.join(LAYOUTS.built_in)}, or plugins.FILE:CLASS."


def pairs(
    files: Annotated[list[str], typer.Argument(metavar="FILE [FILE]", help="A path or URL, or two parallel files.")],
    clean: Annotated[bool, typer.Option("--clean", help="Show them as training will see them.")] = False,
    layout: Annotated[str | None, typer.Option(help=_LAYOUT)] = None,
    post_column: Annotated[str | None, typer.Option(help="A name, or a number from 1.")] = None,
    response_column: Annotated[str | None, typer.Option(help="A name, or a number from 1.")] = None,
    encoding: Annotated[str | None, typer.Option(help="Such as gb18030. By default it is detected.")] = None,
) -> None:
    """Print the examples that ingest reads from a file as JSON Lines, and say how the file was read."""
    from cueword.core.settings import PARAMS, read_params, validate
    from cueword.corpus.cleaning import CleanSettings
    from cueword.corpus.fetch import local_copy
    from cueword.corpus.preview import prepared_examples
    from cueword.corpus.settings import CorpusSettings
    from cueword.corpus.sources import given_readings

    params = read_params() if PARAMS.is_file() else {}
    given = corpus_keys(layout, post_column, response_column, encoding)
    settings = validate(_section(params, "corpus") | given, CorpusSettings, "corpus")
    rules = validate(_section(params, "clean"), CleanSettings, "clean") if clean else None
    quotes = clean and validate(_section(params, "filter").get("quotes", True), bool, "filter.quotes")
    with TemporaryDirectory() as downloads:
        for reading in given_readings([local_copy(file, Path(downloads)) for file in files], settings):
            try:
                incomplete = _print(prepared_examples(reading, rules, quotes))
            except BrokenPipeError:  # as after `| head`, which is when it is most wanted
                print(reading.describe(), file=sys.stderr)
                raise
            print(reading.describe(), file=sys.stderr)
            if incomplete:
                print(f"Left out for lack of a post or a response: {incomplete:,}", file=sys.stderr)


def _section(params: dict[str, Any], name: str) -> dict[str, Any]:
    return section if isinstance(section := params.get(name), dict) else {}


def _print(examples: Iterable[Example]) -> int:
    """Gives the number that lacked a post or a response."""
    incomplete, encode = 0, json.JSONEncoder(ensure_ascii=False).encode
    for example in examples:
        if example.post and example.response:
            # Half an emoji cannot be UTF-8; backslashreplace writes it as the JSON escape that it came from.
            sys.stdout.buffer.write(f"{encode(example._asdict())}\n".encode(errors="backslashreplace"))
        else:
            incomplete += 1
    sys.stdout.flush()
    return incomplete
