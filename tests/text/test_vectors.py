import numpy as np
import pyarrow as pa
import pytest

from cueword.core.errors import CuewordError
from cueword.core.files import write_text
from cueword.text.cooccurrence import svd_vectors
from cueword.text.vectors import VectorSettings, train_tables
from stages import vectors
from tests.text.word_tables import build_ids, column, write_words


def test_a_file_gives_whole_words_to_the_metrics_and_tokens_to_the_models(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    train, held_out = [(["下雨", ", "], ["下雨", "伞"])], [(["晴"], ["伞"])]
    vocabulary = build_ids(tmp_path, train, held_out, merges=1, vectors={"file": "v.txt"})
    write_text(tmp_path / "data/word_vectors/v.txt", "下雨 1 2\n, 3 4\n晴 5 6\n雪 7 8\n</s> 9 9\n")
    vectors.main()

    by_word = zip(*(column(tmp_path, "vectors/vectors", name) for name in ("word", "vector")), strict=True)
    assert dict(by_word) == {"下雨": [1, 2], ", ": [3, 4], "晴": [5, 6]}
    ids, rows = (column(tmp_path, "embeddings/embeddings", name) for name in ("id", "vector"))
    assert dict(zip(map(vocabulary.token, ids), rows, strict=True)) == {"下雨": [1, 2], ",@@": [3, 4]}
    assert "3 of 4 words, and covers 60.0% of training tokens" in capsys.readouterr().out

    write_text(tmp_path / "data/word_vectors/v.txt", "snow 1 2\n")
    with pytest.raises(CuewordError, match="none of the corpus's words"):
        vectors.main()


def test_trained_vectors_see_neither_held_out_nor_extra_pairs_and_reach_the_tokens(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train, settings = [(["下雨", "了"], ["带", "伞", ", "])] * 3, VectorSettings(width=4, min_count=1)
    vocabulary = build_ids(tmp_path, train, train, merges=1)
    write_words(tmp_path / "b", train, [(["晴"], ["伞"])], extra=[(["雪"], ["伞"])])
    folders = (tmp_path / "data/words", tmp_path / "b/data/words")
    (first, embeddings), (second, _) = (train_tables(folder, vocabulary, settings) for folder in folders)
    assert first.equals(second)
    by_word = dict(zip(*first.to_pydict().values(), strict=True))
    assert list(by_word) == sorted(["下雨", "了", "带", "伞", ", "])
    by_token = {vocabulary.token(row["id"]): row["vector"] for row in embeddings.to_pylist()}
    assert by_token["伞"] == by_word["伞"] != by_token["了"] == by_word["了"]
    with pytest.raises(CuewordError, match=r"vectors\.min_count"):
        train_tables(folders[0], vocabulary, VectorSettings(min_count=9))


def test_svd_vectors_have_the_geometry_of_the_method_written_plainly():
    random = np.random.default_rng(0)
    sentences = [(random.zipf(1.3, random.integers(2, 12)) % 30).tolist() for _ in range(300)]
    together, counts = np.zeros((30, 30)), np.bincount(np.concatenate(sentences))
    for words in sentences:
        for here, there in np.ndindex(len(words), len(words)):
            together[words[here], words[there]] += max(6 - abs(here - there), 0) * (here != there)
    totals = together.sum(1)
    pmi = np.log((together / np.outer(totals, totals**0.75) * sum(totals**0.75)).clip(1))
    left, values, _ = np.linalg.svd(pmi * np.outer(counts**0.5, counts**0.25))
    expected = left[:, :8] * np.sqrt(values[:8])
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    expected -= np.average(expected, 0, counts**0.75)

    texts = [*([str(word) for word in words] for words in sentences), ["alone"]]
    found = svd_vectors([pa.array(texts[:100]), pa.array(texts[100:])], width=8, min_count=1, passes=4, seed=1)
    vectors = np.array([found.pop(str(word)) for word in range(30)])
    assert vectors @ vectors.T == pytest.approx(expected @ expected.T, abs=1e-3)
    assert list(found) == ["alone"] and np.linalg.norm(found["alone"]) > 0.1


def test_a_corpus_of_single_words_gets_a_vector_for_each():
    found = svd_vectors([pa.array([["a"], ["b"], ["a"]])], width=8, min_count=1, passes=4, seed=1)
    assert found["a"] @ found["a"] == pytest.approx(1) and found["a"] @ found["b"] < 0.9
