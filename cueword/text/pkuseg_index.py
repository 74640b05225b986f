"""A pkuseg that reads only the part of its model that its texts need. Reading all of it takes seconds and 0.8 GB.

A feature or a word can match only a text that holds every one of its characters beyond ASCII. So each is filed
under the highest of them, and is read when that character is first seen. The cuts are pkuseg's own.
"""

import json
import os
from collections import defaultdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from safetensors import safe_open
from spacy_pkuseg import Postprocesser, Preprocesser, pkuseg
from spacy_pkuseg.feature_extractor import FeatureExtractor
from spacy_pkuseg.model import Model

from cueword.core.files import publishing_folder
from cueword.text.arrays import save_arrays
from cueword.text.pkuseg_model import reading_model

_FORMAT_VERSION = 1
_ENTRIES, _WEIGHTS = "entries.safetensors", "weights.npy"
_ASCII = "\x7f"  # under which go the entries that any text may need


def indexed_pkuseg(model: Path, dictionary: str | None) -> Any:
    """The index is made beside the model, the first time. It holds the library's list of words too."""
    index = model.with_name(f"{model.name}-index{_FORMAT_VERSION}-{version('spacy-pkuseg')}")
    if not index.is_dir():
        if not os.access(model.parent, os.W_OK):
            return whole_pkuseg(model, dictionary)
        with FileLock(model.with_name("pkuseg.lock")):
            if not index.is_dir():
                with publishing_folder(index) as draft:
                    _write_index(whole_pkuseg(model, None), draft)
    with reading_model(index):
        return _Indexed(index, dictionary)


def whole_pkuseg(model: Path, dictionary: str | None) -> Any:
    with reading_model(model):
        return pkuseg(str(model), dictionary or "default")


def _write_index(whole: Any, folder: Path) -> None:
    extractor = whole.feature_extractor
    filed: dict[str, tuple[dict[str, int], list[str], list[str]]] = defaultdict(lambda: ({}, [], []))
    for feature, number in extractor.feature_to_idx.items():
        filed[max(feature + _ASCII)][0][feature] = number
    for part, words in enumerate((extractor.unigram, whole.postprocesser.other_words), 1):
        for word in words:
            filed[max(word + _ASCII)][part].append(word)  # type: ignore[union-attr]
    texts = {str(ord(key)): json.dumps(entries, ensure_ascii=False).encode() for key, entries in filed.items()}
    arrays = {name: np.frombuffer(text, np.uint8) for name, text in texts.items()}
    save_arrays(arrays, folder / _ENTRIES, {"tags": json.dumps(extractor.tag_to_idx)})
    np.save(folder / _WEIGHTS, whole.model.w)


class _Indexed(pkuseg):  # type: ignore[misc]
    def __init__(self, index: Path, dictionary: str | None) -> None:
        self._entries = safe_open(index / _ENTRIES, "numpy")
        self._unread = {chr(int(name)) for name in self._entries.keys()}  # noqa: SIM118
        self.idx_to_tag = {number: tag for tag, number in json.loads(self._entries.metadata()["tags"]).items()}
        self.postag, self.feature_extractor = False, FeatureExtractor()
        self.preprocesser, self.postprocesser = Preprocesser(dictionary), Postprocesser(None, [])
        self.model = Model(0, len(self.idx_to_tag))
        self.model.w = np.load(index / _WEIGHTS, mmap_mode="c")  # pkuseg wants an array that it could write to
        self.model.n_feature = len(self.model.w) // self.model.n_tag - self.model.n_tag
        self._read(_ASCII)

    def cut(self, txt: str) -> list[str]:
        for character in self._unread.intersection(txt):
            self._read(character)
        words: list[str] = super().cut(txt)
        return words

    def _read(self, character: str) -> None:
        features, known, merged = json.loads(self._entries.get_tensor(str(ord(character))).tobytes())
        self.feature_extractor.feature_to_idx.update(features)
        self.feature_extractor.unigram.update(known)
        self.postprocesser.other_words.update(merged)
        self._unread.discard(character)  # last, since another thread may be cutting
