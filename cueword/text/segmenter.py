"""Prepared text to words. A segmenter is a folder, so that a bundle can carry it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal
from weakref import WeakValueDictionary

import regex

from cueword.core.errors import CuewordError
from cueword.core.files import checksums, fingerprint, read_json, write_json, write_text
from cueword.corpus.streams import Document
from cueword.text.given_files import given_path
from cueword.text.pkuseg_model import WHEEL_SHA256, copy_model, original_model, reading_model
from cueword.text.words import SPACED_LETTER, restore_spacing

# pkuseg would cut Weibo's emoticon tags, and emoji of several code points, into pieces.
_KEPT_WHOLE = regex.compile(
    r"(\[(?:\p{Han}[\p{Han}A-Za-z]{0,7}|[A-Za-z]{1,8}\p{Han}{0,6})\]"
    r"|(?=[\p{Extended_Pictographic}\p{Regional_Indicator}]|[\d#*]\ufe0f?\u20e3)\X)"
)
_MAYBE_KEPT = regex.compile(r"[\[\u20e3\p{Extended_Pictographic}\p{Regional_Indicator}]")  # far quicker to seek
_PATTERNS = {
    "characters": r"[^ ]\p{M}*",
    "words": rf"{SPACED_LETTER}+(?:['’]{SPACED_LETTER}+)*|[\p{{L}}\p{{M}}]+|\.{{2,}}|[^ ]\p{{M}}*",
}
_LOADED: WeakValueDictionary[str, Any] = WeakValueDictionary()  # bundles share a pkuseg, which takes 0.8 GB


@dataclass(frozen=True)
class SegmentSettings:
    method: Literal["auto", "pkuseg", "characters", "words"] = "pkuseg"
    model: str = ""
    dictionary: str = ""

    def __post_init__(self) -> None:
        if self.method == "auto":
            object.__setattr__(self, "method", "pkuseg")
        if self.method != "pkuseg" and (self.model or self.dictionary):
            raise ValueError("`model` and `dictionary` belong to the pkuseg method")


def check_sources(settings: SegmentSettings, sources: Path) -> None:
    """Make sure that all a segmenter needs is at hand."""
    if settings.dictionary and not given_path("segment.dictionary", settings.dictionary, sources).is_file():
        raise CuewordError(f"segment.dictionary: {sources / settings.dictionary} is not a file")
    if settings.model:
        names = {path.name for path in given_path("segment.model", settings.model, sources).glob("*")}
        if "weights.npz" not in names or not names & {"features.pkl", "features.msgpack"}:
            raise CuewordError(f"segment.model: {sources / settings.model} must hold weights.npz and features.pkl")
    elif settings.method == "pkuseg":
        original_model()


def save_segmenter(settings: SegmentSettings, sources: Path, folder: Path) -> None:
    check_sources(settings, sources)
    original = settings.method == "pkuseg" and not settings.model
    write_json(folder / "segmenter.json", {"method": settings.method, "original": WHEEL_SHA256 if original else None})
    if settings.model:
        copy_model(sources / settings.model, folder)
    if settings.dictionary:
        # A frequency or a part of speech may follow the word, as in jieba's dictionaries.
        lines = Document(sources / settings.dictionary).lines()
        words = {fields[0] for line in lines if (fields := line.split())}
        write_text(folder / "dictionary.txt", "".join(f"{word}\n" for word in sorted(words)))


class Segmenter:
    """pkuseg takes seconds to load, so it waits for the first text."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._identity = folder.resolve(), read_json(folder / "segmenter.json")

    @cached_property
    def _cut(self) -> Callable[[str], list[str]]:
        if (method := self._identity["method"]) != "pkuseg":
            return regex.compile(_PATTERNS[method], regex.VERSION1).findall
        contents = fingerprint(checksums(self._folder))
        if not (model := _LOADED.get(contents)):
            model = _LOADED[contents] = _load_pkuseg(self._folder, self._identity["original"])
        cut: Callable[[str], list[str]] = model.cut
        return cut

    def __call__(self, text: str) -> list[str]:
        parts = _KEPT_WHOLE.split(text) if _MAYBE_KEPT.search(text) else [text]  # the odd ones are tags and emoji
        pieces = (piece for index, part in enumerate(parts) for piece in ([part] if index % 2 else self._cut(part)))
        return restore_spacing(text, pieces)


def _load_pkuseg(folder: Path, original: bool) -> Any:
    from spacy_pkuseg import pkuseg

    dictionary, model = folder / "dictionary.txt", original_model() if original else folder.resolve()
    with reading_model(model):
        return pkuseg(str(model), str(dictionary) if dictionary.exists() else "default")
