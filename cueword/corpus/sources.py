"""Selects the corpus's files, and matches each file of posts with its file of responses."""

import re
from collections.abc import Iterator, Sequence
from importlib import resources
from pathlib import Path

from cueword.core.errors import CuewordError
from cueword.corpus.fetch import file_name, is_url
from cueword.corpus.layouts import LAYOUTS
from cueword.corpus.reading import Reading, Source
from cueword.corpus.settings import CorpusSettings

_PARALLEL_NAMES = {
    "post": ("response", "reply", "comment", "resp"),
    "posts": ("responses", "replies", "comments"),
    "query": ("response", "reply", "answer"),
    "question": ("answer",),
    "questions": ("answers",),
    "src": ("tgt", "trg"),
    "source": ("target",),
    "enc": ("dec",),
    "问题": ("回答", "答案"),
}


def select_sources(settings: CorpusSettings, folder: Path) -> dict[str, list[Source]]:
    """The sources under each key of the `corpus` section. No file is opened, so this is quick."""
    if settings.layout != "auto":
        LAYOUTS.load(settings.layout, "corpus.layout")  # a wrong name is told before any work
    owners: dict[Path, str] = {}
    for key in ("files", "train", "valid", "test"):
        for pattern in getattr(settings, key):
            for path in _matches(key, pattern, folder):
                if owners.setdefault(path, key) != key:
                    raise CuewordError(f"corpus.{owners[path]} and corpus.{key} both select {path}. Narrow one of them")
    keys = dict.fromkeys(owners.values())
    return {key: group_parallel([path for path in owners if owners[path] == key]) for key in keys}


def folder_sources(folder: Path) -> list[Source]:
    return group_parallel(_corpus_files(folder, "**/*"))


def given_readings(paths: Sequence[Path], settings: CorpusSettings) -> list[Reading]:
    """Of files named on a command line. Two files of bare lines are posts and responses, whatever their names."""
    readings = [Reading(source, settings) for source in group_parallel(paths)]
    if len(readings) == len(paths) == 2 and all(reading.has_one_column for reading in readings):
        return [Reading((paths[0], paths[1]), settings)]
    return readings


def group_parallel(paths: Sequence[Path]) -> list[Source]:
    """Join files whose names differ only in a word such as `post` and `response`."""
    by_name = {path.with_name(path.name.lower()): path for path in paths}
    partners = {post: by_name[name] for post in paths for name in _response_names(post) if name in by_name}
    taken = set(partners.values())
    return [(path, partners[path]) if path in partners else (path,) for path in paths if path not in taken]


def starter_sources() -> list[Source]:
    """The Chinese dialogues of chatterbot-corpus."""
    return folder_sources(Path(str(resources.files("chatterbot_corpus"))) / "data" / "chinese")


def _response_names(path: Path) -> Iterator[Path]:
    name = path.name.lower()
    for word in re.finditer(r"[^\W\d_]+", name):
        for other in _PARALLEL_NAMES.get(word[0], ()):
            yield path.with_name(name[: word.start()] + other + name[word.end() :])


def _matches(key: str, pattern: str, folder: Path) -> list[Path]:
    name = file_name(pattern) if is_url(pattern) else pattern
    if not Path(name).parts or Path(name).anchor or ".." in Path(name).parts:
        raise CuewordError(f"corpus.{key}: {pattern!r} must name files inside {folder}, where DVC versions them")
    try:
        # A name such as `a[1].tsv` is taken literally when that file exists.
        paths = [folder / name] if (folder / name).is_file() else _corpus_files(folder, name)
    except ValueError as error:
        raise CuewordError(f"corpus.{key}: {pattern!r} is not a glob: {error}") from None
    if not (paths := [path for path in paths if _is_corpus(path, folder)]):
        remedy = f"Run `dvc pull`, or add it with `cueword configure --corpus {pattern if is_url(pattern) else 'FILE'}`"
        raise CuewordError(f"corpus.{key}: nothing in {folder} matches {name!r}. {remedy}")
    return paths


def _corpus_files(folder: Path, pattern: str) -> list[Path]:
    """A folder that matches stands for all the files in it."""
    found = {path for match in folder.glob(pattern) for path in (match.rglob("*") if match.is_dir() else [match])}
    return sorted((path for path in found if _is_corpus(path, folder)), key=Path.as_posix)


def _is_corpus(path: Path, folder: Path) -> bool:
    """Not a hidden file, Excel's lock file, DVC's pointer or an unfinished copy."""
    hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in path.relative_to(folder).parts)
    return path.is_file() and not hidden and path.suffix not in (".dvc", ".partial")
