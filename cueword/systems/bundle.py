"""A bundle: a folder with all that a system needs to respond, wherever it is copied."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from cueword.core.errors import CuewordError
from cueword.core.files import checksums, fingerprint, publishing_folder, read_json, sha256, write_json
from cueword.core.settings import validate
from cueword.corpus.cleaning import CleanSettings
from cueword.search.settings import SearchSettings

FORMAT_VERSION = 1
MANIFEST = "bundle.json"
OPENINGS = "openings.safetensors"


@dataclass(frozen=True)
class Bundle:
    folder: Path
    cleaning: CleanSettings
    search: SearchSettings
    reranks: bool  # it has a reverse model
    knows_openings: bool  # it has the model's usual openings, and so can discount them
    identity: str  # a hash of all its contents


def write_bundle(folder: Path, parts: Mapping[str, Path], cleaning: CleanSettings, search: SearchSettings) -> None:
    """`parts` are files or folders: model, segmenter, codes.txt, vocabulary.parquet, perhaps reverse and OPENINGS."""
    with publishing_folder(folder) as draft:
        for name, source in parts.items():
            if source.is_dir():  # not copytree, whose report of a full disk is a list of tuples
                (draft / name).mkdir()
                for file in source.iterdir():
                    shutil.copyfile(file, draft / name / file.name)
            else:
                shutil.copyfile(source, draft / name)
        settings = {"clean": asdict(cleaning), "search": asdict(search)}
        write_json(draft / MANIFEST, {"format_version": FORMAT_VERSION, **settings, "files": checksums(draft)})


def open_bundle(folder: Path) -> Bundle:
    """Refuse a bundle that is newer than this code, or that has lost or changed a file."""
    if not (folder / MANIFEST).is_file():
        remedy = "`dvc repro` makes them in data/models/"
        raise CuewordError(f"{folder} is not a model bundle: it has no {MANIFEST}. {remedy}")
    with _reading_manifest(folder):
        manifest = read_json(folder / MANIFEST)
        newer = (version := manifest["format_version"]) > FORMAT_VERSION
    if newer:
        raise CuewordError(f"{folder} has bundle format {version}, and this cueword reads {FORMAT_VERSION}: upgrade it")
    with _reading_manifest(folder):
        cleaning = validate(manifest["clean"], CleanSettings, "clean")
        search, files = validate(manifest["search"], SearchSettings, "search"), dict(manifest["files"])
    for name, expected in files.items():
        if not (folder / name).is_file() or sha256(folder / name) != expected:
            raise CuewordError(f"{folder} is damaged: {name} is missing or has changed. Copy it again")
    return Bundle(folder, cleaning, search, "reverse/model.json" in files, OPENINGS in files, fingerprint(manifest))


@contextmanager
def _reading_manifest(folder: Path) -> Iterator[None]:
    try:
        yield
    except (CuewordError, ValueError, KeyError, TypeError) as error:
        raise CuewordError(f"{folder} is damaged: {MANIFEST} cannot be read ({error}). Copy it again") from None
