"""A bundle: a folder with all that a system needs to respond, wherever it is copied."""

import shutil
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from cueword.corpus.cleaning import CleanSettings
from cueword.errors import CuewordError
from cueword.files import checksums, fingerprint, publishing_folder, read_json, sha256, write_json
from cueword.search.settings import SearchSettings

FORMAT_VERSION = 1
MANIFEST = "bundle.json"


@dataclass(frozen=True)
class Bundle:
    folder: Path
    cleaning: CleanSettings
    search: SearchSettings
    reranks: bool  # it has a reverse model
    identity: str  # a hash of all its contents


def write_bundle(folder: Path, parts: Mapping[str, Path], cleaning: CleanSettings, search: SearchSettings) -> None:
    """`parts` are model, segmenter, codes.txt, vocabulary.parquet and perhaps reverse: files or folders."""
    with publishing_folder(folder) as draft:
        for name, source in parts.items():
            if source.is_dir():
                shutil.copytree(source, draft / name, copy_function=shutil.copyfile)
            else:
                shutil.copyfile(source, draft / name)
        settings = {"clean": asdict(cleaning), "search": asdict(search)}
        write_json(draft / MANIFEST, {"format_version": FORMAT_VERSION, **settings, "files": checksums(draft)})


def open_bundle(folder: Path) -> Bundle:
    """Refuse a bundle that is newer than this code, or that has lost or changed a file."""
    if not (folder / MANIFEST).is_file():
        raise CuewordError(f"{folder} is not a model bundle: it has no {MANIFEST}. `dvc repro` makes them in data/models/")
    try:
        manifest = read_json(folder / MANIFEST)
        if (version := manifest["format_version"]) > FORMAT_VERSION:
            raise CuewordError(f"{folder} has bundle format {version}, and this cueword reads {FORMAT_VERSION}: upgrade it")
        cleaning, search = CleanSettings(**manifest["clean"]), SearchSettings(**manifest["search"])
        files = dict(manifest["files"])
    except (ValueError, KeyError, TypeError) as error:
        raise CuewordError(f"{folder} is damaged: {MANIFEST} cannot be read ({error}). Copy it again") from None
    for name, expected in files.items():
        if not (folder / name).is_file() or sha256(folder / name) != expected:
            raise CuewordError(f"{folder} is damaged: {name} is missing or has changed. Copy it again")
    return Bundle(folder, cleaning, search, "reverse/model.json" in files, fingerprint(manifest))
