import os
import random
import shutil

import numpy as np
import pytest
import srsly
from spacy_pkuseg import pkuseg
from spacy_pkuseg.feature_extractor import FeatureExtractor

from cueword.core.errors import CuewordError
from cueword.text.pkuseg_index import indexed_pkuseg

TEXTS = ["".join(random.Random(seed).choices("今天下雨了中国人三2aＡ.，😀 ", k=12)) for seed in range(200)]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Random weights for all of pkuseg's features of these texts, so that losing any kind would change the cuts."""
    extractor, folder = FeatureExtractor(), tmp_path_factory.mktemp("cache") / "model"
    extractor.unigram = {text[start : start + 2] for text in TEXTS[:20] for start in range(10)}
    nodes = [list(extractor.normalize_text(text)) for text in TEXTS]
    features = {name for each in nodes for at in range(len(each)) for name in extractor.get_node_features(at, each)}
    numbers = {name: number for number, name in enumerate(sorted(features))}
    tags = {"B": 0, "B_single": 1, "I": 2, "I_end": 3, "I_first": 4}
    folder.mkdir()
    stored = {"unigram": list(extractor.unigram), "bigram": [], "feature_to_idx": numbers, "tag_to_idx": tags}
    srsly.write_msgpack(folder / "features.msgpack", stored)
    weights = np.random.default_rng(0).normal(size=5 * (len(numbers) + 5))
    np.savez(folder / "weights.npz", sizes=[5, len(numbers)], w=weights)
    return folder


def test_the_cuts_are_pkusegs_own_whatever_was_cut_before(model):
    expected = list(map(pkuseg(str(model)).cut, TEXTS))
    assert list(map(indexed_pkuseg(model, None).cut, TEXTS)) == expected
    assert [indexed_pkuseg(model, None).cut(text) for text in TEXTS[:20]] == expected[:20]


def test_a_cache_that_cannot_be_written_does_without_an_index(model, tmp_path, monkeypatch):
    shutil.copytree(model, tmp_path / "model")
    monkeypatch.setattr(os, "access", lambda *_: False)  # root can write anywhere
    assert indexed_pkuseg(tmp_path / "model", None).cut(TEXTS[0]) == pkuseg(str(model)).cut(TEXTS[0])
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_a_damaged_index_is_named(model, tmp_path):
    indexed_pkuseg(model, None)
    shutil.copytree(model.parent, tmp_path, dirs_exist_ok=True)
    next(tmp_path.glob("*/entries.safetensors")).write_bytes(b"cut short")
    with pytest.raises(CuewordError, match=r"model-index.* is damaged"):
        indexed_pkuseg(tmp_path / "model", None)
