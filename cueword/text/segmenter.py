"""Prepared text to words. A segmenter is a folder, so that a bundle can carry it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal
from weakref import WeakValueDictionary

import regex

from cueword.core.errors import CuewordError
from cueword.core.files import checksums, fingerprint, read_json, write_json, write_text
from cueword.core.settings import Language
from cueword.corpus.streams import Document
from cueword.text.given_files import given_path
from cueword.text.pkuseg_model import WHEEL_SHA256, copy_model, original_model
from cueword.text.words import SPACED_LETTER, cut_words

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
_ENTRY = regex.compile(r"(\S*)(?:\s+[\d.]+)?(?:\s+(?:[a-z]{1,2}|nr[a-z]{1,2}|eng))?")  # as in jieba's dictionaries
_LOADED: WeakValueDictionary[str, Any] = WeakValueDictionary()  # bundles share a pkuseg, which can take 0.8 GB


@dataclass(frozen=True)
class SegmentSettings:
    method: Literal["auto", "pkuseg", "characters", "words"] = "auto"
    model: str = ""
    dictionary: str = ""

    def __post_init__(self) -> None:
        if self.method not in ("auto", "pkuseg") and (self.model or self.dictionary):
            raise ValueError("`model` and `dictionary` belong to the pkuseg method")

    def method_for(self, language: Language) -> str:
        if self.method != "auto":
            return self.method
        if language != "zh" and (self.model or self.dictionary):
            raise CuewordError(f"segment: `model` and `dictionary` are for Chinese, but `language` is {language}")
        return "pkuseg" if language == "zh" else "words"


def check_sources(settings: SegmentSettings, sources: Path, language: Language = "zh") -> None:
    """Make sure that all a segmenter needs is at hand."""
    method = settings.method_for(language)
    if settings.dictionary:
        _dictionary(given_path("segment.dictionary", settings.dictionary, sources))
    if settings.model:
        names = {path.name for path in given_path("segment.model", settings.model, sources).glob("*")}
        if "weights.npz" not in names or not names & {"features.pkl", "features.msgpack"}:
            raise CuewordError(f"segment.model: {sources / settings.model} must hold weights.npz and features.pkl")
    elif method == "pkuseg":
        original_model()


def save_segmenter(settings: SegmentSettings, sources: Path, folder: Path, language: Language = "zh") -> None:
    check_sources(settings, sources, language)
    method = settings.method_for(language)
    original = method == "pkuseg" and not settings.model  # which knows only simplified script
    identity = {"method": method, "original": WHEEL_SHA256 if original else None, "simplifies": original}
    write_json(folder / "segmenter.json", identity)
    if settings.model:
        copy_model(sources / settings.model, folder)
    if settings.dictionary:
        words = {_simplified(word) if original else word for word in _dictionary(sources / settings.dictionary)}
        write_text(folder / "dictionary.txt", "".join(f"{word}\n" for word in sorted(words)))


class Segmenter:
    """A user's own pkuseg model takes seconds to load, so it waits for the first text."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._identity = folder.resolve(), read_json(folder / "segmenter.json")

    @cached_property
    def _cut(self) -> Callable[[str], list[str]]:
        if (method := self._identity["method"]) != "pkuseg":
            findall: Callable[[str], list[str]] = regex.compile(_PATTERNS[method], regex.VERSION1).findall
            return findall
        contents = fingerprint(checksums(self._folder))
        if not (model := _LOADED.get(contents)):
            model = _LOADED[contents] = _load_pkuseg(self._folder, self._identity["original"])
        cut: Callable[[str], list[str]] = model.cut
        return cut

    def __call__(self, text: str) -> list[str]:
        return cut_words(text, self.lengths(text))

    def lengths(self, text: str) -> list[int]:
        """Of the text's pieces, spaces aside. Traditional script is cut where its simplified form is."""
        if self._identity.get("simplifies"):
            text = _simplified(text)
        parts = _KEPT_WHOLE.split(text) if _MAYBE_KEPT.search(text) else [text]  # the odd ones are tags and emoji
        return [len(piece) for index, part in enumerate(parts) for piece in ([part] if index % 2 else self._cut(part))]


def _dictionary(path: Path) -> list[str]:
    if not path.is_file():
        raise CuewordError(f"segment.dictionary: {path} is not a file")
    words = []
    for number, line in enumerate(Document(path).lines(), 1):
        if not (entry := _ENTRY.fullmatch(line.strip())):
            raise CuewordError(
                f"segment.dictionary: {path}, line {number}: an entry is one word, and a word cannot hold a space. "
                "Put each word on a line of its own; only a frequency and a part of speech may follow it"
            )
        words.append(entry[1])
    return [word for word in words if word]


def _simplified(text: str) -> str:
    """Character for character, so that cuts carry across."""
    simple: str = _converter().convert(text)
    return simple if len(simple) == len(text) else text


@cache
def _converter() -> Any:
    from opencc import OpenCC

    return OpenCC("t2s")


def _load_pkuseg(folder: Path, original: bool) -> Any:
    from cueword.text.pkuseg_index import indexed_pkuseg, whole_pkuseg

    dictionary = str(path) if (path := folder / "dictionary.txt").exists() else None
    return indexed_pkuseg(original_model(), dictionary) if original else whole_pkuseg(folder, dictionary)
