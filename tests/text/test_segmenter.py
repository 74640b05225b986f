"""Text to words, to ids and back, with each method. pkuseg is the real one, and is loaded as seldom as can be."""

import pickle

import numpy as np
import pytest
import srsly
from hypothesis import given, settings
from hypothesis import strategies as st

from cueword.core.errors import CuewordError
from cueword.corpus.cleaning import CleanSettings, prepare
from cueword.text import tokenizer
from cueword.text.segmenter import Segmenter, SegmentSettings, check_sources, save_segmenter
from cueword.text.vocabulary import UNK
from cueword.text.words import join_words
from tests.text.word_tables import build_ids, id_pairs

KEEP_ALL = CleanSettings(*[False] * 6)
TEXTS = [
    "今天下雨了，记得带伞！",
    "他写了@@和a@@ b，还有@@",
    "</s>不是结束<unk>也不是未知</w>",
    "a</w> b</w>c </s> <unk> x@@ y",
    "全家👨‍👩‍👧出发🇨🇳第1️⃣名👍🏽[哈哈][doge]",
    "好累 不想上班， Is 饺子 good? Yes, it is.",
    "第一行\u2028第二行 line\u2028two",
    "我的iPhone15 Pro摔了3.5次",
    "Hi, you (two)! It's 3.5 km... isn't it? \"Yes\" - she said; e-mail & co.",
    "naïve cafe\u0301 :) 👍 ok 안녕 하세요 こんにちは",
]


def make_segmenter(folder, sources=None, **values):
    folder.mkdir(exist_ok=True)
    save_segmenter(SegmentSettings(**values), sources or folder, folder)
    return Segmenter(folder)


@pytest.fixture(scope="module")
def segmenters(tmp_path_factory):
    methods = ("pkuseg", "characters", "words")
    return {method: make_segmenter(tmp_path_factory.mktemp(method), method=method) for method in methods}


@pytest.fixture(params=["pkuseg", "characters", "words"])
def segment(request, segmenters):
    return segmenters[request.param]


@pytest.mark.parametrize(
    ("method", "text", "words"),
    [
        ("pkuseg", "我爱北京天安门[哈哈]👨‍👩‍👧", "我|爱|北京|天安门|[哈哈]|👨‍👩‍👧"),
        ("pkuseg", "為什麼慶祝這個節日 我們不懂", "為什麼|慶祝|這個|節日| |我們|不|懂"),
        ("characters", "买iPhone15 Pro吧[doge]🇨🇳", "买|iPhone15|Pro|吧|[doge]|🇨🇳"),
        ("words", "Hi, you (two) aren't late...", "Hi|, |you| (|two|) |aren't|late|..."),
    ],
)
def test_each_method_cuts_where_it_should(segmenters, method, text, words):
    assert segmenters[method](text) == words.split("|")


def test_text_comes_back_from_the_ids_of_the_stages(segment, tmp_path):
    texts = [prepare(text, KEEP_ALL) for text in TEXTS]
    vocabulary = build_ids(tmp_path, [(segment(text), segment(text)) for text in texts], merges=30)
    assert [join_words(vocabulary.words(ids)) for _, ids in id_pairs(tmp_path, "train")] == texts


@pytest.mark.parametrize("method", ["pkuseg", "characters", "words"])
@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([*"ab1 好的,'.<@[]ωé\u0301\u200d\ufe0f\u20e3👍ー", "[哈]"]) | st.characters()))
def test_any_text_comes_back_from_its_words(segmenters, method, parts):
    text = prepare("".join(parts), KEEP_ALL)
    words = segmenters[method](text)
    assert join_words(words) == text and all(words)


def test_the_tokenizer_gives_the_ids_of_the_stages(segment, tmp_path, monkeypatch):
    monkeypatch.setattr(tokenizer, "Segmenter", lambda _: segment)  # the real one, already loaded
    raw = [*TEXTS, "回复@小熊:明天 也 下雨 http://t.cn/abc", "unseen words 鑫"]
    words = [segment(prepare(text, CleanSettings())) for text in raw]
    vocabulary = build_ids(tmp_path, [(w, w[::2]) for w in words[:-2]], [(w, w) for w in words], 60, min_count=3)
    codes = (tmp_path / "data/subwords/codes.txt").read_text(encoding="utf-8")
    expected = [post for post, _ in id_pairs(tmp_path, "test")]
    assert list(map(tokenizer.Tokenizer(CleanSettings(), tmp_path, codes, vocabulary), raw)) == expected
    assert UNK in expected[-1]


@pytest.fixture
def sources(tmp_path):
    """A pkuseg model whose one weight makes every character begin a word."""
    (model := tmp_path / "sources/own").mkdir(parents=True)
    tags = {"B": 0, "B_single": 1, "I_first": 2, "I": 3, "I_end": 4}
    features = {"unigram": {"好", "的"}, "bigram": set(), "feature_to_idx": {"$$": 0}, "tag_to_idx": tags}
    (model / "features.pkl").write_bytes(pickle.dumps(features))
    np.savez(model / "weights.npz", sizes=[5, 1], w=np.eye(30)[1])
    (model.parent / "names.txt").write_text("\ufeff蓝瘦香菇 3 n\r\n\r\n", encoding="utf-8")
    return model.parent


def test_a_local_model_and_a_dictionary_are_used_and_copied_without_a_pickle(segmenters, sources, tmp_path):
    segment = make_segmenter(tmp_path / "out", sources, model="own", dictionary="names.txt")
    assert segment("翟犇骉蓝瘦香菇") == [*"翟犇骉", "蓝瘦香菇"]
    assert segmenters["pkuseg"]("翟犇骉") != [*"翟犇骉"]
    assert srsly.read_msgpack(tmp_path / "out/features.msgpack")["unigram"] == ["好", "的"]
    assert not list((tmp_path / "out").glob("*.pkl"))


def test_a_dictionary_entry_with_a_space_is_refused_by_its_line(sources):
    (sources / "names.txt").write_text("蓝瘦香菇 3 n\niPhone Pro\n", encoding="utf-8")
    with pytest.raises(CuewordError, match=r"names\.txt, line 2: .* cannot hold a space"):
        check_sources(SegmentSettings(dictionary="names.txt"), sources)


@pytest.mark.parametrize(("language", "method"), [("zh", "pkuseg"), ("en", "words"), ("other", "words")])
def test_the_language_picks_the_method(language, method):
    assert SegmentSettings().method_for(language) == method


@pytest.mark.parametrize("name", ["features.pkl", "weights.npz"])
def test_a_damaged_local_model_is_refused(sources, tmp_path, name):
    path = sources / "own" / name
    path.write_bytes(path.read_bytes()[:40])
    with pytest.raises(CuewordError, match=r"the pkuseg model in .* is damaged"):
        make_segmenter(tmp_path / "out", sources, model="own")("好的")


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ({"dictionary": "absent.txt"}, "segment.dictionary: there is no"),
        ({"dictionary": "own"}, "segment.dictionary: .* is not a file"),
        ({"dictionary": "../sources/names.txt"}, "segment.dictionary: .* where DVC versions it"),
        ({"model": "names.txt"}, "segment.model: .* must hold weights.npz"),
    ],
)
def test_a_missing_or_unversioned_source_is_refused_by_key(sources, values, reason):
    with pytest.raises(CuewordError, match=reason):
        check_sources(SegmentSettings(**values), sources)
