"""Four pairs whose ids, idf, cues and PMI were worked out by hand."""

from contextlib import chdir

import pytest
from safetensors.numpy import load_file
from scipy.sparse import csr_array

from stages import labels
from tests.text.word_tables import build_ids, column, id_pairs, labelled_by

PAIRS = [
    ("下雨 了", "带 伞 吧"),
    ("下雨 了", "我 没 带 伞 了"),
    ("吃 火锅 吧", "我 想 吃 火锅 了"),
    ("我 饿 了", "吃 吧 吃 吧"),
]


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    root = tmp_path_factory.mktemp("example")
    train = [(post.split(), response.split()) for post, response in PAIRS]
    vocabulary = build_ids(root, train, pmi={"min_df": 1}, **labelled_by("cwdsv", "s2sa_pmi"))
    with chdir(root):
        labels.main()
    return root, vocabulary


def test_ids_are_idf_ranks_with_ties_in_order_of_text(example):
    root, vocabulary = example
    assert " ".join(vocabulary.texts) == "</s> <unk> 了 吃 吧 我 下雨 伞 带 火锅 想 没 饿"
    assert vocabulary.idf[2:] == pytest.approx([0.4700] + [0.9808] * 3 + [1.3863] * 4 + [2.0794] * 3, abs=5e-5)
    responses = [response for _, response in id_pairs(root, "train")]
    assert responses[1:] == [[5, 11, 8, 7, 2], [5, 10, 3, 9, 2], [3, 4, 3, 4]]


def test_cue_labels(example):
    cues = column(example[0], "labels/cwdsv/train", "cues")
    assert cues[1:] == [[11, 11, 8, 7, 2, 0], [10, 10, 9, 9, 2, 0], [4, 4, 4, 4, 0]]


def test_pmi_scores_and_cues(example):
    root, vocabulary = example
    table = load_file(root / "data/labels/s2sa_pmi/tables.safetensors")
    dense = csr_array((table["pmi"], table["columns"], table["row_starts"])).toarray()
    scores = dict(zip((vocabulary.texts[index] for index in table["eligible"]), dense[6] + dense[2], strict=False))
    assert [scores[word] for word in "伞吧我"] == pytest.approx([0.9808, 0.2877, -0.4055], abs=5e-5)
    # 伞 ties with 带, and in the second response with 没; the commoner id wins.
    assert column(root, "labels/s2sa_pmi/train", "cues")[:2] == [[7] * 4, [7] * 6]
