"""A bundle: a folder with all that a system needs to respond, wherever it is copied. It names code, and holds none."""

import builtins
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from cueword.core.errors import CuewordError
from cueword.core.files import checksums, fingerprint, read_json, sha256, write_json
from cueword.core.settings import validate
from cueword.corpus.cleaning import CleanSettings

FORMAT_VERSION = 2
MANIFEST = "bundle.json"
# What a system with a model has. The last two are optional.
MODEL, SEGMENTER, CODES, VOCABULARY = "model", "segmenter", "codes.txt", "vocabulary.parquet"
REVERSE, OPENINGS = "reverse", "openings.safetensors"
INDEX, NOTICE = "index", "NOTICE.txt"  # of the training pairs, in a system that retrieves
PRETRAINED, FINETUNING = "pretrained", "pretrained/finetuning.json"  # a Hugging Face model, and its tuning's record
ANSWERS = "answers.json"  # all that a system of `type: file` has: a list of [context, post, response]


@dataclass(frozen=True)
class Bundle:
    folder: Path
    type: str  # a built-in system's name, or plugins.FILE:CLASS
    cleaning: CleanSettings
    settings: dict[str, Any]
    files: dict[str, str]  # the sha256 of each
    old_spacing: bool  # its model is of version 0.1, which closed up every Chinese text
    description: str = ""  # the user's own line on it, if there is one

    @property
    def identity(self) -> str:
        return fingerprint(self.type, asdict(self.cleaning), self.settings, self.files, self.old_spacing)

    def has(self, part: str) -> bool:
        return any(name.partition("/")[0] == part for name in self.files)

    def settings_as[T](self, cls: builtins.type[T]) -> T:
        try:
            return validate(self.settings, cls, "settings")
        except CuewordError as error:
            remedy = "Build it again with `dvc repro`, or copy it again"
            raise CuewordError(f"{self.folder}: {MANIFEST} does not fit {self.type} ({error}). {remedy}") from None


def copy_parts(parts: Mapping[str, Path], folder: Path) -> None:
    """Files or folders, by their names in the bundle. Not `copytree`, whose report of a full disk is unreadable."""
    for name, source in parts.items():
        if source.is_dir():
            copy_parts({f"{name}/{each.name}": each for each in source.iterdir()}, folder)
        else:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / name)


def write_manifest(
    folder: Path, system_type: str, cleaning: CleanSettings, settings: Any, old_spacing: bool, description: str = ""
) -> None:
    """Make a bundle of the files that are in `folder`."""
    described = {"type": system_type, "clean": asdict(cleaning), "old_spacing": old_spacing, "description": description}
    described["settings"] = TypeAdapter(type(settings)).dump_python(settings, mode="json")
    write_json(folder / MANIFEST, {"format_version": FORMAT_VERSION, **described, "files": checksums(folder)})


def open_bundle(folder: Path) -> Bundle:
    """Refuse a bundle that has lost or changed a file."""
    bundle = read_manifest(folder)
    for name, expected in bundle.files.items():
        if not (folder / name).is_file() or sha256(folder / name) != expected:
            raise CuewordError(f"{folder} is damaged: {name} is missing or has changed. Copy it again")
    return bundle


def read_manifest(folder: Path) -> Bundle:
    """Refuse a bundle that is newer than this code. Its files are not read."""
    if not (folder / MANIFEST).is_file():
        remedy = "`dvc repro` makes them in data/models/"
        raise CuewordError(f"{folder} is not a model bundle: it has no {MANIFEST}. {remedy}")
    with _reading_manifest(folder):
        manifest = read_json(folder / MANIFEST)
        newer = (version := manifest["format_version"]) > FORMAT_VERSION
    if newer:
        raise CuewordError(f"{folder} has bundle format {version}, and this cueword reads {FORMAT_VERSION}: upgrade it")
    with _reading_manifest(folder):
        manifest = _from_format_1(manifest) if version == 1 else manifest
        cleaning, files = validate(manifest["clean"], CleanSettings, "clean"), dict(manifest["files"])
        if outside := [name for name in files if Path(name).is_absolute() or ".." in Path(name).parts]:
            raise ValueError(f"{outside[0]} lies outside the bundle")
        settings, description = dict(manifest["settings"]), str(manifest.get("description", ""))
        return Bundle(folder, manifest["type"], cleaning, settings, files, manifest["old_spacing"], description)


def _from_format_1(manifest: dict[str, Any]) -> dict[str, Any]:
    return manifest | {"type": "trained", "settings": manifest["search"], "old_spacing": True}


@contextmanager
def _reading_manifest(folder: Path) -> Iterator[None]:
    try:
        yield
    except (CuewordError, ValueError, KeyError, TypeError) as error:
        raise CuewordError(f"{folder} is damaged: {MANIFEST} cannot be read ({error}). Copy it again") from None
