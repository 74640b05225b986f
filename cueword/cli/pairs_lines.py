"""`cueword pairs`: shows what ingest reads from a file, before cleaning."""

import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from cueword.core.errors import CuewordError
from cueword.core.settings import PARAMS, read_params, validate
from cueword.corpus.fetch import fetch, is_url
from cueword.corpus.reading import Source, has_one_column, read_pairs
from cueword.corpus.settings import CorpusSettings
from cueword.corpus.sources import group_parallel
from cueword.corpus.spacing import normalise_spacing


def print_pairs(files: Sequence[str], options: Mapping[str, str | None]) -> None:
    settings = _settings(options)
    incomplete = 0
    with TemporaryDirectory() as downloads:
        paths = [_local(file, Path(downloads)) for file in files]
        for source in _sources(paths, settings):
            for post, response, _ in read_pairs(source, settings):
                pair = {"post": normalise_spacing(post), "response": normalise_spacing(response)}
                if all(pair.values()):
                    # Half an emoji cannot be UTF-8; backslashreplace writes it as the JSON escape that it came from.
                    line = json.dumps(pair, ensure_ascii=False) + "\n"
                    sys.stdout.buffer.write(line.encode(errors="backslashreplace"))
                else:
                    incomplete += 1
    sys.stdout.flush()
    if incomplete:
        print(f"Left out for lack of a post or a response: {incomplete:,}", file=sys.stderr)


def _settings(options: Mapping[str, str | None]) -> CorpusSettings:
    """Options override the `corpus` section of the params.yaml in the current folder, if there is one."""
    section = read_params().get("corpus") if PARAMS.is_file() else None
    given = {
        key: int(value) if "column" in key and value.isdecimal() else value for key, value in options.items() if value
    }
    return validate((section if isinstance(section, dict) else {}) | given, CorpusSettings, "corpus")


def _local(file: str, downloads: Path) -> Path:
    if is_url(file):
        return fetch(file, downloads)
    if not Path(file).is_file():
        raise CuewordError(f"{file} is not a file")
    return Path(file)


def _sources(paths: list[Path], settings: CorpusSettings) -> list[Source]:
    """Two files of bare lines are posts and responses, whatever their names."""
    sources = group_parallel(paths)
    if len(sources) == len(paths) == 2 and all(has_one_column(path, settings) for path in paths):
        return [(paths[0], paths[1])]
    return sources
